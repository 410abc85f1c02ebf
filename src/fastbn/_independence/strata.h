/* G-squared over the strata of the given labels, and its distribution when their margins are fixed.
 *
 * Where cells are well filled that is the chi-square. Where they are not, its mean and variance can be far from
 * df and 2 df, either way. So they are found from each cell's hypergeometric distribution, and a chi-square is
 * shifted or stretched to have them. */
#ifndef FASTBN_INDEPENDENCE_STRATA_H
#define FASTBN_INDEPENDENCE_STRATA_H

#include <stdint.h>

#include <algorithm>
#include <array>
#include <vector>

#include "fastbn/_independence/outcome.h"

namespace independence {

/* Of a cell's deviance, 2 (k ln(k / E) - k + E): its mean, its slope on k, and the variance that this leaves. */
struct Deviance {
    double mean, slope, variance;
};

enum { WELL_FILLED = 10, MOST_TERMS = 64 };

static inline Deviance deviance_of(double row, double column, double total) {
    const double p = row / total, q = column / total, expected = row * q;
    if (expected >= WELL_FILLED) {  // by Taylor's series about E
        const double spread = (1 - p) * (1 - q) * total / (total - 1), skew = (1 - 2 * p) * (1 - 2 * q);
        const double mean = spread * (1 + (spread / 2 - skew / 3) / expected);
        return {mean, (skew - spread) / expected, 2 * mean * mean};
    }
    static const auto k_log_k = [] {
        std::array<double, MOST_TERMS> table{};
        for (int k = 1; k < MOST_TERMS; k++) table[k] = k * log(k);
        return table;
    }();
    const double rest = total - row - column, tilt = log(expected) + 1;
    double chance = 1, sum = 0, first = 0, second = 0, with_k = 0, k_second = 0;
    for (int k = rest < 0 ? (int)-rest : 0; k < MOST_TERMS && chance > 1e-7 * (sum - 1); k++) {
        const double d = 2 * (k_log_k[k] - k * tilt + expected), off = k - expected;
        sum += chance, first += chance * d, second += chance * d * d;
        with_k += chance * d * off, k_second += chance * off * off;
        if (k >= row || k >= column) break;
        chance *= (row - k) * (column - k) / ((k + 1) * (rest + k + 1));
    }
    const double mean = first / sum, slope = with_k / k_second;
    return {mean, slope, fmax((second - slope * with_k) / sum - mean * mean, 0)};
}

class Strata {
  public:
    double unit = 1;        // the weight that a count of 1 stands for
    bool is_plain = false;  // whether to take the chi-square on trust, as other programs do

    void clear() { margins.clear(), shapes.clear(), sum = rows = df = 0, varying = 0; }

    void add_cell(int64_t count, int64_t row, int64_t column, int64_t total) {
        sum += count * log((double)count * total / ((double)row * column));
    }

    /* The margins of one stratum, which may hold zeros. False if its cells add nothing. */
    bool add_margins(const int64_t *of_rows, int height, const int64_t *of_columns, int width, int64_t total) {
        const size_t first = margins.size();
        const int r = keep(of_rows, height), c = keep(of_columns, width);
        rows += total * unit;
        varying |= (r > 1) + 2 * (c > 1);
        if (r < 2 || c < 2) return margins.resize(first), false;
        shapes.push_back({r, c, total * unit});
        df += (r - 1.0) * (c - 1);
        return true;
    }

    /* A stratum whose cell (i, j) is counts[slot_of[i] + j * slots]. A row with no slot is empty. */
    void add_table(const int64_t *counts, ptrdiff_t slots, const int *slot_of, int height, int width, int blank_row,
                   int blank_column) {
        row_sums.assign(height, 0), column_sums.assign(width, 0);
        int64_t total = 0;
        for (int i = 0; i < height; i++) {
            if (slot_of[i] < 0 || i == blank_row) continue;
            for (int j = 0; j < width; j++) {
                const int64_t count = j == blank_column ? 0 : counts[slot_of[i] + j * slots];
                row_sums[i] += count, column_sums[j] += count, total += count;
            }
        }
        if (!total || !add_margins(row_sums.data(), height, column_sums.data(), width, total)) return;
        for (int i = 0; i < height; i++)
            for (int j = 0; j < width && row_sums[i]; j++)
                if (const int64_t count = counts[slot_of[i] + j * slots]; count && j != blank_column)
                    add_cell(count, row_sums[i], column_sums[j], total);
    }

    /* A p-value below exp(-nats) may be given as 0. `full_df` counts the empty cells too. */
    Outcome outcome(double nats, double full_df) {
        const double statistic = fmax(2 * sum * unit, 0);
        Outcome found{G_SQUARED, statistic, is_plain ? full_df : df, 1, rows, statistic - df};
        if (!found.df) return found.varies_apart = varying == 3, found;
        if (is_far_out(statistic / MOST_MEAN, found.df, nats)) return found.p_value = 0, found;
        if (is_plain || is_dense()) return found.p_value = chi_square_tail(statistic, found.df), found;
        double mean = 0, variance = 0, *next = margins.data();
        for (const Shape &shape : shapes) {
            add_moments(next, shape, mean, variance);
            next += shape.height + shape.width;
        }
        if (variance < 1e-9 * mean) return found.df = 0, found;
        const double stretch = fmax(variance / (2 * mean), 1);
        found.df = variance / (2 * stretch * stretch);
        found.p_value = chi_square_tail((statistic - mean) / stretch + found.df, found.df);
        return found;
    }

  private:
    static constexpr double MOST_MEAN = 3;  // for each degree of freedom: two rows in four cells have 4 ln 2
    struct Shape {
        int height, width;
        double total;
    };
    struct Run {
        double margin, times, slope;
    };
    std::vector<double> margins;
    std::vector<Shape> shapes;
    std::vector<int64_t> row_sums, column_sums;
    std::vector<Run> row_runs, column_runs;
    double sum = 0, rows = 0, df = 0;
    int varying = 0;  // a bit for each end that has two states in some stratum

    int keep(const int64_t *counts, int length) {
        int kept = 0;
        for (int i = 0; i < length; i++)
            if (counts[i]) margins.push_back(counts[i] * unit), kept++;
        return kept;
    }

    /* Every cell expects 5, and the bias that Williams (1976) gives is under a tenth of a standard deviation. */
    bool is_dense() const {
        const double *next = margins.data();
        double bias = 0;
        for (const Shape &shape : shapes) {
            double least = 1 / shape.total, own = 1 / (6 * shape.total);
            for (const int length : {shape.height, shape.width}) {
                double inverses = 0;
                for (int i = 0; i < length; i++) inverses += shape.total / next[i];
                least *= *std::min_element(next, next + length), own *= inverses - 1, next += length;
            }
            if (least < 5) return false;
            bias += own;
        }
        return bias < 0.1 * sqrt(2 * df);
    }

    /* Equal margins are taken together, so that labels with thousands of states cost little. */
    static double runs_of(double *margin, int length, std::vector<Run> &runs) {
        double total = 0;
        std::sort(margin, margin + length);
        runs.clear();
        for (int i = 0; i < length; i++) {
            const double whole = fmax(rint(margin[i]), 1);
            if (runs.empty() || runs.back().margin != whole) runs.push_back({whole, 0, 0});
            runs.back().times++, total += whole;
        }
        return total;
    }

    /* The mean is exact, and so is the variance of the part that is linear in the counts. The cells' other parts
     * are tied to each other as they are in a chi-square. */
    void add_moments(double *margin, Shape shape, double &mean, double &variance) {
        const double total =
            fmax(runs_of(margin, shape.height, row_runs), runs_of(margin + shape.height, shape.width, column_runs));
        double linear = 0, slope = 0;
        for (Run &row : row_runs)
            for (Run &column : column_runs) {
                const Deviance cell = deviance_of(row.margin, column.margin, total);
                const double p = row.margin / total, q = column.margin / total, cells = row.times * column.times;
                mean += cells * cell.mean;
                variance += cells * cell.variance / ((1 - p) * (1 - q));
                linear += cells * p * q * cell.slope * cell.slope, slope += cells * p * q * cell.slope;
                row.slope += column.times * q * cell.slope, column.slope += row.times * p * cell.slope;
            }
        for (const auto *runs : {&row_runs, &column_runs})
            for (const Run &run : *runs) linear -= run.times * run.margin / total * run.slope * run.slope;
        variance += fmax(linear + slope * slope, 0) * total * total / (total - 1);
    }
};

}  // namespace independence
#endif
