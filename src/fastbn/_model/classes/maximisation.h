/* The M-step of one start. With shaped noise it is one step of Newton's method. */
#ifndef FASTBN_CLASSES_MAXIMISATION_H
#define FASTBN_CLASSES_MAXIMISATION_H

#include "fastbn/_model/classes/families.h"

namespace classes {

constexpr double LEAST_ROWS = 3 - 1e-9;  // beyond its parents, for a line of its own
constexpr double NEAR_FLOOR = 4, NARROW = 1. / 25;  // of the floor and of the usual variance, in a collapse

/* A line's sums, from which its coefficients are eliminated one by one. */
struct Line {
    int width;
    std::vector<double> sums;

    explicit Line(const Family &family) : width(family.width()), sums(family.sums_size()) {}
    double &at(int a, int b) { return sums[a * width + b]; }
    double rows() const { return sums.back(); }
    void add(const double *more) {
        for (size_t place = 0; place < sums.size(); place++) sums[place] += more[place];
    }

    /* Column p then holds its multipliers. A parent that the others give to within rounding gets no slope. */
    void eliminate(int p) {
        const double pivot = at(p, p), share = pivot > 1e-13 * rows() ? 1 / pivot : 0;
        for (int a = width; a > p; a--) {
            for (int b = p + 1; b <= std::min(a, width - 1); b++) at(a, b) -= at(a, p) * at(b, p) * share;
            at(a, p) *= share;
        }
    }

    /* Once all are eliminated. It gives the variance that it would have, were there no floor. */
    double fit_spread(double floor, double *out) {
        const double square = std::max(at(width - 1, width - 1), 0.0), pull = at(width, width - 1);
        const double spread = rows() > 0 ? (pull + sqrt(pull * pull + 4 * square * rows())) / (2 * rows()) : 1;
        out[width - 1] = lane_log(std::max(spread * spread, floor)) / 2;
        return spread * spread;
    }

    void substitute(int p, double *out) {
        out[p] = at(width - 1, p) + at(width, p) * lane_exp(out[width - 1]);
        for (int a = p + 1; a < width - 1; a++) out[p] -= at(a, p) * out[a];
    }

    double fit(int first, double floor, double *out) {
        for (int p = first; p < width - 1; p++) eliminate(p);
        const double variance = fit_spread(floor, out);
        for (int p = width - 2; p >= first; p--) substitute(p, out);
        return variance;
    }
};

/* A group with too few rows takes the line of all the rows. Gives whether any has collapsed onto its floor. */
static inline bool fit_lines(const Layout &layout, const Family &family, int classes, const double *sums, double *out) {
    const int width = family.width(), count = classes * family.groups;
    const auto line_at = [&](int place) {
        return out + (ptrdiff_t)(place / family.groups) * layout.parameters + family.parameters_at + place % family.groups * width;
    };
    Line whole(family), shared(family);
    std::vector<Line> lines(count, whole);
    for (int place = 0; place < count; place++) {
        const double *own = sums + (ptrdiff_t)(place / family.groups) * layout.sums + family.sums_at;
        lines[place].add(own + place % family.groups * family.sums_size());
        whole.add(lines[place].sums.data());
        if (family.is_pooled) lines[place].eliminate(0), shared.add(lines[place].sums.data());
    }
    std::vector<double> overall(width), pooled(width);
    whole.fit(0, family.floor, overall.data());
    if (family.is_pooled) shared.fit(1, family.floor, pooled.data());
    double least = INFINITY, usual = 0;
    for (int place = 0; place < count; place++) {
        Line &line = lines[place];
        if (line.rows() < LEAST_ROWS + (family.is_pooled ? 0 : width - 2)) {
            std::copy(overall.begin(), overall.end(), line_at(place));
            if (!family.is_pooled) continue;
            std::copy(pooled.begin(), pooled.end(), line_at(place));
            whole.substitute(0, line_at(place));
        } else if (family.is_pooled) {
            std::copy(pooled.begin(), pooled.end(), line_at(place));
            line.substitute(0, line_at(place));
        } else {
            const double variance = line.fit(0, family.floor, line_at(place));
            least = std::min(least, variance), usual += variance * line.rows() / whole.rows();
        }
    }
    return !family.is_held && least < NEAR_FLOOR * family.floor && least < NARROW * usual;
}

static inline void fit_roots(const double *counts, ptrdiff_t stride, int count, double prior, double *out, ptrdiff_t step) {
    double total = 0;
    for (int s = 0; s < count; s++) total += counts[s * stride] + prior;
    for (int s = 0; s < count; s++) out[s * step] = sqrt((counts[s * stride] + prior) / total);
}

/* `prior` rows are added to each cell. Gives the place of a family that has collapsed, or -1. */
static inline int maximise(const Layout &layout, int classes, const double *sums, double prior, double *out) {
    int collapsed = -1;
    fit_roots(sums, layout.sums, classes, prior, out, layout.parameters);
    for (const Family &family : layout.families) {
        if (!family.states && fit_lines(layout, family, classes, sums, out)) collapsed = &family - layout.families.data();
        for (ptrdiff_t k = 0; k < classes && family.states; k++)
            for (int group = 0, at = family.parameters_at; group < family.groups; group++, at += family.arity)
                fit_roots(sums + k * layout.sums + at, 1, family.arity, prior, out + k * layout.parameters + at, 1);
    }
    return collapsed;
}

}  // namespace classes
#endif
