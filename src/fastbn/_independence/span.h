/* The functions of the given variables that are taken out of both ends of a test: an orthonormal basis, by
 * Gram-Schmidt on the rows. Sums of products would square the condition number, and lose near copies. */
#ifndef FASTBN_INDEPENDENCE_SPAN_H
#define FASTBN_INDEPENDENCE_SPAN_H

#include "fastbn/_independence/variable.h"
#include "fastbn/_runtime/platform.h"
#include "fastbn/_scores/flexible/loops.h"

namespace independence {

using Floats = flexible::Aligned<double>;

enum { MOST_COLUMNS = 400, MOST_WITH_CURVES = 150, ROWS_A_COLUMN = 5 };
enum { FEWEST_IN_CROWD = MOST_WITH_CURVES / 2 };  // states, which would leave no room for their products
constexpr double ROUNDING = 1e-22;  // what it may leave of a sum of squares

static inline void multiply_loop(const double *a, const double *b, ptrdiff_t rows, double *out) {
    for (ptrdiff_t i = 0; i < rows; i += flexible::LANES)
        flexible::lanes(out + i) = flexible::lanes(a + i) * flexible::lanes(b + i);
}
FBN_WIDE(multiply)

static inline bool is_crowd(const Variable &v) { return v.states.size() >= FEWEST_IN_CROWD; }

class Span {
  public:
    Floats weights;  // 0 in the rows that are left out
    double rows = 0;

    int size() const { return (int)basis.size() + crowd_states; }

    /* Over the rows that show every one of `given`, and `x` and `y`. False if they are too few for the lines. */
    bool build(const Columns &table, const int *given, int count, int x, int y, const int32_t *flag) {
        padded = table.padded, stop = flag;
        weights.assign(table.weights, table.weights + padded);
        weighted.resize(padded);
        for (int i = 0; i < count + 2; i++)
            if (const uint8_t *is_blank = table.variables[i < count ? given[i] : i == count ? x : y].is_blank)
                for (ptrdiff_t row = 0; row < table.records; row++) weights[row] *= !is_blank[row];
        rows = 0;
        for (const double weight : weights) rows += weight;

        find_crowd(table, given, count);
        double lines = 1, scales = 0, bends = 0, products = 0, fine_bends = 0;
        for (int i = 0; i < count; i++) {
            const Variable &v = table.variables[given[i]];
            products += (lines - 1) * leads(v), lines += leads(v);
            if (v.columns)
                scales += v.first_bend - leads(v), bends += v.first_fine_bend - v.first_bend,
                    fine_bends += v.width - v.first_fine_bend;
        }
        basis.clear();
        if (lines > MOST_COLUMNS || !rows) return false;
        double room = table.is_linear ? 0 : fmin((rows - size()) / ROWS_A_COLUMN, MOST_WITH_CURVES) - lines;
        const auto affords = [&room](double columns) { return columns <= room && (room -= columns, true); };
        const bool has_scales = affords(scales), has_bends = has_scales && affords(bends);
        const bool has_fine_bends = has_bends && affords(fine_bends), has_products = affords(products);

        std::fill_n(next(), padded, 1.0), accept();
        for (int i = 0; i < count; i++) {
            const Variable &v = table.variables[given[i]];
            const int width = has_fine_bends ? v.width : has_bends ? v.first_fine_bend : has_scales ? v.first_bend : leads(v);
            for (int j = 0; j < (v.columns ? width : leads(v)); j++) write(table, v, j, next()), accept();
        }
        for (int i = 0; i < count && has_products; i++)
            for (int j = 0; j < i; j++) add_products(table, table.variables[given[i]], table.variables[given[j]]);
        return rows > size() + 2 && !fbn_stopped(stop);
    }

    /* A number's column, or the indicator of a label's state. */
    static void write(const Columns &table, const Variable &v, int which, double *out) {
        if (v.columns) return (void)std::copy_n(v.columns + which * table.padded, table.padded, out);
        for (ptrdiff_t row = 0; row < table.records; row++) out[row] = v.codes[row] == v.states[which];
        std::fill(out + table.records, out + table.padded, 0.0);
    }

    double dot(const double *a, const double *b) {
        double sum;
        multiply(a, weights.data(), padded, weighted.data());
        flexible::dots(weighted.data(), &b, 1, padded, &sum);
        return sum;
    }

    /* Leave the residuals in `column`, and return their sum of squares: 0 if they are only rounding. */
    double take_out(double *column) {
        double before = 0, left = 0;
        for (int pass = 0; pass < 2 && left <= 1e-4 * before; pass++) {  // twice is enough
            const int count = (int)basis.size();
            const double between = crowd ? take_out_crowd(column) : 0;
            multiply(column, weights.data(), padded, weighted.data());
            basis.push_back(column), factors.resize(count + 1);
            flexible::dots(weighted.data(), basis.data(), count + 1, padded, factors.data());
            left = factors[count], before = pass ? before : left + between;
            for (int j = 0; j < count; j++) left -= factors[j] * factors[j], factors[j] = -factors[j];
            factors[count] = 1;
            flexible::combine(0, basis.data(), factors.data(), count + 1, padded, column);
            basis.pop_back();
        }
        return left > ROUNDING * before ? left : 0;
    }

  private:
    std::vector<Floats> store;
    std::vector<const double *> basis;
    std::vector<double> factors;
    Floats weighted, other;
    ptrdiff_t padded = 0;
    const int32_t *stop = nullptr;

    const Variable *crowd = nullptr;  // the given label with the most states, if many: it has no columns
    int crowd_states = 0;
    ptrdiff_t records = 0;
    std::vector<double> crowd_rows, means;

    int leads(const Variable &v) const { return v.columns ? std::max(v.waves, 1) : &v == crowd ? 0 : (int)v.states.size(); }

    void find_crowd(const Columns &table, const int *given, int count) {
        crowd = nullptr, crowd_states = 0, records = table.records;
        for (int i = 0; i < count; i++)
            if (const Variable &v = table.variables[given[i]];
                is_crowd(v) && (!crowd || v.states.size() > crowd->states.size()))
                crowd = &v;
        if (!crowd) return;
        crowd_rows.assign(*std::max_element(crowd->codes, crowd->codes + records) + 1, 0);
        for (ptrdiff_t row = 0; row < records; row++) crowd_rows[crowd->codes[row]] += weights[row];
        for (const double own : crowd_rows) crowd_states += own > 0;
    }

    /* Subtract each state's mean, and return the sum of squares that went with them. */
    double take_out_crowd(double *column) {
        double squares = 0;
        means.assign(crowd_rows.size(), 0);
        for (ptrdiff_t row = 0; row < records; row++) means[crowd->codes[row]] += weights[row] * column[row];
        for (size_t state = 0; state < means.size(); state++)
            if (const double own = crowd_rows[state]) means[state] /= own, squares += own * means[state] * means[state];
        for (ptrdiff_t row = 0; row < records; row++) column[row] -= means[crowd->codes[row]];
        return squares;
    }

    double *next() {
        if (store.size() == basis.size()) store.emplace_back(padded);
        return store[basis.size()].data();
    }

    void accept() {
        double *column = next();
        if (const double squares = fbn_stopped(stop) ? 0 : take_out(column)) {
            const double factor = 1 / sqrt(squares);
            flexible::combine(0, &column, &factor, 1, padded, column);
            basis.push_back(column);
        }
    }

    /* A number enters by its last scale, on which it is about normal. */
    void add_products(const Columns &table, const Variable &a, const Variable &b) {
        other.resize(padded);
        for (int i = 0; i < leads(a); i++) {
            write(table, a, a.is_plain() ? (int)a.stretches.size() - 1 : i, other.data());
            for (int j = 0; j < leads(b); j++) {
                write(table, b, b.is_plain() ? (int)b.stretches.size() - 1 : j, next());
                multiply(other.data(), next(), padded, next()), accept();
            }
        }
    }
};

}  // namespace independence
#endif
