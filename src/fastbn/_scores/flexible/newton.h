/* Multinomial logistic regression by Newton's method, under a weak ridge that keeps it finite. */
#ifndef FASTBN_FLEXIBLE_NEWTON_H
#define FASTBN_FLEXIBLE_NEWTON_H

#include "fastbn/_runtime/platform.h"
#include "fastbn/_scores/flexible/loops.h"

namespace flexible {

constexpr double RIDGE = 0.01;  // a normal prior with a standard deviation of 10, on standard columns

struct Design {
    std::vector<const double *> columns;  // the first is constant
    const double *weights, *classes;
    ptrdiff_t records;
    int odds;  // classes, less the first
};

/* From the log odds in `chances`, a run of `records` for each class but the first, to chances. `errors` get
 * the weighted differences from what was seen. Returns the log-likelihood. */
static inline double softmax_loop(const Design &design, double *__restrict chances,
                                  double *__restrict errors) {
    double tops[CHUNK], sums[CHUNK], seen[CHUNK];
    Lanes fit = {};
    for (ptrdiff_t first = 0; first < design.records; first += CHUNK) {
        const int count = (int)std::min<ptrdiff_t>(CHUNK, design.records - first), odds = design.odds;
        const double *__restrict classes = design.classes + first, *__restrict weights =
                                                                       design.weights + first;
        std::fill_n(tops, count, 0), std::fill_n(seen, count, 0);
        for (int c = 0; c < odds; c++) {
            const double *own = chances + c * design.records + first, number = c + 1;
            for (int i = 0; i < count; i++) {
                const double x = own[i], top = tops[i], before = seen[i];
                tops[i] = x > top ? x : top, seen[i] = classes[i] == number ? x : before;
            }
        }
        // The floor keeps a chance, and a product of two, clear of subnormal numbers, which are slow.
        for (int i = 0; i < count; i++) sums[i] = -tops[i] < -200 ? -200 : -tops[i];
        for (int i = 0; i < count; i++) sums[i] = lane_exp(sums[i]);
        for (int c = 0; c < odds; c++) {
            double *own = chances + c * design.records + first;
            for (int i = 0; i < count; i++) own[i] = own[i] - tops[i] < -200 ? -200 : own[i] - tops[i];
            for (int i = 0; i < count; i++) sums[i] += own[i] = lane_exp(own[i]);
        }
        for (int i = 0; i < count; i++) seen[i] -= tops[i] + lane_log(sums[i]), sums[i] = 1 / sums[i];
        for (int i = 0; i < count; i += LANES) fit += lanes(weights + i) * lanes(seen + i);
        for (int c = 0; c < odds; c++) {
            double *own = chances + c * design.records + first, *error = errors + c * design.records + first;
            const double number = c + 1;
            for (int i = 0; i < count; i++)
                own[i] *= sums[i], error[i] = weights[i] * ((classes[i] == number) - own[i]);
        }
    }
    return total(fit);
}
FBN_WIDE(softmax)

/* The weights of the Hessian's block for two classes: `same` is 1 if they are one, and else 0. */
static inline void curvatures_loop(const double *weights, const double *a, const double *b, double same,
                                   ptrdiff_t records, double *__restrict out) {
    for (ptrdiff_t row = 0; row < records; row++) out[row] = weights[row] * a[row] * (same - b[row]);
}
FBN_WIDE(curvatures)

/* In place, in the lower triangle. Rows are padded with zeros, and the diagonal gets its reciprocals. */
static inline void cholesky_loop(double *matrix, int size, int stride, double *__restrict row) {
    for (int i = 0; i < size; i++) {
        double *own = matrix + (ptrdiff_t)i * stride;
        std::fill_n(row, stride, 0);
        for (int j = 0; j <= i; j++) {
            const double *other = j < i ? matrix + (ptrdiff_t)j * stride : row;
            Lanes sum = {};
            for (int k = 0; k < j; k += LANES) sum += lanes(row + k) * lanes(other + k);
            const double rest = own[j] - total(sum);
            row[j] = j < i ? rest * other[j] : 1 / sqrt(std::max(rest, RIDGE));
        }
        std::copy_n(row, stride, own);
    }
}
FBN_WIDE(cholesky)

class Newton {
    Aligned<double> chances, curved, factor, row;
    std::vector<double> gradient, step, before;
    int size, stride;

    /* The log-likelihood, with its `gradient`. */
    double evaluate(const Design &design, const std::vector<double> &coefficients) {
        const int width = design.columns.size();
        const ptrdiff_t records = design.records;
        for (int c = 0; c < design.odds; c++)
            combine(coefficients[c * width], design.columns.data() + 1, &coefficients[c * width] + 1,
                    width - 1, records, &chances[c * records]);
        const double fit = softmax(design, chances.data(), errors.data());
        for (int c = 0; c < design.odds; c++)
            dots(&errors[c * records], design.columns.data(), width, records, &gradient[c * width]);
        cycles += 200 + records * (3.5 + design.odds * (2.5 + width / 4.0)) + size * size;
        return fit;
    }

    void factor_hessian(const Design &design) {
        const int width = design.columns.size();
        const ptrdiff_t records = design.records;
        const double *const *columns = design.columns.data();
        for (int c = 0; c < design.odds; c++)
            for (int d = 0; d <= c; d++) {
                double *block = &factor[((size_t)c * stride + d) * width];
                curvatures(design.weights, &chances[c * records], &chances[d * records], c == d, records,
                           curved.data());
                products(columns, width, columns, width, curved.data(), records, block, stride);
                for (int i = 0; i < width; i++) {
                    for (int j = 0; j < i; j++) block[j * stride + i] = block[i * stride + j];
                    block[i * stride + i] += RIDGE * (c == d);
                }
            }
        cholesky(factor.data(), size, stride, row.data());
        cycles +=
            design.odds * (design.odds + 1) / 2.0 * (records + 30) * (0.3 + (width + 2) * (width + 3) / 22.0);
        cycles += size * size * (12 + size / 30.0);
    }

    /* Newton's `step`, and twice what it would gain. */
    double solve(const std::vector<double> &coefficients) {
        double gain = 0;
        for (int i = 0; i < size; i++) {
            double rest = gradient[i] - RIDGE * coefficients[i];
            for (int j = 0; j < i; j++) rest -= factor[(size_t)i * stride + j] * step[j];
            step[i] = rest * factor[(size_t)i * stride + i], gain += step[i] * step[i];
        }
        for (int i = size - 1; i >= 0; i--) {
            const double own = step[i] *= factor[(size_t)i * stride + i];
            for (int j = 0; j < i; j++) step[j] -= factor[(size_t)i * stride + j] * own;
        }
        return gain;
    }

    static double shrinkage(const std::vector<double> &coefficients) {
        double squares = 0;
        for (double coefficient : coefficients) squares += coefficient * coefficient;
        return RIDGE / 2 * squares;
    }

  public:
    Aligned<double> errors;  // of the last fit
    double cycles = 0;

    double log_likelihood(const Design &design, const std::vector<double> &coefficients) {
        size = coefficients.size(), stride = padded(size);
        room(chances, design.odds * design.records), room(errors, design.odds * design.records);
        gradient.resize(size), step.resize(size);
        return evaluate(design, coefficients);
    }

    /* The mean variance of the classes in the last fit, times its rows. */
    double variance(const Design &design) const {
        double sum = 0;
        for (ptrdiff_t i = 0; i < design.records; i++) {
            double first = 1, squares = 0;
            for (int c = 0; c < design.odds; c++) {
                const double chance = chances[c * design.records + i];
                first -= chance, squares += chance * chance;
            }
            sum += design.weights[i] * (1 - squares - first * first);
        }
        return sum;
    }

    /* Move `coefficients`, a run for each class, to the best, and return their log-likelihood without the
     * ridge. */
    double fit(const Design &design, std::vector<double> &coefficients, const int32_t *flag) {
        double fit = log_likelihood(design, coefficients), last_gain = HUGE_VAL;
        room(curved, design.records), room(factor, (size_t)size * stride), room(row, stride);
        for (int round = 0; round < 200 && !fbn_stopped(flag); round++) {
            // The last Hessian serves while it shrinks the gain fast.
            double gain = round ? solve(coefficients) : HUGE_VAL;
            if (!(gain < 1 && gain < last_gain / 200) && gain > 1e-9)
                factor_hessian(design), gain = solve(coefficients);
            if (!(gain > 1e-9)) {
                for (int i = 0; i < size; i++) fit += gradient[i] * step[i], coefficients[i] += step[i];
                break;
            }
            const double reached = fit - shrinkage(coefficients) - 1e-13 * fabs(fit);
            before = coefficients, last_gain = gain;
            for (double length = 1; length > 1e-12; length /= 4) {
                for (int i = 0; i < size; i++) coefficients[i] = before[i] + length * step[i];
                if ((fit = evaluate(design, coefficients)) - shrinkage(coefficients) >= reached) break;
            }
        }
        return fit;
    }
};

}  // namespace flexible
#endif
