/* Numbers of about 32 digits, as the sum of two doubles, for families whose sums of products cancel.
 * Dekker, "A floating-point technique for extending the available precision" (1971). */
#ifndef FASTBN_FLEXIBLE_TWOFOLD_H
#define FASTBN_FLEXIBLE_TWOFOLD_H

#include "fastbn/_scores/flexible/loops.h"

namespace flexible {

struct Twofold {
    double high, low;

    FBN_IN_LOOP Twofold(double high = 0, double low = 0) : high(high), low(low) {}
    explicit operator double() const { return high + low; }

    static FBN_IN_LOOP Twofold sum(double a, double b) {
        const double s = a + b, part = s - a;
        return {s, (a - (s - part)) + (b - part)};
    }
    static FBN_IN_LOOP Twofold product(double a, double b) {
        const double big_a = a * 134217729, a1 = big_a - (big_a - a), a2 = a - a1;
        const double big_b = b * 134217729, b1 = big_b - (big_b - b), b2 = b - b1, p = a * b;
        return {p, ((a1 * b1 - p) + a1 * b2 + a2 * b1) + a2 * b2};
    }
    FBN_IN_LOOP Twofold operator+(Twofold b) const {
        const Twofold s = sum(high, b.high);
        return sum(s.high, s.low + (low + b.low));
    }
    FBN_IN_LOOP Twofold operator*(Twofold b) const {
        const Twofold p = product(high, b.high);
        return {p.high, p.low + (high * b.low + low * b.high)};
    }
    FBN_IN_LOOP Twofold operator-() const { return {-high, -low}; }
    FBN_IN_LOOP Twofold operator-(Twofold b) const { return *this + -b; }
    Twofold operator/(Twofold b) const {
        const double first = high / b.high;
        return sum(first, (double)(*this - b * first) / b.high);
    }
};

FBN_WIDEST static inline void products(const double *const *a, int as, const double *const *b, int bs,
                                       const double *weights, ptrdiff_t rows, Twofold *out, ptrdiff_t stride) {
    enum { SUMS = 8 * LANES };
    for (int i = 0; i < as; i++)
        for (int j = 0; j < (a == b ? i + 1 : bs); j++) {
            double highs[SUMS] = {}, lows[SUMS] = {};
            for (ptrdiff_t first = 0; first < rows; first += SUMS) {
                const double *x = a[i] + first, *y = b[j] + first, *w = weights + first;
                const int count = (int)std::min<ptrdiff_t>(SUMS, rows - first);
                for (int row = 0; row < count; row++) {
                    const Twofold term = Twofold::product(w[row], x[row]) * y[row];
                    const Twofold s = Twofold::sum(highs[row], term.high);
                    highs[row] = s.high, lows[row] += s.low + term.low;
                }
            }
            for (int half = SUMS / 2; half; half /= 2)
                for (int row = 0; row < half; row++) {
                    const Twofold s = Twofold(highs[row], lows[row]) + Twofold(highs[row + half], lows[row + half]);
                    highs[row] = s.high, lows[row] = s.low;
                }
            out[i * stride + j] = {highs[0], lows[0]};
        }
}

FBN_WIDEST static inline void take_out(Twofold *matrix, int count, int stride, const Twofold *pivots,
                                       const Twofold *factors) {
    for (int i = 0; i < count; i++) {
        Twofold *__restrict row = matrix + (ptrdiff_t)i * stride;
        const Twofold factor = factors[i];
        for (int j = 0; j < stride; j++) row[j] = row[j] - pivots[j] * factor;
    }
}

}  // namespace flexible
#endif
