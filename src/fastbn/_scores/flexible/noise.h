/* The shape of the noise: chosen on a histogram of the residuals, and then scored on each of them. */
#ifndef FASTBN_FLEXIBLE_NOISE_H
#define FASTBN_FLEXIBLE_NOISE_H

#include "fastbn/_scores/flexible/sample.h"

namespace flexible {

enum { BINS = 128, MOST_SHAPES = 128, SHAPE_PARAMETERS = 2 };  // the bins are those of noise.py
constexpr double BEND = 2;

/* The weight in each bin of z / size. Neighbouring rows go to different copies, so that they need not wait.
 */
static inline void histogram_loop(const double *z, double size, const double *weights, ptrdiff_t rows,
                                  double *counts) {
    enum { COPIES = 2 };
    double copies[COPIES][BINS] = {};
    int bins[CHUNK];
    for (ptrdiff_t first = 0; first < rows; first += CHUNK) {
        const int count = (int)std::min<ptrdiff_t>(CHUNK, rows - first);
        for (int i = 0; i < count; i++) {
            const double x = z[first + i];
            bins[i] = std::min<unsigned>((int)((x / (BEND * size + fabs(x)) + 1) * (BINS / 2)), BINS - 1);
        }
        for (int i = 0; i < count; i += LANES)
#pragma GCC unroll 8
            for (int j = 0; j < LANES; j++) copies[j % COPIES][bins[i + j]] += weights[first + i + j];
    }
    for (int bin = 0; bin < BINS; bin++) counts[bin] = copies[0][bin] + copies[1][bin];
}
FBN_WIDE(histogram)

/* The histogram's log-likelihood is `even` + `odd` under each shape, and `even` - `odd` under its mirror. */
static inline void shape_sums_loop(const Sample &sample, const double *counts, double *__restrict even,
                                   double *__restrict odd) {
    const ptrdiff_t width = padded(sample.shapes.size());
    std::fill_n(even, width, 0), std::fill_n(odd, width, 0);
    for (int bin = 0; bin < BINS / 2; bin++) {
        const double above = counts[BINS / 2 + bin], below = counts[BINS / 2 - 1 - bin];
        for (ptrdiff_t j = 0; above + below > 0 && j < width; j += LANES) {
            lanes(even + j) += lanes(sample.even + bin * width + j) * (above + below);
            lanes(odd + j) += lanes(sample.odd + bin * width + j) * (above - below);
        }
    }
}
FBN_WIDE(shape_sums)

/* The weighted sum of the shape's log density at z / size, as in noise.py. A negative size mirrors it. */
static inline double shape_fit_loop(const Shape &shape, const double *z, double size,
                                    const double *weights, ptrdiff_t rows) {
    const double factor = 1 / (size * shape.stretch), shift = shape.shift / shape.stretch;
    const double tail = shape.tail, skew = shape.skew, degrees = shape.degrees;
    const double constant = shape.log_constant + log(tail / shape.stretch);
    const double per_degree = degrees ? 1 / degrees : 0, power = (degrees + 1) / 2;
    double bases[CHUNK], logs[CHUNK], roots[CHUNK];
    Lanes sum = {};
    for (ptrdiff_t first = 0; first < rows; first += CHUNK) {
        const int count = (int)std::min<ptrdiff_t>(CHUNK, rows - first);
        for (int i = 0; i < count; i++) bases[i] = z[first + i] * factor - shift, logs[i] = constant;
        if (skew != 0 || tail != 1) {
            for (int i = 0; i < count; i++) roots[i] = sqrt(1 + bases[i] * bases[i]);
            for (int i = 0; i < count; i++) {
                const double angle = tail * copysign(lane_log(fabs(bases[i]) + roots[i]), bases[i]) - skew;
                bases[i] = copysign(std::min(fabs(angle), 150.0), angle);
            }
            for (int i = 0; i < count; i++) bases[i] = lane_exp(bases[i]);
            for (int i = 0; i < count; i++) {
                const double rising = bases[i] / 2, falling = 0.5 / bases[i];
                bases[i] = rising - falling, logs[i] += lane_log((rising + falling) / roots[i]);
            }
        }
        if (degrees)
            for (int i = 0; i < count; i++) logs[i] -= power * lane_log(1 + bases[i] * bases[i] * per_degree);
        else
            for (int i = 0; i < count; i++) logs[i] -= bases[i] * bases[i] / 2;
        for (int i = 0; i < count; i += LANES) sum += lanes(logs + i) * lanes(weights + first + i);
    }
    return total(sum);
}
FBN_WIDE(shape_fit)

struct Shaped {
    int shape = -1;  // normal
    bool is_mirrored = false;
    double estimate = -HUGE_VAL;  // of the log-likelihood of z / size
};

/* The best shape whose log density is nowhere above `most_log_peak`. */
static inline Shaped best_shape(const Sample &sample, const double *z, double size, const double *weights,
                                ptrdiff_t rows, double most_log_peak) {
    alignas(64) double counts[BINS], even[MOST_SHAPES], odd[MOST_SHAPES];
    histogram(z, size, weights, rows, counts);
    shape_sums(sample, counts, even, odd);
    // The outermost bins have no end. Beyond their middles, Student's density falls as a power.
    const double middle = BEND * (BINS - 1) * size;
    double beyond = 0;
    for (ptrdiff_t row = 0; counts[0] + counts[BINS - 1] > 0 && row < rows; row++)
        if (fabs(z[row]) > middle) beyond += weights[row] * log(fabs(z[row]) / middle);
    Shaped best;
    for (int j = 0; j < (int)sample.shapes.size(); j++) {
        const Shape &shape = sample.shapes[j];
        const double estimate = even[j] + fabs(odd[j]) - beyond * (shape.degrees ? shape.degrees + 1 : 1e5);
        if (estimate > best.estimate && shape.log_peak <= most_log_peak) best = {j, odd[j] < 0, estimate};
    }
    return best;
}

}  // namespace flexible
#endif
