/* The innermost loops on covariances. AVX2 is taken where the processor has it, to the same last bit. */
#ifndef FASTBN_GAUSSIAN_LOOPS_H
#define FASTBN_GAUSSIAN_LOOPS_H

#include <stddef.h>

#if defined(__x86_64__) && defined(__GLIBC__)
#define FBN_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define FBN_WIDE
#endif

/* Add weight * x[i] * x[j], for j <= i, to a packed triangle. */
FBN_WIDE static void fbn_add_triangle(double *__restrict sums, const double *x, double weight, ptrdiff_t n) {
    for (ptrdiff_t i = 0; i < n; sums += ++i) {
        const double factor = weight * x[i];
        for (ptrdiff_t j = 0; j <= i; j++) sums[j] += factor * x[j];
    }
}

/* Row `count` of a Cholesky factor that has `width` columns, from the matrix's row for column `pivot`. */
FBN_WIDE static void fbn_factor_row(double *factor, const double *source, ptrdiff_t pivot, double scale,
                                    ptrdiff_t count, ptrdiff_t width) {
    double *__restrict row = factor + count * width;
    ptrdiff_t j = 0;
    for (ptrdiff_t u = 0; u < width; u++) row[u] = source[u] * scale;
    for (; j + 4 <= count; j += 4) {
        const double *a = factor + j * width, *b = a + width, *c = b + width, *d = c + width;
        const double fa = a[pivot] * scale, fb = b[pivot] * scale, fc = c[pivot] * scale, fd = d[pivot] * scale;
        for (ptrdiff_t u = 0; u < width; u++) row[u] -= (fa * a[u] + fb * b[u]) + (fc * c[u] + fd * d[u]);
    }
    for (; j < count; j++) {
        const double *a = factor + j * width, fa = a[pivot] * scale;
        for (ptrdiff_t u = 0; u < width; u++) row[u] -= fa * a[u];
    }
}

/* Take a row of the factor out of every column's sum of squares, and of its products with column `own`. */
FBN_WIDE static void fbn_take_out_row(double *__restrict residuals, double *__restrict covariances,
                                      const double *row, ptrdiff_t own, ptrdiff_t width) {
    const double factor = row[own];
    for (ptrdiff_t u = 0; u < width; u++) {
        residuals[u] -= row[u] * row[u];
        covariances[u] -= factor * row[u];
    }
}

#endif
