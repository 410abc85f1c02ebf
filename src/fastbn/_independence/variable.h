/* A column, as the tests of numbers see it. Arrays of rows are padded as the loops ask, and a gap holds 0. */
#ifndef FASTBN_INDEPENDENCE_VARIABLE_H
#define FASTBN_INDEPENDENCE_VARIABLE_H

#include <stddef.h>
#include <stdint.h>

#include <vector>

namespace independence {

struct Variable {
    const uint8_t *is_blank = nullptr;  // if any cell is

    // A number. Its columns are itself, its other scales, a step, the bends of a curve, and of a fine curve.
    const double *columns = nullptr;
    std::vector<double> stretches;  // of each scale: the geometric mean of its slope
    int first_bend = 0, first_fine_bend = 0, width = 0;
    int waves = 0;   // of a season: so many of its first columns stand together, as a label's states do
    int place = -1;  // among the correlations, if it has no gaps

    // A label.
    const uint16_t *codes = nullptr;
    std::vector<int> states;  // those that occur, but for the commonest, from the next commonest down
    int common_states = 0;    // how many of them have the rows to be tested

    bool is_plain() const { return columns && !waves; }
};

struct Columns {
    std::vector<Variable> variables;
    const double *weights = nullptr, *correlations = nullptr;
    ptrdiff_t records = 0, padded = 0, correlated = 0;
    double rows = 0;
    bool is_linear = false;
};

}  // namespace independence
#endif
