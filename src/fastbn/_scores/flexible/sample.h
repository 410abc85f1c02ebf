/* A table as the flexible kernels see it. `sample.py` builds it, and every thread reads it. */
#ifndef FASTBN_FLEXIBLE_SAMPLE_H
#define FASTBN_FLEXIBLE_SAMPLE_H

#include "fastbn/_scores/flexible/loops.h"

namespace flexible {

constexpr double FEWEST_ROWS = 3, NEARLY = 1e-9;  // a count of rows may be a sum of fractions

enum Option { SCALED_LINE, LINE, STEPPED_LINE, CURVE, OPTIONS };

struct Variable {
    // A discrete one has states.
    int arity;
    const uint16_t *codes;
    bool is_series;
    // A continuous one has `width` columns, and then `fine` more for a fine curve. The first `lines` are its
    // number and, if it has its own scale, its number on that. The others are -1 where it lacks them.
    int width, fine, lines, mass_column, blank_column;
    const double *columns;
    unsigned options[OPTIONS];  // the columns of each, as bits; 0 for one that it lacks
    double rounding;            // of its values, in the units of its columns
    std::vector<int> wild;      // rows
    std::vector<double> held;   // for each of those, the `width` columns at the nearest tame value
    int walk;                   // above 0 if it wanders: the same for a variable and its lags
};

/* The numbers of a child, on the rows in `weighting`. Each array is for the plain scale and then its own. */
struct Numbers {
    int weighting;
    double log_jacobian[2], floor[2], grain[2];
};

/* The states of a child, or whether it is at its point mass. `constant` is the log-likelihood of rare ones.
 */
struct Classes {
    int weighting, seen;  // without the rows of rare states, and with them
    int count, rare;
    const double *of_row;
    std::vector<double> shares;
    double constant;
};

struct Child {
    bool has_numbers, has_classes;
    Numbers numbers;
    Classes classes;
};

struct Shape {
    double skew, tail, degrees, shift, stretch, log_constant, log_peak;
};

struct Sample {
    ptrdiff_t records;  // padded
    const double *ones;
    std::vector<Variable> variables;
    std::vector<Child> children;
    std::vector<const double *> weightings;
    std::vector<double> rows;  // of each weighting
    double price, edge_price;
    double walk_price;  // more, for an edge between different walks
    int series;             // the variable that tells series apart, or -1
    double level_discount;  // on the price of each of its further levels
    bool is_linear;
    std::vector<Shape> shapes;
    // The parts of the shapes' log densities that are even and odd about 0: bins above 0, by shapes, padded.
    const double *even, *odd;
};

}  // namespace flexible
#endif
