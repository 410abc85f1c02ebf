/* Least squares on a matrix of sums of products, in which columns enter and leave one at a time.
 * Goodnight, "A tutorial on the SWEEP operator" (1979). */
#ifndef FASTBN_FLEXIBLE_SWEEPER_H
#define FASTBN_FLEXIBLE_SWEEPER_H

#include <type_traits>

#include "fastbn/_scores/flexible/moments.h"

namespace flexible {

// Of a column's sum of squares. With less left, a number needs Twofold, and any other column adds nothing.
constexpr double LEAST_FOR_DOUBLES = 1e-6, LEAST_FOR_TWOFOLD = 1e-26, LEAST_BEND = 1e-5, LEAST_STEP = 1e-9;

template <class T> struct Sweeper {
    struct Column {
        double least;  // of its sum of squares that must be left for it to enter
        bool is_number, is_in;
        double squares;
    };
    int size = 0, stride = 0;
    Aligned<T> cells, scratch;
    std::vector<Column> columns;
    bool is_rough = false;  // doubles could not tell what was left of a number

    T &at(int i, int j) { return cells[(size_t)i * stride + j]; }
    double get(int i, int j) const { return (double)cells[(size_t)i * stride + j]; }

    void reset(int count) {
        size = count, stride = padded(count), is_rough = false;
        std::fill_n(room(cells, (size_t)size * stride), (size_t)size * stride, T(0));
        room(scratch, 2 * stride), room(columns, size);
    }

    /* Column j is the block's `column`. `squares` is the largest that its sum of squares has been. */
    void describe(int j, const Block &block, int column, double squares, double rows) {
        const Variable *own = block.variable;
        const bool is_coarse = block.id % 2 && !block.codes;
        Column &made = columns[j] = {LEAST_BEND * squares, is_coarse && column < own->lines, false, squares};
        if (made.is_number && std::is_same_v<T, double>) made.least = LEAST_FOR_DOUBLES * squares;
        else if (made.is_number)
            made.least = std::max(LEAST_FOR_TWOFOLD * squares, rows * own->rounding * own->rounding);
        else if (!block.id || block.codes) made.least = LEAST_STEP * squares;
        else if (is_coarse && (column == own->mass_column || column == own->blank_column))
            made.least = get(j, j) < FEWEST_ROWS - NEARLY ? HUGE_VAL : LEAST_STEP * squares;
    }

    /* Whether column j has more left than rounding could have made. */
    bool has_rest(int j) {
        if (get(j, j) > columns[j].least) return true;
        is_rough |= std::is_same_v<T, double> && columns[j].is_number && columns[j].least > 0;
        return false;
    }
    void enter(int j) {
        if (!columns[j].is_in && has_rest(j)) sweep(j);
    }
    /* Of the `width` columns from `first`, just those in `bits` are to be in. */
    void set(int first, int width, unsigned bits) {
        for (int j = 0; j < width; j++)
            if (columns[first + j].is_in && !(bits >> j & 1)) sweep(first + j);
        for (int j = 0; j < width; j++)
            if (bits >> j & 1) enter(first + j);
    }
    double coefficient(int j, int target) const { return columns[j].is_in ? get(j, target) : 0; }

    /* Where large terms cancel, even Twofold knows it only to a share of their squares. */
    double residual(int target) {
        double terms = 0;
        for (int j = 0; !std::is_same_v<T, double> && j < size; j++)
            terms += coefficient(j, target) * coefficient(j, target) * columns[j].squares;
        return has_rest(target), std::max(get(target, target), LEAST_FOR_TWOFOLD * terms);
    }

    /* Become the `width` columns from `first` of another, and then its `target`. */
    void copy(const Sweeper &whole, int first, int width, int target) {
        reset(width + 1);
        for (int i = 0; i <= width; i++) {
            const T *row = &whole.cells[(size_t)(i < width ? first + i : target) * whole.stride];
            for (int j = 0; j < width; j++) at(i, j) = row[first + j];
            at(i, width) = row[target], columns[i] = whole.columns[i < width ? first + i : target];
        }
    }

    void sweep(int k) {
        T *pivots = scratch.data(), *factors = pivots + stride;
        const T inverse = T(1) / at(k, k);
        for (int j = 0; j < stride; j++) pivots[j] = at(k, j), factors[j] = pivots[j] * inverse;
        take_out(cells.data(), size, stride, pivots, factors);
        const bool enters = columns[k].is_in = !columns[k].is_in;
        for (int j = 0; j < size; j++) at(j, k) = at(k, j) = enters ? factors[j] : -factors[j];
        at(k, k) = -inverse;
    }
};

}  // namespace flexible
#endif
