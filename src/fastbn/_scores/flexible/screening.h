/* Estimates of what a family gains by one parent more or fewer, for the search. No proof rests on them. */
#ifndef FASTBN_FLEXIBLE_SCREENING_H
#define FASTBN_FLEXIBLE_SCREENING_H

#include "fastbn/_scores/flexible/sweeper.h"

namespace flexible {

/* Row i of `out` is the sum over j of factors[i * stride + j * step] times row j of `rows`. */
static inline void multiply_loop(const double *factors, ptrdiff_t stride, ptrdiff_t step, int count,
                                 const double *rows, int inner, int width, double *__restrict out) {
    for (int k = 0; k < width; k += LANES)
        for (int i = 0; i < count; i++) {
            Lanes sum = {};
            for (int j = 0; j < inner; j++)
                sum += lanes(rows + j * width + k) * factors[i * stride + j * step];
            lanes(out + i * width + k) = sum;
        }
}
FBN_WIDE(multiply)

/* An estimate is NaN where doubles are too rough for one. Wild cells count as 0, or they could hide any edge.
 */
class Screening {
    Moments *moments;
    const std::vector<Member> *members;
    Sweeper<double> base, few;
    Aligned<double> across, solved, explained;
    std::vector<double> by_slot;
    int size;  // of the members

    /* Fill the first rows of `few` with what the members leave of the candidate's columns. */
    void take_out_members(const Block &candidate, int borders) {
        const int width = candidate.width, stride = padded(width);
        room(across, size * stride), room(solved, (size + 1) * stride), room(explained, width * stride);
        const double *sums = nullptr;
        for (int i = 0; i < size; i++) {
            const Member &member = (*members)[i];
            if (!i || member.block != (*members)[i - 1].block)
                sums = moments->between(*member.block, candidate, true);
            for (int k = 0; k < stride; k += LANES)
                lanes(&across[i * stride + k]) =
                    lanes(sums + member.column * width + k) * (double)base.columns[i].is_in;
        }
        multiply(base.cells.data(), base.stride, 1, base.size, across.data(), size, stride, solved.data());
        multiply(across.data(), 1, stride, width, solved.data(), size, stride, explained.data());
        sums = moments->between(candidate, candidate, true);
        few.reset(width + borders);
        for (int i = 0; i < width; i++) {
            few.at(i, i) = sums[i * width + i];
            few.describe(i, candidate, i, sums[i * width + i], moments->rows);
            for (int j = 0; j < width; j++) few.at(i, j) = sums[i * width + j] + explained[i * stride + j];
        }
        cycles += 300 + 20 * size + (size + width) * size * stride / 8.0;
    }

    /* The most that `gain(columns)` is for any term of the candidate, swept into `few`. */
    template <class Gain> double best_term(const Block &candidate, Gain gain) {
        double most = -HUGE_VAL;
        if (candidate.codes) {
            for (int j = 0; j < candidate.width; j++) few.enter(j);
            cycles += candidate.width * (60 + few.size * few.size / 5.0);
            return gain(candidate.width);
        }
        for (unsigned option : candidate.variable->options)
            if (option) {
                few.set(0, candidate.width, option |= candidate.blank);
                most = std::max(most, gain(fbn_popcount(option))), cycles += 200;
            }
        return few.is_rough ? NAN : most;
    }

  public:
    double cycles = 0;

    /* Around a fit on these members; for a regression, with its child and target. False if that is too rough
     * or too large. */
    bool begin(Moments &own, const std::vector<Member> &fitted, const Block *child, int target) {
        if (std::any_of(fitted.begin(), fitted.end(), [](Member own) { return own.block->is_crowd(); }))
            return false;
        moments = &own, members = &fitted, size = fitted.size();
        base.reset(size + (child != nullptr));
        for (int i = 0; i < base.size; i++) {
            const Member a = i < size ? fitted[i] : Member{child, target, 0};
            for (int j = 0; j <= i; j++) {
                const Member &b = j < size ? fitted[j] : a;
                base.at(i, j) = base.at(j, i) =
                    own.between(*a.block, *b.block, true)[a.column * b.block->width + b.column];
            }
            base.describe(i, *a.block, a.column, base.get(i, i), own.rows);
        }
        for (int j = 0; j < size; j++) base.enter(j);
        cycles += 200 + size * size * (10 + size / 5.0);
        return (!child || base.has_rest(size)) && !base.is_rough;
    }

    /* Under normal noise, with the other terms as they are. */
    double regression_gain(const Block &candidate, const Block &child, int target, double price) {
        const int width = candidate.width, stride = padded(width);
        if (!width) return 0;
        take_out_members(candidate, 1);
        const double *sums = moments->between(child, candidate, true) + target * width,
                     residual = base.get(size, size);
        for (int j = 0; j < width; j++)
            few.at(j, width) = few.at(width, j) = sums[j] - solved[size * stride + j];
        few.at(width, width) = residual, few.columns[width] = base.columns[size];
        return best_term(candidate, [&](int columns) {
            return moments->rows / 2 * log(residual / std::max(few.residual(width), 1e-30 * residual)) -
                   price * columns;
        });
    }

    double regression_gain_without(const Block &parent, double price) {
        std::vector<int> places;
        for (int j = 0; j < size; j++)
            if ((*members)[j].block->variable == parent.variable && base.columns[j].is_in)
                places.push_back(j);
        const int width = places.size();
        places.push_back(size), few.reset(width + 1);
        for (int i = 0; i <= width; i++)
            for (int j = 0; j <= width; j++) few.at(i, j) = base.get(places[i], places[j]);
        for (int j = 0; j < width; j++) few.sweep(j);
        cycles += 150 * (width + 1);
        return price * width - moments->rows / 2 * log(few.get(width, width) / base.get(size, size));
    }

    /* Rao's score test, as if every row's variance were the same `share` of the classes' own. */
    double logistic_gain(const Block &candidate, const Classes &classes, const double *errors,
                         ptrdiff_t records, double share, double price) {
        const int width = candidate.width;
        if (!width || candidate.is_crowd()) return width ? NAN : 0;
        take_out_members(candidate, classes.count);
        for (int c = 1; c < classes.count; c++, errors += records) {
            double *gradient = &few.at(width + c, 0);
            if (candidate.codes) {
                by_slot.assign(width + 2, 0);
                for (ptrdiff_t row = 0; row < records; row++)
                    by_slot[candidate.slots[candidate.codes[row]]] += errors[row];
                candidate.fold(by_slot.data(), 1, gradient, 1);
            } else {
                dots(errors, candidate.columns, width, records, gradient);
                for (int row : candidate.variable->wild)
                    for (int j = 0; j < width; j++) gradient[j] -= errors[row] * candidate.columns[j][row];
            }
            for (int j = 0; j < width; j++)
                few.at(j, width + c) = gradient[j], few.at(j, width) = few.at(width, j) -= gradient[j];
            cycles += records * (candidate.codes ? 3 : width / 5.0);
        }
        return best_term(candidate, [&](int columns) {
            double statistic = 0;
            for (int c = 0; c < classes.count; c++)
                statistic -= few.get(width + c, width + c) / classes.shares[c];
            return statistic / (2 * share) - price * columns * (classes.count - 1);
        });
    }
};

}  // namespace flexible
#endif
