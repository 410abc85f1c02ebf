/* The loops of least squares in Twofold, for families whose sums of products cancel. */
#ifndef FASTBN_FLEXIBLE_TWOFOLD_LOOPS_H
#define FASTBN_FLEXIBLE_TWOFOLD_LOOPS_H

#include "fastbn/_scores/flexible/loops.h"
#include "fastbn/_scores/twofold.h"

namespace flexible {

static inline void twofold_products_loop(const double *const *a, int as, const double *const *b, int bs,
                                         const double *weights, ptrdiff_t rows, Twofold *out,
                                         ptrdiff_t stride) {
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
                    const Twofold s =
                        Twofold(highs[row], lows[row]) + Twofold(highs[row + half], lows[row + half]);
                    highs[row] = s.high, lows[row] = s.low;
                }
            out[i * stride + j] = {highs[0], lows[0]};
        }
}
template <class... All> static inline auto products(All... all) -> decltype(twofold_products_loop(all...)) {
    fbn_widest<twofold_products_loop>::call(all...);
}

static inline void twofold_take_out_loop(Twofold *matrix, int count, int stride, const Twofold *pivots,
                                         const Twofold *factors) {
    for (int i = 0; i < count; i++) {
        Twofold *__restrict row = matrix + (ptrdiff_t)i * stride;
        const Twofold factor = factors[i];
        for (int j = 0; j < stride; j++) row[j] = row[j] - pivots[j] * factor;
    }
}
template <class... All> static inline auto take_out(All... all) -> decltype(twofold_take_out_loop(all...)) {
    fbn_widest<twofold_take_out_loop>::call(all...);
}

}  // namespace flexible
#endif
