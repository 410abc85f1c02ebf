/* Columns of 32-digit numbers, and their QR factor by modified Gram-Schmidt.
 *
 * That is as stable as Householder's for least squares (Bjorck and Paige 1992). So a residual keeps the
 * digits of a double even where it is no more than the rounding of the values. */
#ifndef FASTBN_GAUSSIAN_COLUMNS_H
#define FASTBN_GAUSSIAN_COLUMNS_H

#include <vector>

#include "fastbn/_scores/gaussian/loops.h"
#include "fastbn/_scores/twofold.h"

enum { FBN_LANES = 8 };

/* A column is `height` high parts and then as many low parts. Only `rows` count, a multiple of the lanes. */
static inline Twofold fbn_column_product_loop(const double *a, const double *b, ptrdiff_t height,
                                              ptrdiff_t rows) {
    double highs[FBN_LANES] = {}, lows[FBN_LANES] = {};
    for (const double *end = a + rows; a < end; a += FBN_LANES, b += FBN_LANES)
        for (int j = 0; j < FBN_LANES; j++) {
            const Twofold term = Twofold(a[j], a[height + j]) * Twofold(b[j], b[height + j]);
            const Twofold total = Twofold(highs[j], lows[j]) + term;
            highs[j] = total.high, lows[j] = total.low;
        }
    Twofold total;
    for (int j = 0; j < FBN_LANES; j++) total = total + Twofold(highs[j], lows[j]);
    return total;
}
FBN_WIDE(fbn_column_product)

static inline void fbn_column_less_loop(double *__restrict own, const double *__restrict taken,
                                        Twofold factor, ptrdiff_t height) {
    for (ptrdiff_t i = 0; i < height; i++) {
        const Twofold left = Twofold(own[i], own[height + i]) - Twofold(taken[i], taken[height + i]) * factor;
        own[i] = left.high, own[height + i] = left.low;
    }
}
FBN_WIDE(fbn_column_less)

class fbn_columns {
    std::vector<double> cells_;
    std::vector<Twofold> factors_;  // of the column last taken out, in each later one

    double *column(int j) { return cells_.data() + 2 * height * j; }
    const double *column(int j) const { return cells_.data() + 2 * height * j; }
    void put(ptrdiff_t row, int j, Twofold value) {
        column(j)[row] = value.high, column(j)[height + row] = value.low;
    }

  public:
    int width = 0;
    ptrdiff_t height = 0;

    void clear(ptrdiff_t rows, int columns) {
        width = columns, height = (rows + FBN_LANES - 1) / FBN_LANES * FBN_LANES;
        cells_.assign(2 * height * width, 0);
    }
    void set(ptrdiff_t row, int j, double value, double scale, double root) {
        put(row, j, Twofold::product(value, scale) * root);
    }
    /* The other's first `rows` of a column, to the rows from `first` on. */
    void copy(ptrdiff_t first, int j, const fbn_columns &other, int from, ptrdiff_t rows) {
        const double *source = other.column(from);
        for (ptrdiff_t i = 0; i < rows; i++) put(first + i, j, {source[i], source[other.height + i]});
    }
    /* In doubles, which is enough once the columns are residuals. */
    double product(int i, int j, ptrdiff_t first, ptrdiff_t end) const {
        double total = 0;
        for (const double *a = column(i), *b = column(j); first < end; first++) total += a[first] * b[first];
        return total;
    }
    double factor(int j) const { return factors_[j].high; }

    /* Fit each later column by this one in the first `rows`, and leave the residuals in all rows.
     * Returns this column's sum of squares. */
    double take_out(int pivot, ptrdiff_t rows) {
        const Twofold squares = fbn_column_product(column(pivot), column(pivot), height, rows);
        factors_.assign(width, 0);
        if (squares.high < 1e-150) return 0;
        for (int j = pivot + 1; j < width; j++) {
            factors_[j] = fbn_column_product(column(pivot), column(j), height, rows) / squares;
            fbn_column_less(column(j), column(pivot), factors_[j], height);
        }
        return squares.high;
    }

    /* Leave R in the first `width` rows, and 0 in the others. A rounded root only stretches its row. */
    void reduce() {
        std::vector<Twofold> triangle((size_t)width * width);
        for (int i = 0; i < width; i++) {
            const double root = sqrt(take_out(i, height));
            factors_[i] = 1;
            for (int j = i; j < width; j++) triangle[(size_t)i * width + j] = factors_[j] * root;
        }
        clear(height, width);
        for (int i = 0; i < width; i++)
            for (int j = i; j < width; j++) put(i, j, triangle[(size_t)i * width + j]);
    }
};

#endif
