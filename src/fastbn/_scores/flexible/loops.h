/* The loops over rows. Sums run in eight lanes on every processor, so AVX-512, AVX2 and plain C++ agree to
 * the last bit. A count of rows is a multiple of the lanes, padded with rows of weight 0. */
#ifndef FASTBN_FLEXIBLE_LOOPS_H
#define FASTBN_FLEXIBLE_LOOPS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "fastbn/_runtime/vectors.h"

namespace flexible {

enum { LANES = 8, CHUNK = 256 };  // a chunk of rows stays in the first cache between two loops
constexpr double LOG_TWO_PI = 1.8378770664093453;

#if defined(__GNUC__)
typedef double Lanes __attribute__((vector_size(64), aligned(8), may_alias));
#else
struct Lanes {
    double x[LANES];
    double operator[](int i) const { return x[i]; }
    void operator+=(Lanes b) {
        for (int i = 0; i < LANES; i++) x[i] += b.x[i];
    }
    void operator-=(Lanes b) {
        for (int i = 0; i < LANES; i++) x[i] -= b.x[i];
    }
    Lanes operator*(Lanes b) const {
        for (int i = 0; i < LANES; i++) b.x[i] *= x[i];
        return b;
    }
    Lanes operator*(double f) const { return *this * Lanes{{f, f, f, f, f, f, f, f}}; }
};
#endif

static FBN_IN_LOOP const Lanes &lanes(const double *x) { return *(const Lanes *)x; }
static FBN_IN_LOOP Lanes &lanes(double *x) { return *(Lanes *)x; }
static FBN_IN_LOOP double total(const Lanes &s) {
    return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}
static inline ptrdiff_t padded(ptrdiff_t count) { return (count + LANES - 1) / LANES * LANES; }

/* A load that straddles two cache lines costs as much as two. */
template <class T> struct OnCacheLines {
    typedef T value_type;
    OnCacheLines() = default;
    template <class U> OnCacheLines(const OnCacheLines<U> &) {}
    T *allocate(size_t count) { return (T *)::operator new(count * sizeof(T), std::align_val_t(64)); }
    void deallocate(T *data, size_t) { ::operator delete(data, std::align_val_t(64)); }
    bool operator==(const OnCacheLines &) const { return true; }
    bool operator!=(const OnCacheLines &) const { return false; }
};
template <class T> using Aligned = std::vector<T, OnCacheLines<T>>;

/* Scratch space of at least this size. It never shrinks, so it is seldom cleared. */
template <class Vector> static inline auto *room(Vector &scratch, size_t size) {
    if (scratch.size() < size) scratch.resize(size);
    return scratch.data();
}

template <class To, class From> static FBN_IN_LOOP To bits_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

/* The C library's exp and log do not run in lanes, and differ among platforms. For |x| up to 700. */
static FBN_IN_LOOP double lane_exp(double x) {
    const double shifted = x * 1.4426950408889634 + 0x1.8p52, k = shifted - 0x1.8p52;
    const double r = (x - k * 0x1.62e42fee00000p-1) - k * 0x1.a39ef35793c76p-33, r2 = r * r, r4 = r2 * r2;
    const double low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
    const double middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040));
    const double high = (1. / 40320 + r * (1. / 362880)) + r2 * (1. / 3628800 + r * (1. / 39916800));
    return (low + r4 * (middle + r4 * high)) * bits_as<double>((bits_as<uint64_t>(shifted) + 1023) << 52);
}

/* For a positive x that is not subnormal: 2 atanh((m - 1) / (m + 1)) of its mantissa m, taken near 1. */
static FBN_IN_LOOP double lane_log(double x) {
    const uint64_t bits = bits_as<uint64_t>(x), exponent = (bits + 0x00095f619980c433u) >> 52;
    const double m = bits_as<double>(bits - ((exponent - 1023) << 52));
    const double k = bits_as<double>(exponent | 0x4330000000000000u) - (0x1p52 + 1023);
    const double s = (m - 1) / (m + 1), s2 = s * s, s4 = s2 * s2, s8 = s4 * s4;
    const double low = (2 + s2 * (2. / 3)) + s4 * (2. / 5 + s2 * (2. / 7));
    const double high = (2. / 9 + s2 * (2. / 11)) + s4 * (2. / 13 + s2 * (2. / 15));
    return k * 0.6931471805599453 + s * (low + s8 * (high + s8 * (2. / 17)));
}

/* out[i * stride + j] is the weighted sum of a[i] b[j]. With a == b, only j <= i is sure to be filled. */
static inline void products_loop(const double *const *a, int as, const double *const *b, int bs,
                                 const double *weights, ptrdiff_t rows, double *out, ptrdiff_t stride) {
    enum { TILE = 3 };
    for (int i = 0; i < as; i += TILE)
        for (int j = 0; j < (a == b ? i + 1 : bs); j += TILE) {
            const double *x[TILE], *y[TILE];
            Lanes sums[TILE][TILE] = {};
            for (int t = 0; t < TILE; t++)
                x[t] = a[std::min(i + t, as - 1)], y[t] = b[std::min(j + t, bs - 1)];
            for (ptrdiff_t row = 0; row < rows; row += LANES)
#pragma GCC unroll 3
                for (int s = 0; s < TILE; s++) {
                    const Lanes weighted = lanes(weights + row) * lanes(x[s] + row);
#pragma GCC unroll 3
                    for (int t = 0; t < TILE; t++) sums[s][t] += weighted * lanes(y[t] + row);
                }
#pragma GCC unroll 3
            for (int s = 0; s < TILE; s++)
#pragma GCC unroll 3
                for (int t = 0; t < TILE; t++)
                    if (i + s < as && j + t < bs) out[(i + s) * stride + j + t] = total(sums[s][t]);
        }
}
template <class... All> static inline auto products(All... all) -> decltype(products_loop(all...)) {
    fbn_widest<products_loop>::call(all...);
}

/* out[j] is the sum of x columns[j]. */
static inline void dots_loop(const double *x, const double *const *columns, int count, ptrdiff_t rows,
                             double *out) {
    for (int j = 0; j < count; j += 4) {
        const double *y[4];
        Lanes sums[4] = {};
        for (int t = 0; t < 4; t++) y[t] = columns[std::min(j + t, count - 1)];
        for (ptrdiff_t row = 0; row < rows; row += LANES)
#pragma GCC unroll 4
            for (int t = 0; t < 4; t++) sums[t] += lanes(x + row) * lanes(y[t] + row);
#pragma GCC unroll 4
        for (int t = 0; t < 4; t++)
            if (j + t < count) out[j + t] = total(sums[t]);
    }
}
FBN_WIDE(dots)

/* out = constant + the sum of factors[j] columns[j]. */
static inline void combine_loop(double constant, const double *const *columns, const double *factors,
                                int count, ptrdiff_t rows, double *out) {
    const Lanes start = {constant, constant, constant, constant, constant, constant, constant, constant};
    ptrdiff_t row = 0;
    for (; row + 4 * LANES <= rows; row += 4 * LANES) {
        Lanes sums[4] = {start, start, start, start};
        for (int j = 0; j < count; j++)
#pragma GCC unroll 4
            for (int t = 0; t < 4; t++) sums[t] += lanes(columns[j] + row + t * LANES) * factors[j];
#pragma GCC unroll 4
        for (int t = 0; t < 4; t++) lanes(out + row + t * LANES) = sums[t];
    }
    for (; row < rows; row += LANES) {
        Lanes sum = start;
        for (int j = 0; j < count; j++) sum += lanes(columns[j] + row) * factors[j];
        lanes(out + row) = sum;
    }
}
FBN_WIDE(combine)

/* The weighted sums of |z|, z^2, z^3 and z^4. */
static inline void power_sums_loop(const double *z, const double *weights, ptrdiff_t rows,
                                   double *out) {
    Lanes sums[4] = {};
    for (ptrdiff_t row = 0; row < rows; row += LANES) {
        double sizes[LANES];
        for (int i = 0; i < LANES; i++) sizes[i] = fabs(z[row + i]);
        const Lanes x = lanes(z + row), squares = lanes(weights + row) * x * x, cubes = squares * x;
        sums[0] += lanes(weights + row) * lanes(sizes);
        sums[1] += squares;
        sums[2] += cubes;
        sums[3] += cubes * x;
    }
    for (int t = 0; t < 4; t++) out[t] = total(sums[t]);
}
FBN_WIDE(power_sums)

/* Take factors[i] times `pivots` from each of the `count` rows of a matrix. */
static inline void take_out_loop(double *matrix, int count, int stride, const double *pivots,
                                 const double *factors) {
    for (int j = 0; j < stride; j += LANES) {
        const Lanes taken = lanes(pivots + j);
        for (int i = 0; i < count; i++) lanes(matrix + (ptrdiff_t)i * stride + j) -= taken * factors[i];
    }
}
template <class... All> static inline auto take_out(All... all) -> decltype(take_out_loop(all...)) {
    fbn_widest<take_out_loop>::call(all...);
}

}  // namespace flexible
#endif
