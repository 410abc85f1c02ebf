/* The tests in which some variable is a number: Fisher's z, and the covariances of residuals.
 *
 * The second is the generalised covariance measure of Shah and Peters, "The hardness of conditional independence
 * testing and the generalised covariance measure" (2020), on a few functions of each end's residuals. It is
 * right if either end's regression is, and its variance does not assume an even spread. */
#ifndef FASTBN_INDEPENDENCE_RESIDUALS_H
#define FASTBN_INDEPENDENCE_RESIDUALS_H

#include "fastbn/_independence/outcome.h"
#include "fastbn/_independence/span.h"

namespace independence {

enum { POWERS = 3, MOST_STATES = 24, MOST_STATES_OF_TWO = 8, LOGISTIC_STEPS = 12, SOFT_STEPS = 20 };
constexpr double LINE_SHARE = 0.75;  // of the level, for a dependence that rises or falls; the rest is for curves
constexpr double SOUND_PIVOT = 1e-5;  // below it, correlations have lost too many digits

static inline Outcome fisher_z(double correlation, double rows, int given, double nats) {
    const double df = rows - given - 3, r = std::clamp(correlation, -1 + 1e-16, 1 - 1e-16);
    if (df <= 0) return {FISHER_Z, 0, 0, 1, rows};
    const double z = atanh(r) * sqrt(df);
    return {FISHER_Z, z, df, z * z > 2 * nats ? 0 : chi_square_tail(z * z, 1), rows, z * z - 1};
}

/* The weighted sum of the square roots of the sizes. */
static inline double root_sum_loop(const double *x, const double *weights, ptrdiff_t rows) {
    flexible::Lanes sum = {};
    for (ptrdiff_t row = 0; row < rows; row += flexible::LANES) {
        double roots[flexible::LANES];
        for (int i = 0; i < flexible::LANES; i++) roots[i] = sqrtf((float)fmin(fabs(x[row + i]), 1e30));
        sum += flexible::lanes(weights + row) * flexible::lanes(roots);
    }
    return flexible::total(sum);
}
FBN_WIDE(root_sum)

/* Nearly x / spread up to 1, and never beyond 2. */
static inline void soften_loop(const double *x, double spread, ptrdiff_t rows, double *out) {
    for (ptrdiff_t row = 0; row < rows; row++) out[row] = x[row] / sqrt(spread * spread + x[row] * x[row] / 4);
}
FBN_WIDE(soften)

static inline void less_chances_loop(const double *is_so, const double *odds, ptrdiff_t rows, double *out) {
    for (ptrdiff_t row = 0; row < rows; row++)
        out[row] = is_so[row] - 1 / (1 + flexible::lane_exp(-std::clamp(odds[row], -30.0, 30.0)));
}
FBN_WIDE(less_chances)

/* What is left of one end of a test: `lines` features, and then those for curves, which are made on demand. */
class End {
  public:
    std::vector<Floats> features;
    std::vector<double> squares;
    int lines = 0, curves = 0;

    /* For Fisher's z. */
    void fit_line(const Columns &table, Span &span, const Variable &v) {
        begin(table, 1, 0);
        Span::write(table, v, 0, features[0].data());
        squares[0] = span.take_out(features[0].data());
    }

    /* A number takes the scale on which its residuals are likeliest. They are softened, so that no row decides. */
    void fit_number(const Columns &table, Span &span, const Variable &v) {
        begin(table, 1, POWERS - 1);
        double least = INFINITY, spread = 0;
        for (int scale = 0; scale < (int)v.stretches.size(); scale++) {
            Span::write(table, v, scale, trial.data());
            const double left = span.take_out(trial.data());
            if (!left) return (void)(curves = 0);
            double own = spread_of(table, span);
            if (left > HEAVY_TAILS * own * own * span.rows) own = refit_softly(table, span, own);
            if (own / v.stretches[scale] < least * (1 - 1e-5))
                least = own / v.stretches[scale], spread = own, trial.swap(kept);
        }
        soften(kept.data(), spread, table.padded, features[0].data());
        kept = features[0];
        squares[0] = span.take_out(features[0].data());
    }

    void fit_label(const Columns &table, Span &span, const Variable &v, int most, bool is_logistic) {
        begin(table, std::min(v.columns ? v.waves : v.common_states, most), 0);
        for (int state = 0; state < lines; state++) {
            double *feature = features[state].data();
            Span::write(table, v, state, feature);
            kept = features[state];
            squares[state] = span.take_out(feature);
            if (is_logistic && squares[state]) {
                less_logistic(table, span, feature);
                squares[state] = span.take_out(feature);
            }
        }
    }

    void add_curves(const Columns &table, Span &span) {
        if (has_curves) return;
        for (int power = 1; power <= curves; power++)
            multiply(kept.data(), (power == 1 ? kept : features[power - 1]).data(), table.padded,
                     features[power].data());
        for (int power = 1; power <= curves; power++) squares[power] = span.take_out(features[power].data());
        has_curves = true;
    }

  private:
    static constexpr double NORMAL_ROOTS = 0.676;  // the squared mean of the root of a standard normal's size
    static constexpr double HEAVY_TAILS = 2;       // a variance of this many squared spreads
    Floats kept, trial, odds, before;
    bool has_curves = false;

    /* Of the residuals in `trial`: their standard deviation if they are normal, and hardly moved by a few. */
    double spread_of(const Columns &table, const Span &span) const {
        const double root = root_sum(trial.data(), span.weights.data(), table.padded) / span.rows;
        return fmax(root * root / NORMAL_ROOTS, 1e-30);
    }

    /* Least squares spreads a wild cell over every row's fit. Huber's (1981) steps on softened residuals take it
     * back out of `trial`, until a step is within the noise. Returns the new spread. */
    double refit_softly(const Columns &table, Span &span, double spread) {
        before.resize(table.padded);
        for (int step = 0; step < SOFT_STEPS; step++) {
            soften(trial.data(), spread, table.padded, before.data());
            odds = before;
            const double whole = span.dot(odds.data(), odds.data()), left = span.take_out(odds.data());
            for (ptrdiff_t row = 0; row < table.padded; row++) trial[row] -= 1.5 * spread * (before[row] - odds[row]);
            spread = spread_of(table, span);
            if (whole - left < span.size() * left / span.rows) break;
        }
        return spread;
    }

    void begin(const Columns &table, int new_lines, int new_curves) {
        lines = new_lines, curves = new_curves, has_curves = false;
        while ((int)features.size() < lines + curves) features.emplace_back(table.padded);
        squares.assign(lines + curves, 0), kept.resize(table.padded), trial.resize(table.padded);
    }

    /* The indicator in `kept`, less its chances. The steps are those of Bohning and Lindsay (1988), which need no
     * new basis, with Nesterov's momentum. They are few, so a state that can be told exactly stays finite. */
    void less_logistic(const Columns &table, Span &span, double *out) {
        const ptrdiff_t padded = table.padded;
        const double share = span.dot(kept.data(), kept.data()) / span.rows;
        odds.assign(padded, log(share / (1 - share))), before = odds;
        for (int step = 0; step < LOGISTIC_STEPS; step++) {
            less_chances(kept.data(), odds.data(), padded, out);
            std::copy_n(out, padded, trial.data());
            span.take_out(trial.data());
            for (ptrdiff_t row = 0; row < padded; row++) {
                const double moved = odds[row] + 4 * (out[row] - trial[row]);
                odds[row] = moved + step / (step + 3.0) * (moved - before[row]), before[row] = moved;
            }
        }
        less_chances(kept.data(), odds.data(), padded, out);
    }
};

class Residuals {
  public:
    const Columns *table = nullptr;

    /* The tests that follow share these. */
    void begin(int new_x, const int *new_given, int new_size, const int32_t *new_flag) {
        x = new_x, given = new_given, size = new_size, flag = new_flag;
        is_spanned = false, fitted_as = -1;
        is_factored = table->correlations && factor();
    }

    Outcome test(int y, double nats) {
        const Variable &a = table->variables[x], &b = table->variables[y];
        if (is_factored && b.place >= 0) {
            const double *own = &triangle[size * (size + 2)], *other = own + size + 2;
            if (const double left = eliminate(y, size + 1, size); left > SOUND_PIVOT) {
                double covariance = correlation(x, y);
                for (int j = 0; j < size; j++) covariance -= own[j] * other[j];
                return fisher_z(covariance / (own[size] * sqrt(left)), table->rows, size, nats);
            }
        }
        const bool is_fisher = table->is_linear && a.is_plain() && b.is_plain();
        if (!is_spanned || b.is_blank) has_rows = span.build(*table, given, size, x, y, flag), fitted_as = -1;
        is_spanned = !b.is_blank;
        Outcome found{is_fisher ? FISHER_Z : RESIDUALS, 0, 0, 1, span.rows};
        if (!has_rows) return fbn_stopped(flag) ? Outcome() : found;
        if (a.columns && is_crowd(b)) return fit(second, a, b), among_states(y, y);
        if (b.columns && is_crowd(a)) return fit(second, b, a), among_states(x, y);
        if (fitted_as != !b.columns) fit(first, a, b), fitted_as = !b.columns;
        fit(second, b, a);
        if (!is_fisher) return covariances(nats);
        if (!first.squares[0] || !second.squares[0]) return found;
        const double covariance = span.dot(first.features[0].data(), second.features[0].data());
        return fisher_z(covariance / sqrt(first.squares[0] * second.squares[0]), span.rows, span.size() - 1, nats);
    }

  private:
    int x = 0, size = 0, fitted_as = -1;  // whether `first` was fitted to meet a label
    const int *given = nullptr;
    const int32_t *flag = nullptr;
    bool is_factored = false, is_spanned = false, has_rows = false;
    std::vector<double> triangle, sums, floors, variances;
    std::vector<int> wider;
    Span span, levelled;
    End first, second;
    std::vector<Floats> store;
    std::vector<const double *> products;

    double correlation(int u, int v) const {
        return table->correlations[table->variables[u].place * table->correlated + table->variables[v].place];
    }

    /* Fill a row of the Cholesky factor, and return the variance that the first `count` given leave of `v`. */
    double eliminate(int v, int row, int count) {
        double *own = &triangle[row * (size + 2)], left = 1;
        for (int j = 0; j < count; j++) {
            const double *above = &triangle[j * (size + 2)];
            double sum = correlation(given[j], v);
            for (int k = 0; k < j; k++) sum -= own[k] * above[k];
            own[j] = sum / above[j], left -= own[j] * own[j];
        }
        return left;
    }

    bool factor() {
        triangle.resize((size + 2) * (size + 2));
        for (int i = 0; i <= size; i++) {
            const int v = i < size ? given[i] : x;
            const double left = table->variables[v].place < 0 ? 0 : eliminate(v, i, i);
            if (left <= SOUND_PIVOT) return false;
            triangle[i * (size + 3)] = sqrt(left);
        }
        return true;
    }

    void fit(End &end, const Variable &v, const Variable &other) {
        if (v.is_plain())
            return table->is_linear ? end.fit_line(*table, span, v) : end.fit_number(*table, span, v);
        const bool has_number = std::any_of(given, given + size, [&](int u) { return table->variables[u].columns; });
        end.fit_label(*table, span, v, other.columns ? MOST_STATES : MOST_STATES_OF_TWO, has_number && !v.waves);
    }

    /* What a level for each of the label's states explains of the residuals in `second`: an analysis of covariance.
     * The log of the share that is left is referred to the chi-square with its mean and variance. */
    Outcome among_states(int label, int y) {
        Outcome found{RESIDUALS, 0, 0, 1, span.rows};
        wider.assign(given, given + size), wider.push_back(label);
        if (!second.squares[0] || !levelled.build(*table, wider.data(), size + 1, x, y, flag))
            return fbn_stopped(flag) ? Outcome() : found;
        const double before = span.rows - span.size() - 1, after = span.rows - levelled.size() - 1;
        if (after >= before) return found;
        const double share = levelled.take_out(second.features[0].data()) / second.squares[0];
        const double mean = log(before / after), factor = mean / (1 / after - 1 / before);
        found.statistic = -factor * log(std::clamp(share, ROUNDING, 1.0)), found.df = factor * mean;
        found.strength = found.statistic - found.df;
        return found.p_value = chi_square_tail(found.statistic, found.df), found;
    }

    /* Lines against lines, and then lines against curves, which is independent of it. They share the level. */
    Outcome covariances(double nats) {
        products.clear(), floors.clear();
        add_products(0, first.lines, 0, second.lines);
        const int lines = (int)products.size();
        Outcome line = chi_square(0), found = line;
        const auto hazard = [](const Outcome &part) { return -log1p(-part.p_value); };
        if (!line.df || !(first.curves || second.curves)) return line;
        double least = hazard(line) / LINE_SHARE;
        if (least < exp(-nats)) return line.p_value = 0, line;
        first.add_curves(*table, span), second.add_curves(*table, span);
        add_products(first.lines, first.lines + first.curves, 0, second.lines);
        add_products(0, first.lines, second.lines, second.lines + second.curves);
        const Outcome curve = chi_square(lines);
        if (!curve.df) return line;
        if (hazard(curve) / (1 - LINE_SHARE) < least || curve.strength > line.strength + 1000)
            least = hazard(curve) / (1 - LINE_SHARE), found = curve;
        return found.p_value = -expm1(-least), found;
    }

    void add_products(int a_first, int a_end, int b_first, int b_end) {
        for (int i = a_first; i < a_end; i++)
            for (int j = b_first; j < b_end; j++) {
                if (!first.squares[i] || !second.squares[j]) continue;
                if (store.size() == products.size()) store.emplace_back(table->padded);
                double *product = store[products.size()].data();
                multiply(first.features[i].data(), second.features[j].data(), table->padded, product);
                products.push_back(product);
                floors.push_back(first.curves && second.curves ? 0 : first.squares[i] * second.squares[j] / span.rows);
            }
    }

    /* What the products from `start` on add to those before. With a label, no variance is taken to be less
     * than it would be under an even spread: two rare states that never meet would seem to have almost none. */
    Outcome chi_square(int start) {
        const int count = (int)products.size();
        sums.resize(count), variances.resize(count * count);
        flexible::dots(span.weights.data(), products.data(), count, table->padded, sums.data());
        flexible::products(products.data(), count, products.data(), count, span.weights.data(), table->padded,
                           variances.data(), count);
        Outcome found{RESIDUALS, 0, 0, 1, span.rows};
        for (int i = 0; i < count; i++) {
            double *own = &variances[i * count], whole = fmax(own[i], floors[i]), left = whole;
            for (int j = 0; j < i; j++) {
                const double *above = &variances[j * count];
                for (int k = 0; k < j; k++) own[j] -= own[k] * above[k];
                own[j] /= above[j], left -= own[j] * own[j], sums[i] -= own[j] * sums[j];
            }
            const bool is_new = left > 1e-8 * whole;
            own[i] = is_new ? sqrt(left) : INFINITY, sums[i] /= own[i];
            if (is_new && i >= start) found.statistic += sums[i] * sums[i], found.df++;
        }
        found.statistic *= 1 - span.size() / span.rows;  // residuals are smaller than the noise
        found.strength = found.statistic - found.df;
        if (found.df) found.p_value = chi_square_tail(found.statistic, found.df);
        return found;
    }
};

}  // namespace independence
#endif
