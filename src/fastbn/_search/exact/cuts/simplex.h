/* The dual simplex method, with steepest edges (Forrest and Goldfarb 1992) and a ratio test that flips bounds
   and prefers large pivots (Koberstein 2005, after Fourer 1994 and Harris 1973).

   Weights and slacks are bounded on both sides, so any basis is a start: each column outside it goes to the
   bound that its reduced cost asks for. No proof rests on what is found here. */
#ifndef FASTBN_SIMPLEX_H
#define FASTBN_SIMPLEX_H

#include <stdexcept>
#include <unordered_map>

#include "fastbn/_search/exact/cuts/inverse.h"
#include "fastbn/_search/exact/cuts/matrix.h"

class fbn_simplex {
    using Vector = std::vector<double>;
    static constexpr double FEASIBLE = 1e-8, LEAST_PIVOT = 1e-7, DRIFT = 1e-7;
    struct Candidate {
        int column;
        double rate, ratio; /* how fast its reduced cost falls, and the step that takes it to 0 */
    };

    int variables_ = 0;
    const int64_t *first_ = nullptr;
    fbn_matrix matrix_;
    fbn_inverse inverse_;
    std::vector<fbn_row *> rows_;
    std::vector<int> sets_, basic_;
    /* By column, slacks last. A side is 1 at the lower bound, -1 at the upper, and 0 if basic or fixed. */
    Vector costs_, uppers_, reduced_, sides_, pivot_row_;
    Vector limits_, by_row_;
    Vector values_, lengths_, step_, products_; /* by position in the basis */
    std::vector<Candidate> candidates_;
    double steps_ = 0, tolerance_ = 0;

  public:
    double value = 0;   /* of the weights, which is also the bound of the multipliers on these columns */
    Vector multipliers; /* of the inequalities */

    void start(int variables, const int64_t *first) {
        variables_ = variables, first_ = first;
    }
    double steps() const { return steps_ + inverse_.steps; }
    bool is_tight(int inequality) const { return inverse_.slack_at(variables_ + inequality) < 0; }

    std::vector<int> basic_sets() const {
        std::vector<int> found;
        for (int column : basic_)
            if (column < matrix_.columns) found.push_back(sets_[column]);
        return found;
    }

    Vector weights() const {
        Vector found(sides_.size());
        for (size_t j = 0; j < sets_.size(); j++) found[j] = sides_[j] < 0;
        for (size_t position = 0; position < basic_.size(); position++) found[basic_[position]] = values_[position];
        found.resize(sets_.size());
        return found;
    }

    /* Take other rows and rising sets, with the same basis. They must include its sets and tight rows. */
    void load(const std::vector<fbn_row *> &rows, const std::vector<int> &sets, const double *costs,
              const uint8_t *is_allowed) {
        int old_columns = matrix_.columns, old_rows = matrix_.rows;
        steps_ += matrix_.load(variables_, first_, rows, sets);
        std::unordered_map<fbn_row *, int> places;
        for (size_t i = 0; i < rows.size(); i++) places[rows[i]] = variables_ + (int)i;
        std::vector<int> new_rows, new_positions, basic;
        std::vector<uint8_t> is_old(matrix_.rows);
        for (int row = 0; row < old_rows; row++) {
            auto found = row < variables_ ? places.end() : places.find(rows_[row - variables_]);
            new_rows.push_back(row < variables_ ? row : found == places.end() ? -1 : found->second);
            if (new_rows.back() >= 0) is_old[new_rows.back()] = 1;
            else if (inverse_.slack_at(row) < 0) throw std::invalid_argument("A tight row must stay.");
        }
        for (int column : basic_) {
            bool is_gone = column >= old_columns && new_rows[column - old_columns] < 0;
            new_positions.push_back(is_gone ? -1 : (int)basic.size());
            if (is_gone) continue;
            basic.push_back(column < old_columns ? place_in(sets, sets_[column])
                                                 : matrix_.columns + new_rows[column - old_columns]);
        }
        rows_ = rows, sets_ = sets, basic_ = basic;
        inverse_.rearrange(new_rows, new_positions, add_slacks(is_old), matrix_.rows);
        set_bounds(costs, is_allowed);
    }

    /* From now on, an inequality is an equation with this value. */
    void hold(int inequality, double at) {
        limits_[variables_ + inequality] = at, uppers_[matrix_.columns + variables_ + inequality] = 0;
    }

    /* Start afresh, from as much of this basis as is not singular. */
    void factor(const std::vector<int> &sets, const std::vector<uint8_t> &is_tight, const int32_t *flag) {
        int columns = matrix_.columns;
        inverse_.reset(matrix_.rows);
        for (int row = 0; row < matrix_.rows; row++) basic_[row] = columns + row;
        for (size_t i = 0; i < sets.size() && !fbn_stopped(flag); i++) {
            int column = place_in(sets_, sets[i]), best = -1;
            solve_column(column);
            double largest = 1e-5;
            for (int row = 0; row < matrix_.rows; row++) {
                bool may_leave = basic_[row] >= columns && (row < variables_ || is_tight[row - variables_]);
                if (may_leave && fabs(step_[row]) > largest * 1.001) best = row, largest = fabs(step_[row]);
            }
            if (best < 0) continue;
            inverse_.row_at(best, &pivot_row_[columns]);
            exchange(best, column);
        }
    }

    /* Pivot until the weights are feasible or `value` passes `ceiling`. False if `steps` ran out first. */
    bool run(double ceiling, double tolerance, double most_steps, const int32_t *flag) {
        most_steps += steps(), tolerance_ = tolerance;
        if (!refresh()) refactor(flag);
        bool is_done = false;
        double ray = 0;
        for (int pivots = 0; !is_done && (pivots < 8 || steps() < most_steps) && !fbn_stopped(flag); pivots++) {
            int position = value < ceiling ? leaving() : -1;
            is_done = position < 0 || !pivot(position, ceiling, ray, flag);
        }
        multipliers.resize(rows_.size());
        for (size_t i = 0, column = matrix_.columns + variables_; i < rows_.size(); i++, column++)
            multipliers[i] = reduced_[column] - (ray ? ray * pivot_row_[column] : 0);
        return is_done;
    }

  private:
    static int place_in(const std::vector<int> &sets, int set) {
        auto found = std::lower_bound(sets.begin(), sets.end(), set);
        if (found == sets.end() || *found != set) throw std::invalid_argument("A basic set must stay.");
        return (int)(found - sets.begin());
    }

    std::vector<fbn_inverse::NewRow> add_slacks(const std::vector<uint8_t> &is_old) {
        std::vector<int> position_of(matrix_.columns + matrix_.rows, -1);
        std::vector<fbn_inverse::NewRow> added;
        for (size_t position = 0; position < basic_.size(); position++) position_of[basic_[position]] = (int)position;
        for (int row = 0; row < matrix_.rows; row++) {
            if (is_old[row]) continue;
            added.push_back({row, {}});
            matrix_.each_entry(row, [&](int column, int coefficient) {
                if ((position_of[column] >= 0) & (coefficient != 0))
                    added.back().coefficients.push_back({position_of[column], coefficient});
            });
            basic_.push_back(matrix_.columns + row);
        }
        return added;
    }

    void set_bounds(const double *costs, const uint8_t *is_allowed) {
        size_t size = matrix_.columns + matrix_.rows;
        costs_.assign(size, 0), uppers_.assign(size, 0), sides_.assign(size, 0), pivot_row_.assign(size, 0);
        limits_.assign(matrix_.rows, 1), by_row_.assign(matrix_.rows, 0), values_.assign(matrix_.rows, 0);
        for (size_t j = 0; j < sets_.size(); j++) costs_[j] = costs[j], uppers_[j] = is_allowed[j];
        for (size_t i = 0; i < rows_.size(); i++)
            uppers_[matrix_.columns + variables_ + i] = limits_[variables_ + i] = rows_[i]->limit;
    }

    void refactor(const int32_t *flag) {
        std::vector<uint8_t> tight;
        for (size_t i = 0; i < rows_.size(); i++) tight.push_back(is_tight((int)i));
        factor(basic_sets(), tight, flag);
        refresh();
    }

    /* Work out the reduced costs and values, each with a round of refinement. False if the inverse has drifted. */
    bool refresh() {
        int columns = matrix_.columns, rows = matrix_.rows;
        reduced_ = costs_, step_.resize(rows), lengths_.assign(rows, 0);
        for (int round = 0; round < 2; round++) {
            double error = 0;
            for (int position = 0; position < rows; position++)
                error = std::max(error, fabs(step_[position] = reduced_[basic_[position]]));
            if (round && error < tolerance_) break;
            for (int row = 0; row < rows; row++) {
                if (inverse_.slack_at(row) >= 0) {
                    lengths_[inverse_.slack_at(row)] += !round;
                    continue;
                }
                double price = inverse_.dot(row, step_, round ? nullptr : lengths_.data());
                reduced_[columns + row] -= price;
                steps_ += matrix_.add_row(row, -price, reduced_.data());
            }
        }
        for (int j = 0; j < columns + rows; j++) sides_[j] = uppers_[j] == 0 ? 0 : reduced_[j] < -4 * tolerance_ ? -1 : 1;
        for (int column : basic_) sides_[column] = reduced_[column] = 0;
        double error = 0;
        values_.assign(rows, 0);
        for (int round = 0; round < 2; round++) {
            by_row_ = limits_, value = error = 0;
            auto place = [&](int column, double weight) {
                if (weight != 0) matrix_.add_column(column, -weight, by_row_.data()), value += weight * costs_[column];
            };
            for (int j = 0; j < columns + rows; j++) place(j, sides_[j] < 0 ? uppers_[j] : 0);
            for (int position = 0; position < rows; position++) place(basic_[position], values_[position]);
            for (double &own : by_row_) error += fabs(own), own = fabs(own) > fbn_inverse::TINY ? own : 0;
            inverse_.solve(by_row_, step_);
            for (int position = 0; position < rows; position++) {
                values_[position] += step_[position];
                value += step_[position] * costs_[basic_[position]];
            }
        }
        steps_ += 10.0 * columns + 300.0 * rows;
        return error < DRIFT * rows;
    }

    double excess_at(int position) const {
        double own = values_[position];
        return own - std::min(std::max(own, 0.0), uppers_[basic_[position]]);
    }

    int leaving() const {
        int best = -1;
        double most = 0;
        for (int position = 0; position < matrix_.rows; position++) {
            double excess = excess_at(position);
            if (excess * excess > most * lengths_[position] + FEASIBLE * FEASIBLE)
                best = position, most = excess * excess / lengths_[position];
        }
        return best;
    }

    void solve_column(int column) {
        matrix_.add_column(column, 1, by_row_.data());
        inverse_.solve(by_row_, step_);
    }

    /* False if no weights are feasible. Then `ray` times the pivot row takes the value past the ceiling. */
    bool pivot(int position, double ceiling, double &ray, const int32_t *flag) {
        int columns = matrix_.columns, rows = matrix_.rows;
        std::fill(pivot_row_.begin(), pivot_row_.begin() + columns, 0.0);
        inverse_.row_at(position, &pivot_row_[columns]);
        double length = 0, excess = excess_at(position), sign = excess > 0 ? 1 : -1, slope = fabs(excess);
        for (int row = 0; row < rows; row++) {
            double weight = pivot_row_[columns + row];
            if (weight != 0) steps_ += matrix_.add_row(row, weight, pivot_row_.data());
            length += weight * weight;
        }
        steps_ += 4.0 * columns + 25.0 * rows;
        size_t flips = 0;
        int entering = ratio_test(sign, slope, flips);
        if (entering < 0) {
            for (size_t i = 0; i < flips; i++) ray = std::max(ray, candidates_[i].ratio);
            ray = sign * (ray + 2 * (ceiling - value) / slope), value = ceiling;
            return false;
        }
        double pivot = pivot_row_[entering];
        if (flips) flip(flips);
        solve_column(entering);
        if (!(fabs(step_[position] - pivot) < 100 * DRIFT * fabs(pivot))) return refactor(flag), true;
        double dual = reduced_[entering] * sides_[entering] > 0 ? reduced_[entering] / pivot : 0;
        double primal = sign * slope / pivot;
        int left = basic_[position];
        fbn_add_times(reduced_.data(), pivot_row_.data(), -dual, reduced_.size());
        fbn_add_times(values_.data(), step_.data(), -primal, values_.size());
        value += fabs(dual) * slope;
        values_[position] = primal + (sides_[entering] < 0 ? uppers_[entering] : 0);
        reduced_[left] = -dual, sides_[left] = uppers_[left] == 0 ? 0 : -sign;
        exchange(position, entering);
        sides_[entering] = 0;
        for (int column : basic_) reduced_[column] = 0;
        for (int i = 0; i < rows; i++)
            lengths_[i] = std::max(lengths_[i] + step_[i] * (step_[i] * length - 2 * products_[i]), 1e-4);
        lengths_[position] = std::max(length / (pivot * pivot), 1e-4);
        return true;
    }

    /* The column to enter, or -1. The first `flips` candidates change sides, which uses up part of `slope`. */
    int ratio_test(double sign, double &slope, size_t &flips) {
        size_t size = 0, columns = sides_.size();
        if (candidates_.size() < columns) candidates_.resize(columns);
        Candidate *listed = candidates_.data();
        for (size_t j = 0; j < columns; j++) {
            listed[size].column = (int)j;
            size += sign * sides_[j] * pivot_row_[j] > LEAST_PIVOT;
        }
        for (Candidate *own = listed; own < listed + size; own++) {
            own->rate = fabs(pivot_row_[own->column]);
            own->ratio = std::max(reduced_[own->column] * sides_[own->column], 0.0) / own->rate;
        }
        while (flips < size) {
            double reach = INFINITY, used = 0;
            for (size_t i = flips; i < size; i++)
                if (listed[i].ratio < reach) reach = std::min(reach, listed[i].ratio + tolerance_ / listed[i].rate);
            size_t end = flips, best = flips;
            for (size_t i = flips; i < size; i++) {
                if (listed[i].ratio > reach) continue;
                std::swap(listed[i], listed[end]);
                used += listed[end].rate * uppers_[listed[end].column];
                best = listed[end].rate > listed[best].rate ? end : best;
                end++;
            }
            steps_ += 4.0 * (size - flips);
            if (used > slope - FEASIBLE) return listed[best].column;
            slope -= used, flips = end;
        }
        return -1;
    }

    void flip(size_t count) {
        for (size_t i = 0; i < count; i++) {
            int column = candidates_[i].column;
            double change = sides_[column] * uppers_[column];
            matrix_.add_column(column, change, by_row_.data());
            value += change * reduced_[column], sides_[column] = -sides_[column];
        }
        inverse_.solve(by_row_, step_);
        for (int position = 0; position < matrix_.rows; position++) values_[position] -= step_[position];
    }

    /* `step_` holds the solved column, and the end of `pivot_row_` the inverse's row. */
    void exchange(int position, int column) {
        double pivot = step_[position], scale = 1 / pivot;
        for (double &own : step_) own = fabs(own) > fbn_inverse::TINY ? own * scale : 0;
        inverse_.replace(position, &pivot_row_[matrix_.columns], step_, pivot, column - matrix_.columns, products_);
        basic_[position] = column;
    }
};

#endif
