/* Numbers of about 32 digits, as the sum of two doubles, for columns that nearly give each other.
 * Dekker, "A floating-point technique for extending the available precision" (1971). */
#ifndef FASTBN_TWOFOLD_H
#define FASTBN_TWOFOLD_H

#if defined(__GNUC__)
#define FBN_TWOFOLD_INLINE inline __attribute__((always_inline))
#else
#define FBN_TWOFOLD_INLINE inline
#endif

struct Twofold {
    double high, low;

    FBN_TWOFOLD_INLINE Twofold(double high = 0, double low = 0) : high(high), low(low) {}
    explicit operator double() const { return high + low; }

    static FBN_TWOFOLD_INLINE Twofold sum(double a, double b) {
        const double s = a + b, part = s - a;
        return {s, (a - (s - part)) + (b - part)};
    }
    static FBN_TWOFOLD_INLINE Twofold product(double a, double b) {
        const double big_a = a * 134217729, a1 = big_a - (big_a - a), a2 = a - a1;
        const double big_b = b * 134217729, b1 = big_b - (big_b - b), b2 = b - b1, p = a * b;
        return {p, ((a1 * b1 - p) + a1 * b2 + a2 * b1) + a2 * b2};
    }
    FBN_TWOFOLD_INLINE Twofold operator+(Twofold b) const {
        const Twofold s = sum(high, b.high);
        return sum(s.high, s.low + (low + b.low));
    }
    FBN_TWOFOLD_INLINE Twofold operator*(Twofold b) const {
        const Twofold p = product(high, b.high);
        return {p.high, p.low + (high * b.low + low * b.high)};
    }
    FBN_TWOFOLD_INLINE Twofold operator-() const { return {-high, -low}; }
    FBN_TWOFOLD_INLINE Twofold operator-(Twofold b) const { return *this + -b; }
    Twofold operator/(Twofold b) const {
        const double first = high / b.high;
        return sum(first, (double)(*this - b * first) / b.high);
    }
};

#endif
