/* The best regression of a child's numbers on its parents. docs/continuous.md gives the menu. */
#ifndef FASTBN_FLEXIBLE_REGRESSION_H
#define FASTBN_FLEXIBLE_REGRESSION_H

#include "fastbn/_scores/flexible/noise.h"
#include "fastbn/_scores/flexible/terms.h"

namespace flexible {

constexpr double ROWS_A_COLUMN =
    3;  // with fewer, the best of many sets of parents fits noise well enough to win

constexpr double PROOF_OF_A_MISTAKE = 6;

struct RegressionFit {
    double score = -HUGE_VAL, parameters = 0;
    double fits = 1;  // that it pays for: one for each configuration, if they are separate
    LeastSquares pooled;
    double spread = 1, blank_spread = 1;
    std::vector<Separate> separate;
    std::vector<int> doubted;  // the parents whose wild values are taken for mistakes, and add nothing
    Shaped noise;
    double size = 1;  // the factor on every spread that the noise's shape needs
    bool is_floored = false;
};

class Regression {
    const Sample &sample;
    Family family;
    Fitted fitted;
    Terms<double> quick;
    Terms<Twofold> exact;
    Sweeper<double> quick_part;
    Sweeper<Twofold> exact_part;
    Configurations configurations, patterns;
    LeastSquares fits[Terms<double>::MOST_FITS];
    RegressionFit trial, shaped;  // `shaped` has the best estimate among those with a shape
    Aligned<double> residuals, standard, tame_weights, blanks, gathered, shaped_z, shaped_weights;
    double shaped_rest, own_cycles = 0;  // that score, less the log-likelihood of its standard residuals
    ptrdiff_t shaped_records;
    std::vector<const double *> columns;
    std::vector<double> factors, heights;
    std::vector<Member> numbers;
    std::vector<std::pair<int, double>> mends;
    bool has_blanks, has_patterns;
    std::vector<const Block *> split_by;

    double variance(int target, double squares, double rows, double pooled = 0) {
        trial.is_floored |= squares < family.numbers->floor[target] * rows;
        // A few rows can agree by chance, or be tied, so a group of n has at least 1 / n of the pooled
        // spread.
        const double least = sample.is_linear ? 0 : pooled * pooled / (rows * rows);
        return std::max({squares / rows, family.numbers->floor[target], least});
    }

    void find_residuals(const LeastSquares &fit) {
        columns.assign(1, family.child->columns[fit.target]), factors.assign(1, 1);
        for (const Member &member : fit.members)
            if (member.block->id && !member.block->codes)
                columns.push_back(member.block->columns[member.column]),
                    factors.push_back(-member.coefficient);
        double *__restrict out = room(residuals, sample.records);
        combine(-fit.members[0].coefficient, columns.data(), factors.data(), columns.size(), sample.records,
                out);
        own_cycles += sample.records * (columns.size() + 2) / 5.0;
        for (const Member &first : fit.members) {
            const Block &block = *first.block;
            if (!block.codes || first.column) continue;
            double mean = 0;
            for (int j = 0; j < block.width; j++) mean += block.shares[j] * (&first)[j].coefficient;
            heights.clear();
            for (int slot : block.slots)
                heights.push_back(slot > block.width ? mean : slot ? (&first)[slot - 1].coefficient : 0);
            for (ptrdiff_t row = 0; row < sample.records; row++) out[row] -= heights[block.codes[row]];
            own_cycles += sample.records;
        }
        trial.doubted.clear();
        if (!fitted.trimmed.empty()) doubt(fit);
    }

    /* A parent's wild values are mistakes if the child is nearer to what the other parents alone would give,
     * by enough in log-likelihood under Student noise with 4 degrees of freedom. */
    void doubt(const LeastSquares &fit) {
        mends.clear();
        for (const Block *parent : family.parents) {
            const size_t before = mends.size();
            double gain = 0;
            for (int row : parent->variable->wild) {
                double term = 0;
                for (const Member &member : fit.members)
                    if (member.block->variable == parent->variable)
                        term += member.coefficient * member.block->at(member.column, row);
                const double with = residuals[row] / trial.spread, without = with + term / trial.spread;
                gain += family.moments->weights[row] * log((4 + with * with) / (4 + without * without));
                mends.push_back({row, term}), own_cycles += 100;
            }
            if (2.5 * gain > PROOF_OF_A_MISTAKE) trial.doubted.push_back(parent->number());
            else mends.resize(before);
        }
        for (const auto &[row, term] : mends) residuals[row] += term;
    }

    const double *without_doubted(const Member &member) {
        const double *column = member.block->columns[member.column];
        if (!std::count(trial.doubted.begin(), trial.doubted.end(), member.block->number())) return column;
        std::copy_n(column, sample.records, room(standard, sample.records));
        for (int row : member.block->variable->wild) standard[row] = 0;
        return standard.data();
    }

    /* Offer `trial`, with normal noise and with its best shape. Its residuals over their spreads are z *
     * `unit`. `normal` is its log-likelihood, `log_spreads` their sum over the rows, and `least_spread` the
     * least. */
    double offer(const LeastSquares &fit, double normal, double log_spreads, double least_spread,
                 const double *z, double unit, const double *weights, const double *fit_weights,
                 ptrdiff_t records) {
        const double rows = family.moments->rows;
        const double rest = family.numbers->log_jacobian[fit.target] - sample.price * trial.parameters;
        double sums[4], strays = 0;  // the mean square of z, with the trimmed rows
        if (!fitted.trimmed.empty()) {
            power_sums(z, weights, records, sums), strays = sums[1] / rows;
            normal = -log_spreads - (rows * LOG_TWO_PI + sums[1] * unit * unit) / 2;
        }
        const double plain =
            std::min(normal, family.normal_fit(fit.target, 0, rows)) + rest;  // as `ceiling` needs
        if (plain > best.score + 1e-6) best = trial, best.pooled = fit, best.score = plain;
        if (sample.is_linear || trial.is_floored || rows < 10) return plain;
        power_sums(z, fit_weights, records, sums);
        own_cycles += 200 + records / 3.0;
        // What a shape would gain, to second order: Jarque and Bera, "A test for normality..." (1987).
        const double second = sums[1] / fitted.rows, size = sums[0] / fitted.rows;
        const double skew = sums[2] / fitted.rows / (second * sqrt(second));
        const double excess = sums[3] / fitted.rows / (second * second) - 3;
        const double promise = rows * (skew * skew / 12 + excess * excess / 48);
        if (!(size > 0) || (promise <= sample.price && rows * (strays / second - 1) <= 2 * sample.price))
            return plain;
        const double most_log_peak =
            log(least_spread * size * unit / (2 * family.numbers->grain[fit.target]));
        const Shaped noise = best_shape(sample, z, size, weights, records, most_log_peak);
        const double others = rest - sample.price * SHAPE_PARAMETERS - log_spreads - rows * log(size * unit);
        own_cycles += 2000 + 2 * records;
        if (noise.estimate + others > shaped.score + 1e-6) {
            shaped = trial, shaped.pooled = fit, shaped.score = noise.estimate + others, shaped.noise = noise;
            shaped.size = size * unit, shaped.parameters += SHAPE_PARAMETERS;
            shaped_rest = others, shaped_records = records, shaped_size = size;
            std::copy_n(z, records, room(shaped_z, records));
            shaped_weighting = weights;
            if (weights != family.moments->weights)
                shaped_weighting = room(shaped_weights, records),
                std::copy_n(weights, records, shaped_weights.data());
        }
        return std::max(plain, noise.estimate + others);
    }
    double shaped_size;
    const double *shaped_weighting;

    void begin_trial(const LeastSquares &fit) {
        trial.is_floored = false, trial.separate.clear(), trial.fits = 1, trial.parameters = fit.parameters();
        trial.spread = trial.blank_spread = sqrt(variance(fit.target, fit.residual, fitted.rows));
    }

    /* Returns about its best score. */
    double try_shared(const LeastSquares &fit) {
        const double *weights = family.moments->weights, rows = family.moments->rows;
        begin_trial(fit), find_residuals(fit);
        const double pooled = trial.spread, normal = family.normal_fit(fit.target, fit.residual, rows);
        const double score = offer(fit, normal, rows * log(pooled), pooled, residuals.data(), 1 / pooled,
                                   weights, fitted.weights, sample.records);
        return has_blanks ? std::max(score, try_blank_spread(fit)) : score;
    }

    /* A row that lacks a parent's number is known less well than the others. */
    double try_blank_spread(const LeastSquares &fit) {
        double squares[2] = {}, rows[2] = {}, all_rows[2] = {}, spreads[2], log_spreads = 0, normal = 0;
        for (ptrdiff_t row = 0; row < sample.records; row++)
            for (int group = 0; group < 2; group++) {
                const double share = group ? blanks[row] : 1 - blanks[row],
                             weight = share * fitted.weights[row];
                rows[group] += weight, squares[group] += weight * residuals[row] * residuals[row];
                all_rows[group] += share * family.moments->weights[row];
            }
        own_cycles += 5 * sample.records;
        if (std::min(rows[0], rows[1]) < 2 * fit.members.size() + 4 - NEARLY) return -HUGE_VAL;
        for (int group = 0; group < 2; group++) {
            spreads[group] = sqrt(variance(fit.target, squares[group], rows[group], trial.spread));
            log_spreads += all_rows[group] * log(spreads[group]);
            normal += group_fit(fit.target, squares[group], rows[group], spreads[group]);
        }
        trial.spread = spreads[0], trial.blank_spread = spreads[1], trial.parameters++;
        double *z = room(standard, sample.records);
        for (ptrdiff_t row = 0; row < sample.records; row++)
            z[row] = residuals[row] / (blanks[row] ? spreads[1] : spreads[0]);
        return offer(fit, normal, log_spreads, std::min(spreads[0], spreads[1]), z, 1,
                     family.moments->weights, fitted.weights, sample.records);
    }

    /* At the column's floor, a group scores as if its residuals had just that variance. */
    double group_fit(int target, double squares, double rows, double spread) const {
        const double counted = std::max(squares, rows * family.numbers->floor[target]);
        return -rows * (LOG_TWO_PI / 2 + log(spread)) - counted / (2 * spread * spread);
    }

    /* Of the last of `columns` on the others, which are those of `numbers`. False if doubles are too rough.
     */
    template <class T>
    bool fit_run(Sweeper<T> &sums, int target, const double *weights, ptrdiff_t records, double rows,
                 double *squares) {
        const int last = numbers.size();
        sums.reset(last + 1);
        products(columns.data(), last + 1, columns.data(), last + 1, weights, records, sums.cells.data(),
                 sums.stride);
        for (int i = 0; i <= last; i++) {
            for (int j = 0; j < i; j++) sums.at(j, i) = sums.at(i, j);
            sums.describe(i, i < last ? *numbers[i].block : *family.child,
                          i < last ? numbers[i].column : target, sums.get(i, i), rows);
        }
        for (int j = 0; j < last; j++) sums.enter(j);
        *squares = sums.residual(last), factors.clear();
        for (int j = 0; j < last; j++) factors.push_back(sums.coefficient(j, last));
        own_cycles += 300 + (last + 2) * (last + 2) * (20 + records * (std::is_same_v<T, double> ? 0.06 : 1));
        return !sums.is_rough;
    }

    /* A fit for each configuration, on the terms of `fit`. One with too few rows keeps `fit` itself.
     * Where `only` one discrete parent sets them, the others keep their shifts: it refits the residuals of
     * `fit`. */
    void try_separate(const LeastSquares &fit, const Block *only = nullptr) {
        numbers.clear();
        for (const Member &member : fit.members)
            if (!member.block->codes) numbers.push_back(member);
        const int width = numbers.size();
        const std::vector<const Block *> by = only ? std::vector{only} : family.parents;
        const double count = sample.is_linear ? linear_configurations(by, width + 2) : configurations_of(by);
        const double parameters =
            count * (width + 1) + fit.choices + (only ? fit.members.size() - width - only->width : 0);
        if (!sample.is_linear && (count < 2 || count * (width + 2) > fitted.rows + NEARLY)) return;
        begin_trial(fit), find_residuals(fit), trial.parameters = parameters, trial.fits = count;
        const bool is_pooled_floored = std::exchange(trial.is_floored, false);
        const double unseen =
            is_pooled_floored ? 1 - fit.residual / fitted.rows / (trial.spread * trial.spread) : 0;
        if (by != split_by) configurations.split(split_by = by, family.moments->weights, sample.records);
        const ptrdiff_t size = configurations.order.size();
        double *z = room(gathered, (width + 4) * size), *weights = z + size, *fit_weights = weights;
        double *data = z + 3 * size, normal = 0, log_spreads = 0, least = HUGE_VAL;
        configurations.gather_weights(family.moments->weights, weights);
        if (!fitted.trimmed.empty()) configurations.gather_weights(fitted.weights, fit_weights += size);
        std::fill_n(data, size, 1);
        for (int j = 1; j < width; j++) configurations.gather(without_doubted(numbers[j]), data + j * size);
        configurations.gather(only ? residuals.data() : family.child->columns[fit.target],
                              data + width * size);
        own_cycles += size * (width + 6.0 + family.parents.size());
        for (const auto &run : configurations.runs) {
            const ptrdiff_t first = run.first, records = padded(run.records);
            double rows[2], squares, spread = trial.spread;
            const double *both[] = {fit_weights + first, weights + first};
            dots(data, both, 2, records, rows);
            if (rows[0] < width + 2 - NEARLY) {
                for (ptrdiff_t i = first; i < first + records; i++) {
                    z[i] = residuals[configurations.order[i]] / spread;
                    normal -= weights[i] * (LOG_TWO_PI + z[i] * z[i] + unseen) / 2;
                }
                normal -= rows[1] * log(spread), trial.is_floored |= is_pooled_floored;
            } else {
                columns.clear();
                for (int j = 0; j <= width; j++) columns.push_back(data + j * size + first);
                if (!fit_run(quick_part, fit.target, fit_weights + first, records, rows[0], &squares))
                    fit_run(exact_part, fit.target, fit_weights + first, records, rows[0], &squares);
                spread = sqrt(variance(fit.target, squares, rows[0], trial.spread));
                normal += group_fit(fit.target, squares, rows[0], spread);
                if (keeps_coefficients)
                    trial.separate.push_back(
                        {configurations.order[first], spread, factors, false, only ? only->number() : -1});
                for (double &factor : factors) factor /= -spread;
                factors.push_back(1 / spread);
                combine(0, columns.data(), factors.data(), width + 1, records, z + first);
            }
            log_spreads += rows[1] * log(spread), least = std::min(least, spread);
        }
        offer(fit, normal, log_spreads, least, z, 1, weights, fit_weights, size);
    }

    /* Where a parent is blank, those that go with it stand in for it, so one set of slopes suits no row. Each
     * pattern of blanks may refit the residuals of `fit` on its numbers, if that pays. The rows with no blank
     * pay only a spread. */
    void try_patterns(const LeastSquares &fit) {
        const auto is_number = [](const Block *parent) { return !parent->codes; };
        if (std::count_if(family.parents.begin(), family.parents.end(), is_number) < 2) return;
        numbers.clear();
        for (const Member &member : fit.members)
            if (!member.block->codes) numbers.push_back(member);
        const int width = numbers.size();
        begin_trial(fit), find_residuals(fit);
        if (trial.is_floored) return;
        if (!has_patterns)
            patterns.split(family.parents, family.moments->weights, sample.records, true),
                has_patterns = true;
        const ptrdiff_t size = patterns.order.size();
        double *z = room(gathered, (width + 4) * size), *weights = z + size, *fit_weights = weights;
        double *data = z + 3 * size, *left = data + width * size, normal = 0, log_spreads = 0,
               least = HUGE_VAL;
        patterns.gather_weights(family.moments->weights, weights);
        if (!fitted.trimmed.empty()) patterns.gather_weights(fitted.weights, fit_weights += size);
        std::fill_n(data, size, 1), patterns.gather(residuals.data(), left);
        for (int j = 1; j < width; j++) patterns.gather(without_doubted(numbers[j]), data + j * size);
        own_cycles += size * (width + 6.0 + family.parents.size());
        const double pooled = trial.spread;
        for (const auto &run : patterns.runs) {
            const ptrdiff_t first = run.first, records = padded(run.records), row = patterns.order[first];
            double rows[2], squares = 0, spread = pooled, parameters = 2, sums[4];
            const double *both[] = {fit_weights + first, weights + first};
            dots(data, both, 2, records, rows), power_sums(left + first, fit_weights + first, records, sums);
            bool is_whole = true;
            for (int j = 1; j < width; j++) {
                const Block &block = *numbers[j].block;
                const bool is_blank = block.blank && block.columns[block.variable->blank_column][row];
                is_whole &= !is_blank,
                    parameters += !is_blank && numbers[j].column != block.variable->blank_column;
            }
            double own = -rows[0] * (LOG_TWO_PI / 2 + log(pooled)) - sums[1] / (2 * pooled * pooled);
            if (rows[0] >= ROWS_A_COLUMN * parameters - NEARLY) {
                columns.clear();
                for (int j = 0; j <= width; j++) columns.push_back(data + j * size + first);
                if (!fit_run(quick_part, fit.target, fit_weights + first, records, rows[0], &squares))
                    fit_run(exact_part, fit.target, fit_weights + first, records, rows[0], &squares);
                const bool was_floored = trial.is_floored;
                const double refitted = sqrt(variance(fit.target, squares, rows[0], pooled));
                const double better = group_fit(fit.target, squares, rows[0], refitted);
                if (is_whole || better - sample.price * parameters > own + 1e-6) {
                    own = better, spread = refitted, trial.parameters += is_whole ? 1 : parameters,
                    trial.fits++;
                    if (keeps_coefficients) trial.separate.push_back({(int)row, spread, factors, true});
                    for (double &factor : factors) factor /= -spread;
                    factors.push_back(1 / spread);
                    combine(0, columns.data(), factors.data(), width + 1, records, z + first);
                } else trial.is_floored = was_floored, squares = -1;
            } else squares = -1;
            for (ptrdiff_t i = first; squares < 0 && i < first + records; i++) z[i] = left[i] / pooled;
            normal += own, log_spreads += rows[1] * log(spread), least = std::min(least, spread);
        }
        if (trial.fits > 2) offer(fit, normal, log_spreads, least, z, 1, weights, fit_weights, size);
    }

    int choose(double ridge = 0) {
        const int count = quick.choose(family, fitted, ridge, fits);
        return count ? count : exact.choose(family, fitted, ridge, fits);
    }

    void try_all() {
        const int count = choose();
        int first = 0;
        double most = -HUGE_VAL;
        for (int i = 0; i < count; i++)
            if (const double score = try_shared(fits[i]); score > most + 1e-6) most = score, first = i;
        if (has_blanks) try_patterns(fits[first]);
        const auto try_by = [&](const Block *only) {
            try_separate(fits[0], only);
            if (first) try_separate(fits[first], only);
        };
        const double all = configurations_of(family.parents);
        if (all > 1) try_by(nullptr);
        for (const Block *parent : family.parents)
            if (parent->counts.size() > 1 && parent->counts.size() < all) try_by(parent);
    }

    /* Leave out the rows in which a member is wild. False if there are none, or too few others. */
    bool trim() {
        const double *weights = family.moments->weights;
        auto &trimmed = fitted.trimmed;
        for (int j = -1; j < (int)family.parents.size(); j++)
            for (int row : (j < 0 ? family.child : family.parents[j])->variable->wild)
                if (weights[row] > 0) trimmed.push_back(row);
        if (trimmed.empty()) return false;
        std::sort(trimmed.begin(), trimmed.end());
        trimmed.erase(std::unique(trimmed.begin(), trimmed.end()), trimmed.end());
        tame_weights.assign(weights, weights + sample.records), fitted.weights = tame_weights.data();
        for (int row : trimmed) fitted.rows -= weights[row], tame_weights[row] = 0;
        family.room = room_in(fitted.rows);
        return fitted.rows > family.moments->rows / 2 + NEARLY &&
               fewest_columns(family.parents) <= family.room;
    }

    void mark_blanks() {
        has_blanks = false;
        for (const Block *parent : family.parents) has_blanks |= parent->blank != 0;
        if (!has_blanks) return;
        blanks.assign(sample.records, 0);
        for (const Block *parent : family.parents)
            if (const int column = parent->variable->blank_column; column >= 0)
                for (ptrdiff_t row = 0; row < sample.records; row++)
                    blanks[row] = std::max(blanks[row], parent->columns[column][row]);
    }

    /* With too many parents, the lines are shrunk, and the child keeps all its variance. So they gain
     * nothing. */
    void fit_crowded(int slopes) {
        const std::vector<const Block *> parents = std::move(family.parents);
        family.parents.clear(), choose(1);
        const double squares = fits[0].residual;
        family.parents = parents, choose(slopes / fitted.rows);
        fits[0].residual = squares, begin_trial(fits[0]);
        best = trial, best.pooled = fits[0];
        best.score = family.normal_fit(0, squares, fitted.rows) + family.numbers->log_jacobian[0] -
                     sample.price * best.parameters;
    }

    static int room_in(double rows) {
        return (int)std::min(rows < 4 - NEARLY ? 0 : rows / ROWS_A_COLUMN + NEARLY, 1e9);
    }

    void begin(Moments &moments, int child, const int *parents, int size) {
        family.sample = &sample, family.moments = &moments, family.numbers = &sample.children[child].numbers;
        family.child = &moments.of(child), family.room = room_in(moments.rows), family.parents.clear();
        for (int j = 0; j < size; j++) family.parents.push_back(&moments.of(parents[j]));
    }

  public:
    RegressionFit best;
    bool keeps_coefficients = false;  // of separate fits

    explicit Regression(const Sample &sample) : sample(sample) {}
    double cycles() const { return own_cycles + quick.cycles() + exact.cycles(); }

    const RegressionFit &fit(Moments &moments, int child, const int *parents, int size) {
        begin(moments, child, parents, size);
        fitted.weights = moments.weights, fitted.rows = moments.rows, fitted.trimmed.clear();
        best.score = shaped.score = -HUGE_VAL, split_by.clear(), has_patterns = false;
        if (sample.is_linear) return fit_linear();
        if (const int slopes = fewest_columns(family.parents); slopes > family.room)
            return fit_crowded(slopes), best;
        mark_blanks(), try_all();
        if (trim()) try_all();
        if (shaped.score > best.score - 4 * sample.price) {
            const double size = shaped.noise.is_mirrored ? -shaped_size : shaped_size;
            const Shape &shape = sample.shapes[shaped.noise.shape];
            shaped.score =
                shaped_rest + shape_fit(shape, shaped_z.data(), size, shaped_weighting, shaped_records);
            own_cycles += (shape.skew != 0 || shape.tail != 1 ? 7 : 2) * shaped_records;
            if (shaped.score > best.score) std::swap(best, shaped);
        }
        return best;
    }

    /* The menu cut down to plain lines and normal noise, with a fit for each configuration. */
    const RegressionFit &fit_linear() {
        const std::vector<const Block *> parents = family.parents;
        auto &own = family.parents;
        own.erase(std::remove_if(own.begin(), own.end(), [](const Block *block) { return block->codes; }),
                  own.end());
        best.parameters = linear_configurations(parents, HUGE_VAL) * (fewest_columns(own) + 2);
        if (!own.empty() && fitted.rows < fewest_columns(own) + 3 - NEARLY) return best;
        const LeastSquares &fit = fits[choose() - 1];  // only a season has a choice of terms
        if (own.size() == parents.size()) {
            begin_trial(fit);
            return offer(fit, family.normal_fit(0, fit.residual, fitted.rows), 0, 0, nullptr, 0, nullptr,
                         nullptr, 0),
                   best;
        }
        const bool has_one_label = own.size() + 1 == parents.size();
        own = parents, try_separate(fit);
        if (has_one_label && has_series() && fewest_columns(own) <= family.room)
            has_blanks = false, try_shared(fits[choose() - 1]);
        return best;
    }

    /* Under the linear model too, series may differ in their levels alone. */
    bool has_series() const {
        return std::any_of(family.parents.begin(), family.parents.end(),
                           [](const Block *own) { return own->variable->is_series; });
    }

    /* No regression on these parents, or on more, scores above this. A density is at most that of normal
     * noise at the floor: a shape's peak is lower, and a scale's floor is in proportion to its mean slope. */
    double ceiling(Moments &moments, int child, const int *parents, int size) {
        begin(moments, child, parents, size);
        int slopes = fewest_columns(family.parents);
        double squares = 0, parameters = slopes + 2;
        if (sample.is_linear) {
            for (const Block *parent : family.parents) slopes -= parent->codes ? parent->width : 0;
            if (slopes && moments.rows < slopes + 3 - NEARLY) return -HUGE_VAL;
            parameters = std::min(linear_configurations(family.parents, HUGE_VAL) * (slopes + 2),
                                  has_series() ? parameters : HUGE_VAL);
        } else if (slopes > family.room) {
            fitted.weights = moments.weights, fitted.rows = moments.rows, fitted.trimmed.clear();
            family.parents.clear(), choose(1), squares = fits[0].residual;
        }
        return family.normal_fit(0, squares, moments.rows) + family.numbers->log_jacobian[0] -
               sample.price * parameters;
    }
};

}  // namespace flexible
#endif
