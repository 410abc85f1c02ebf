/* The innermost loops on covariances. Each lane is on its own, so the width of the vectors changes no bit. */
#ifndef FASTBN_GAUSSIAN_LOOPS_H
#define FASTBN_GAUSSIAN_LOOPS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "fastbn/_runtime/vectors.h"

enum { FBN_LOW = 6, FBN_BLOCK = 1 << FBN_LOW };

/* Compilers do not join these four additions unasked, where the addresses come from a table. */
static FBN_IN_LOOP void fbn_add_four(double *sums, const double *x) {
#if defined(__GNUC__)
    typedef double four __attribute__((vector_size(32), aligned(8)));
    *(four *)sums += four{x[0], x[1], x[2], x[3]};
#else
    for (int j = 0; j < 4; j++) sums[j] += x[j];
#endif
}

/* Add four weighted products of each row, of `factors` 0 and 1, 2 and 3..., to the sums of its joint state in
 * each group. `states` is records x `groups`, and `sums` is cells x `all_states` x 4. */
static inline void fbn_add_by_groups_loop(double *__restrict sums, const double *const *factors,
                                          const double *weights, const int *cells, const int *states,
                                          ptrdiff_t records, ptrdiff_t groups, ptrdiff_t all_states) {
    for (ptrdiff_t record = 0; record < records; record++, states += groups) {
        double products[4], *cell = sums + 4 * all_states * cells[record];
#pragma GCC unroll 4
        for (int j = 0; j < 4; j++)
            products[j] = weights[record] * factors[2 * j][record] * factors[2 * j + 1][record];
#pragma GCC unroll 4
        for (ptrdiff_t group = 0; group < groups; group++)
            fbn_add_four(cell + 4 * (ptrdiff_t)states[group], products);
    }
}
FBN_WIDE(fbn_add_by_groups)

/* Row `count` of a Cholesky factor that has `width` columns, from the matrix's row for column `pivot`. */
static inline void fbn_factor_row_loop(double *factor, const double *source, ptrdiff_t pivot,
                                       double scale, ptrdiff_t count, ptrdiff_t width) {
    double *__restrict row = factor + count * width;
    ptrdiff_t j = 0;
    for (ptrdiff_t u = 0; u < width; u++) row[u] = source[u] * scale;
    for (; j + 4 <= count; j += 4) {
        const double *a = factor + j * width, *b = a + width, *c = b + width, *d = c + width;
        const double fa = a[pivot] * scale, fb = b[pivot] * scale;
        const double fc = c[pivot] * scale, fd = d[pivot] * scale;
        for (ptrdiff_t u = 0; u < width; u++) row[u] -= (fa * a[u] + fb * b[u]) + (fc * c[u] + fd * d[u]);
    }
    for (; j < count; j++) {
        const double *a = factor + j * width, fa = a[pivot] * scale;
        for (ptrdiff_t u = 0; u < width; u++) row[u] -= fa * a[u];
    }
}
FBN_WIDE(fbn_factor_row)

/* Take a row of the factor out of every column's sum of squares, and of its products with column `own`. */
static inline void fbn_take_out_row_loop(double *__restrict residuals, double *__restrict covariances,
                                         const double *row, ptrdiff_t own, ptrdiff_t width) {
    const double factor = row[own];
    for (ptrdiff_t u = 0; u < width; u++) {
        residuals[u] -= row[u] * row[u];
        covariances[u] -= factor * row[u];
    }
}
FBN_WIDE(fbn_take_out_row)

/* The child's residual sum of squares on each subset of rows 1 to `count` of a matrix, and each pivot.
 *
 * The matrices of all subsets of the rows so far lie side by side, and each row doubles them. Row `count` is
 * bit 0 of a subset. A pivot at or below `least` adds nothing, or with `raises` is raised to it.
 * `pivots[s]` is that of the last row that subset s takes. */
static inline void fbn_block_residuals_loop(const double *matrix, ptrdiff_t width, int count,
                                            const double *least, bool raises, double *residuals,
                                            double *pivots) {
    double entries[FBN_LOW + 1][FBN_LOW + 1][FBN_BLOCK], inverse[FBN_BLOCK / 2], factor[FBN_BLOCK / 2];
    for (int i = 0; i <= count; i++)
        for (int j = 0; j <= i; j++) entries[i][j][0] = matrix[i * width + j];
#pragma GCC unroll 6
    for (int bit = 0; bit < FBN_LOW; bit++) {
        const int row = count - bit, sets = 1 << bit;
        if (row < 1) break;
        for (int s = 0; s < sets; s++) {
            const double pivot = entries[row][row][s];
            pivots[sets + s] = pivot > least[row] ? pivot : raises ? least[row] : HUGE_VAL;
        }
        for (int s = 0; s < sets; s++) inverse[s] = 1 / pivots[sets + s];
        for (int i = 0; i < row; i++) {
            for (int s = 0; s < sets; s++) factor[s] = entries[row][i][s] * inverse[s];
            for (int j = 0; j <= i; j++) {
                double *__restrict own = entries[i][j];
                const double *__restrict taken = entries[row][j];
                for (int s = 0; s < sets; s++) own[sets + s] = own[s] - factor[s] * taken[s];
            }
        }
    }
    for (int s = 0; s < 1 << count; s++) residuals[s] = entries[0][0][s];
}
FBN_WIDE(fbn_block_residuals)

/* Give a block of `best` each set's greatest merit over its subsets, and `rivals` that over the proper ones.
 * The blocks of the subsets of `high` are done. */
static inline void fbn_block_rivals_loop(double *best, uint64_t high, const double *merits,
                                         double *__restrict rivals) {
    double own[FBN_BLOCK];
    for (int s = 0; s < FBN_BLOCK; s++) rivals[s] = -HUGE_VAL;
    for (uint64_t rest = high; rest; rest &= rest - 1) {
        const double *other = best + FBN_BLOCK * (high ^ (rest & (~rest + 1)));
        for (int s = 0; s < FBN_BLOCK; s++) rivals[s] = rivals[s] > other[s] ? rivals[s] : other[s];
    }
    for (int s = 0; s < FBN_BLOCK; s++) own[s] = merits[s] > rivals[s] ? merits[s] : rivals[s];
#pragma GCC unroll 6
    for (int step = 1; step < FBN_BLOCK; step *= 2)
        for (int start = 0; start < FBN_BLOCK; start += 2 * step)
            for (int s = start; s < start + step; s++) {
                rivals[s + step] = rivals[s + step] > own[s] ? rivals[s + step] : own[s];
                own[s + step] = own[s + step] > own[s] ? own[s + step] : own[s];
            }
    for (int s = 0; s < FBN_BLOCK; s++) best[FBN_BLOCK * high + s] = own[s];
}
FBN_WIDE(fbn_block_rivals)

#endif
