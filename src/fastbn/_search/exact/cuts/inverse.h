/* The inverse of a basis, held outright. Cuts make the basis dense, and it has only some hundreds of rows,
   so this is several times quicker than factors, and a new row costs no fresh start.

   It has a column for each row of the programme, and an entry for each position in the basis. The column of
   a row whose slack is basic is a unit vector, and is not stored. */
#ifndef FASTBN_INVERSE_H
#define FASTBN_INVERSE_H

#include <math.h>

#include <utility>
#include <vector>

#include "fastbn/_runtime/vectors.h"

static inline void fbn_add_times_loop(double *__restrict to, const double *__restrict from, double factor,
                                      size_t size) {
    for (size_t i = 0; i < size; i++) to[i] += factor * from[i];
}

static inline void fbn_add_squares_loop(double *__restrict to, const double *__restrict from, size_t size) {
    for (size_t i = 0; i < size; i++) to[i] += from[i] * from[i];
}

static inline void fbn_dot_loop(const double *a, const double *b, size_t size, double *total) {
    double sums[16] = {};
    size_t i = 0;
    for (; i + 16 <= size; i += 16) FBN_EACH_OF(16) sums[l] += a[i + l] * b[i + l];
    for (; i < size; i++) sums[0] += a[i] * b[i];
    for (double sum : sums) *total += sum;
}

/* sums += factor * column, and then column -= factor * step, for two columns at a time. */
static inline void fbn_eliminate_loop(double *__restrict a, double *__restrict b, double a_factor, double b_factor,
                                      const double *__restrict step, double *__restrict sums, size_t size) {
    for (size_t i = 0; i < size; i++) {
        sums[i] += a_factor * a[i] + b_factor * b[i];
        a[i] -= a_factor * step[i];
        b[i] -= b_factor * step[i];
    }
}

FBN_WIDE(fbn_add_times)
FBN_WIDE(fbn_add_squares)
FBN_WIDE(fbn_dot)
FBN_WIDE(fbn_eliminate)

class fbn_inverse {
    using Vector = std::vector<double>;
    std::vector<Vector> columns_;
    std::vector<int> slack_at_; /* by row: the position of its slack, or -1 */
    Vector spare_;

  public:
    static constexpr double TINY = 1e-11; /* rounding, which would otherwise fill in the zeros */
    double steps = 0;

    int size() const { return (int)slack_at_.size(); }
    int slack_at(int row) const { return slack_at_[row]; }

    /* Every slack is basic, at the position of its row. */
    void reset(int rows) {
        columns_.assign(rows, {}), slack_at_.resize(rows);
        for (int row = 0; row < rows; row++) slack_at_[row] = row;
    }

    struct NewRow {
        int row;
        std::vector<std::pair<int, double>> coefficients; /* on the basic columns, by their new positions */
    };

    /* Keep the rows and positions that have a new place, and not -1. The slacks of `added` take the last. */
    void rearrange(const std::vector<int> &new_rows, const std::vector<int> &new_positions,
                   const std::vector<NewRow> &added, int rows) {
        std::vector<Vector> columns(rows);
        std::vector<int> slack_at(rows, -1), kept;
        for (int position = 0; position < size(); position++)
            if (new_positions[position] >= 0) kept.push_back(position);
        for (size_t i = 0; i < added.size(); i++) slack_at[added[i].row] = (int)(kept.size() + i);
        size_t same = 0, entries = 0;
        while (same < kept.size() && kept[same] == (int)same) same++;
        for (const NewRow &own : added) entries += 3 + own.coefficients.size();
        for (int row = 0; row < size(); row++) {
            if (slack_at_[row] >= 0) {
                if (new_rows[row] >= 0) slack_at[new_rows[row]] = new_positions[slack_at_[row]];
                continue;
            }
            Vector &column = columns[new_rows[row]] = std::move(columns_[row]);
            for (size_t i = same; i < kept.size(); i++) column[i] = column[kept[i]];
            if (column.capacity() < (size_t)rows) column.reserve(rows + rows / 4);
            column.resize(rows);
            for (size_t i = 0; i < added.size(); i++) {
                double sum = 0;
                for (auto [at, value] : added[i].coefficients) sum -= value * column[at];
                column[kept.size() + i] = sum;
            }
            steps += rows - same + entries;
        }
        columns_.swap(columns), slack_at_.swap(slack_at);
    }

    /* by_position = inverse * by_row, which is left all 0. */
    void solve(Vector &by_row, Vector &by_position) {
        by_position.assign(size(), 0);
        for (int row = 0; row < size(); row++) {
            double value = std::exchange(by_row[row], 0.0);
            if (value == 0) continue;
            if (slack_at_[row] >= 0) {
                by_position[slack_at_[row]] += value;
            } else {
                fbn_add_times(by_position.data(), columns_[row].data(), value, (size_t)size());
                steps += size() / 3.0;
            }
        }
    }

    /* A row's column times a vector that is 0 at the positions of slacks. Its squares are added to `lengths`. */
    double dot(int row, const Vector &by_position, double *lengths) {
        const Vector &column = columns_[row];
        if (lengths) fbn_add_squares(lengths, column.data(), column.size());
        steps += column.size() / 2.0;
        double sum = 0;
        fbn_dot(column.data(), by_position.data(), column.size(), &sum);
        return sum;
    }

    void row_at(int position, double *by_row) const {
        for (int row = 0; row < size(); row++) {
            double value = slack_at_[row] < 0 ? columns_[row][position] : slack_at_[row] == position;
            by_row[row] = fabs(value) > TINY ? value : 0;
        }
    }

    /* A column enters at `position`, whose `row_at` is `by_row`. `step` is the solved column over its pivot.
       `entering_row` is the row whose slack it is, or -1. `products` become the old inverse * by_row. */
    void replace(int position, const double *by_row, const Vector &step, double pivot, int entering_row,
                 Vector &products) {
        size_t length = size();
        products.assign(length, 0), spare_.assign(length, 0);
        auto eliminate = [&](double *a, double *b, double a_factor, double b_factor) {
            fbn_eliminate(a, b, a_factor, b_factor, step.data(), products.data(), length);
            a[position] = a_factor / pivot, b[position] = b_factor / pivot;
            steps += length;
        };
        int waiting = -1;
        for (int row = 0; row < size(); row++) {
            if (by_row[row] == 0) continue;
            if (slack_at_[row] >= 0) slack_at_[row] = -1, columns_[row].assign(length, 0), columns_[row][position] = 1;
            if (waiting >= 0) eliminate(columns_[waiting].data(), columns_[row].data(), by_row[waiting], by_row[row]);
            waiting = waiting < 0 ? row : -1;
        }
        if (waiting >= 0) eliminate(columns_[waiting].data(), spare_.data(), by_row[waiting], 0);
        if (entering_row >= 0) slack_at_[entering_row] = position, columns_[entering_row].clear();
    }
};

#endif
