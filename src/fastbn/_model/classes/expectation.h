/* The E-step, for eight starts at once. It is exact: a piece's labels are listed, and its numbers integrated. */
#ifndef FASTBN_CLASSES_EXPECTATION_H
#define FASTBN_CLASSES_EXPECTATION_H

#include "fastbn/_model/classes/families.h"

namespace classes {

/* Minus the log density of a shape at a residual; its derivative; and a curvature that is safe to step by. */
struct Cost {
    Lanes u, root, sinh, cosh;

    FBN_IN_LOOP Cost(const Shape &shape, const Lanes &residual) {
        u = (residual - shape.shift) * (1 / shape.stretch), root = roots(u * u + 1);
        const Lanes angle = signs(u) * logs(sizes(u) + root) * shape.tail - shape.skew;
        const Lanes up = exps(smaller(larger(angle, all(-30)), all(30))), down = all(1) / up;
        sinh = (up - down) * 0.5, cosh = (up + down) * 0.5;
    }

    FBN_IN_LOOP Lanes value(const Shape &shape) const {
        const double df = shape.degrees;
        const Lanes base = df ? logs(sinh * sinh * (1 / df) + 1) * ((df + 1) / 2) : sinh * sinh * 0.5;
        return base + logs(root / cosh) - shape.log_constant;
    }

    /* The curvature is Newton's where the tail is light, and that of the secant from the mode where heavy. */
    FBN_IN_LOOP void derivatives(const Shape &shape, Lanes &slope, Lanes &curvature) const {
        const double df = shape.degrees;
        const Lanes m = df ? all(df + 1) / (sinh * sinh + df) : all(1), flat = all(1) / cosh, near = all(1) / root;
        const Lanes pull = m * sinh * cosh, first = pull - sinh * flat, rate = near * shape.tail, lean = u * near * near;
        const Lanes second = m * (cosh * cosh + sinh * sinh) - flat * flat - pull * pull * (df ? 2 / (df + 1) : 0.0);
        const Lanes own = first * rate + lean, off = u - shape.mode;
        const Lanes newton = (second * rate - first * lean) * rate + near * near - lean * lean * 2;
        slope = own * (1 / shape.stretch);
        curvature = larger(larger(newton, own * off / (off * off + 1e-4)), all(1e-12));
        curvature *= 1 / (shape.stretch * shape.stretch);
    }
};

/* One line in one class: `own` has its intercept, its slopes and its precision's root; v is (1, parents, child). */
template <class Value> static FBN_IN_LOOP Lanes residual_of(const Lanes *own, const Value *v, int width) {
    Lanes centre = own[0];
    for (int a = 1; a < width - 1; a++) centre += own[a] * v[a];
    return (Lanes{} + v[width - 1] - centre) * own[width - 1];
}

static FBN_IN_LOOP Lanes cost_of(const Family &family, const Lanes &residual) {
    if (family.is_shaped) return Cost(family.shape, residual).value(family.shape);
    return residual * residual * 0.5 + LOG_TWO_PI / 2;
}

template <class Value>
static FBN_IN_LOOP void add_row(const Family &family, bool is_shaped, const Lanes *own, const Value *v,
                                const Lanes &share, Lanes *sums) {
    const int width = family.width();
    Lanes weight = share;
    if (is_shaped) {
        const Lanes residual = residual_of(own, v, width);
        Lanes slope, curvature;
        Cost(family.shape, residual).derivatives(family.shape, slope, curvature);
        weight *= curvature;
        const Lanes pull = share * slope - weight * residual;
        for (int a = 0; a < width; a++) sums[width * width + a] += pull * v[a];
    }
    for (int a = 0; a < width; a++) {
        const Lanes part = weight * v[a];
        for (int b = 0; b <= a; b++) sums[a * width + b] += part * v[b];
    }
    sums[width * (width + 1)] += share;
}

struct Pass {
    enum { BLOCK = 64 };
    const Layout &layout;
    const int classes, starts;
    Vectors model, log_precisions;  // by class: logs in place of roots, and 1 / spread in place of its log
    Vectors joint_logs, joint_sums;
    Vectors sums, shares, chances, totals, inverse, means, slopes, v;
    std::vector<double> plain;
    std::vector<int> state, slot, loose;

    /* `parameters` are by start and class. Spare lanes repeat the first start. */
    Pass(const Layout &layout, const double *parameters, int starts, int classes)
        : layout(layout), classes(classes), starts(starts), model((size_t)classes * layout.parameters),
          log_precisions(model.size()), joint_logs(classes * (layout.first_part.size() - 1)),
          joint_sums(joint_logs.size()), sums((size_t)classes * layout.sums), shares(BLOCK * classes),
          chances((size_t)layout.most_completions * classes), totals(classes) {
        const size_t count = layout.families.size() + 2;
        const size_t most = layout.most_numbers;
        inverse.resize(most * most), means.resize(2 * most), slopes.resize(count), v.resize(count);
        plain.resize(count), state.resize(count), slot.assign(count, -1), loose.resize(count);
        for (size_t place = 0; place < model.size(); place++)
            FBN_EACH_LANE model[place].each()[i] = parameters[(i < starts ? i : 0) * model.size() + place];
    }

    static FBN_IN_LOOP void roots_to_logs(Lanes *entries, int count, ptrdiff_t stride) {
        Lanes total = {};
        for (int s = 0; s < count; s++) total += entries[s * stride] = entries[s * stride] * entries[s * stride] + 1e-40;
        for (int s = 0; s < count; s++) entries[s * stride] = logs(entries[s * stride] / total);
    }

    FBN_IN_LOOP void prepare() {
        roots_to_logs(model.data(), classes, layout.parameters);
        for (int k = 0; k < classes; k++)
            for (const Family &family : layout.families)
                for (int group = 0; group < family.groups; group++) {
                    const ptrdiff_t first = (ptrdiff_t)k * layout.parameters + family.parameters_at;
                    if (family.states) {
                        roots_to_logs(&model[first + group * family.arity], family.arity, 1);
                        continue;
                    }
                    const ptrdiff_t last = first + (group + 1) * family.width() - 1;
                    log_precisions[last] = smaller(larger(model[last], logs(all(family.floor)) * 0.5), all(50)) * -1;
                    model[last] = exps(log_precisions[last]);
                }
        join<false>();
    }

    /* The joint cells' logs from their parts; or with `is_adding` their sums to them. */
    template <bool is_adding> FBN_IN_LOOP void join() {
        const ptrdiff_t joints = layout.first_part.size() - 1;
        for (ptrdiff_t k = 0; k < classes; k++)
            for (ptrdiff_t joint = 0; joint < joints; joint++)
                for (int part = layout.first_part[joint]; part < layout.first_part[joint + 1]; part++)
                    if (is_adding) sums[k * layout.sums + layout.parts[part]] += joint_sums[k * joints + joint];
                    else joint_logs[k * joints + joint] += model[k * layout.parameters + layout.parts[part]];
    }

    /* Each row's shares become its posterior, or with `is_adding` go to the sums. */
    template <bool is_adding> FBN_IN_LOOP void whole_families(ptrdiff_t first, ptrdiff_t last, bool as_normal) {
        const ptrdiff_t size = layout.parameters, sums_size = layout.sums, count = classes;
        for (int k = 0; k < count; k++) {
            const Lanes *table = joint_logs.data() + k * (layout.first_part.size() - 1);
            Lanes *counts = joint_sums.data() + k * (layout.first_part.size() - 1), total = {};
            for (ptrdiff_t row = first; row < last; row++) {
                const int32_t *cell = layout.cells.data() + layout.first_cell[row];
                const int32_t *const end = layout.cells.data() + layout.first_cell[row + 1];
                Lanes own = is_adding ? shares[(row - first) * count + k] : model[k * size], other = {};
                if (is_adding) {
                    total += own;
                    for (; cell < end; cell++) counts[*cell] += own;
                    continue;
                }
                for (; cell + 1 < end; cell += 2) own += table[cell[0]], other += table[cell[1]];
                shares[(row - first) * count + k] = cell < end ? own + other + table[*cell] : own + other;
            }
            sums[k * sums_size] += total;
        }
        for (size_t line = 0; line < layout.lines.size(); line++) {
            const Family &family = layout.families[layout.lines[line]];
            const int width = family.width();
            double *const x = plain.data();
            for (ptrdiff_t row = first; row < last; row++) {
                const int group = layout.groups[line * layout.rows + row];
                if (group < 0) continue;
                x[0] = 1, x[width - 1] = family.numbers[row];
                for (int a = 1; a < width - 1; a++) x[a] = layout.families[family.regressors[a - 1]].numbers[row];
                Lanes *share = &shares[(row - first) * count], *own = &sums[family.sums_at + group * family.sums_size()];
                for (ptrdiff_t k = 0, at = family.parameters_at + group * width; k < count; k++, at += size)
                    if (is_adding) add_row(family, family.is_shaped && !as_normal, &model[at], x, share[k], own + k * sums_size);
                    else share[k] += log_precisions[at + width - 1] - cost_of(family, residual_of(&model[at], x, width));
            }
        }
    }

    /* Fills v, with the unknown numbers at their means. Gives how many are unknown; `loose` has their places. */
    FBN_IN_LOOP int gather(int child, ptrdiff_t row) {
        const Family &family = layout.families[child];
        const int width = family.width();
        int count = 0;
        v[0] = all(1);
        for (int a = 1; a < width; a++) {
            const int member = a < width - 1 ? family.regressors[a - 1] : child;
            if (slot[member] < 0) v[a] = all(layout.families[member].numbers[row]);
            else v[a] = means[slot[member]], loose[count++] = a;
        }
        return count;
    }

    FBN_IN_LOOP int slot_at(int child, int place) const {
        const Family &family = layout.families[child];
        return slot[place < family.width() - 1 ? family.regressors[place - 1] : child];
    }

    FBN_IN_LOOP int group_of(const Family &family) const {
        return layout.group_of(family, [&](int parent) { return state[parent]; });
    }

    /* The means and covariance of a piece's numbers in one class. Gives the log of their integral's volume. */
    FBN_IN_LOOP Lanes condition(const Piece &piece, const int *children, int k) {
        const int m = piece.numbers;
        Lanes *const pulls = &means[m], *const q = inverse.data(), volume = all(m * LOG_TWO_PI / 2);
        std::fill_n(means.data(), 2 * m, Lanes{}), std::fill_n(q, m * m, Lanes{});
        for (int f = 0; f < piece.families; f++) {
            const Family &family = layout.families[children[f]];
            if (family.states) continue;
            const int width = family.width(), count = gather(children[f], piece.row);
            const Lanes *own = &model[(ptrdiff_t)k * layout.parameters + family.parameters_at + group_of(family) * width];
            const Lanes residual = residual_of(own, v.data(), width);
            for (int a = 0; a < count; a++)
                slopes[a] = loose[a] < width - 1 ? own[loose[a]] * own[width - 1] * -1 : own[width - 1];
            for (int a = 0; a < count; a++) {
                const int place = slot_at(children[f], loose[a]);
                pulls[place] -= slopes[a] * residual;
                for (int b = 0; b < count; b++) q[place * m + slot_at(children[f], loose[b])] += slopes[a] * slopes[b];
            }
        }
        for (int p = 0; p < m; p++) {  // Gauss-Jordan, in place
            const Lanes pivot = larger(q[p * m + p], all(1e-30)), share = all(1) / pivot;
            volume -= logs(pivot) * 0.5;
            q[p * m + p] = all(1);
            for (int b = 0; b < m; b++) q[p * m + b] *= share;
            for (int a = 0; a < m; a++) {
                if (a == p) continue;
                const Lanes factor = q[a * m + p];
                q[a * m + p] = Lanes{};
                for (int b = 0; b < m; b++) q[a * m + b] -= factor * q[p * m + b];
            }
        }
        for (int a = 0; a < m; a++)
            for (int b = 0; b < m; b++) means[a] += q[a * m + b] * pulls[b];
        return volume;
    }

    /* Each completion's log probability in each class goes to `chances`; or, given the classes' shares, its sums. */
    FBN_IN_LOOP void walk(const Piece &piece, const Lanes *given, bool as_normal) {
        const int *labels = &layout.members[piece.first], *numbers = labels + piece.labels;
        const int *children = numbers + piece.numbers;
        for (int f = 0; f < piece.families; f++) {
            const Family &family = layout.families[children[f]];
            for (int parent : family.switches) state[parent] = layout.families[parent].states[piece.row];
            if (family.states) state[children[f]] = family.states[piece.row];
        }
        for (int a = 0; a < piece.labels; a++) state[labels[a]] = 0;
        for (int a = 0; a < piece.numbers; a++) slot[numbers[a]] = a;
        for (Lanes *chance = chances.data(); chance < chances.data() + (size_t)piece.completions * classes; chance += classes) {
            for (int k = 0; k < classes; k++) {
                if (given) chance[k] *= given[k];
                else chance[k] = Lanes{};
            }
            for (int f = 0; f < piece.families; f++) {
                const Family &family = layout.families[children[f]];
                if (!family.states) continue;
                const ptrdiff_t cell = family.parameters_at + group_of(family) * family.arity + state[children[f]];
                for (ptrdiff_t k = 0; k < classes; k++)
                    if (given) sums[k * layout.sums + cell] += chance[k];
                    else chance[k] += model[k * layout.parameters + cell];
            }
            for (int k = 0; k < classes && !layout.lines.empty(); k++) {
                const Lanes volume = piece.numbers ? condition(piece, children, k) : Lanes{};
                if (!given) chance[k] += volume;
                for (int f = 0; f < piece.families; f++)
                    if (!layout.families[children[f]].states) line_of(piece, children[f], k, given, as_normal, chance[k]);
            }
            for (int a = 0; a < piece.labels && ++state[labels[a]] == layout.families[labels[a]].arity; a++)
                state[labels[a]] = 0;
        }
        for (int a = 0; a < piece.numbers; a++) slot[numbers[a]] = -1;
    }

    FBN_IN_LOOP void line_of(const Piece &piece, int child, ptrdiff_t k, bool is_adding, bool as_normal, Lanes &chance) {
        const Family &family = layout.families[child];
        const int width = family.width(), group = group_of(family), count = gather(child, piece.row);
        const ptrdiff_t at = k * layout.parameters + family.parameters_at + group * width;
        if (!is_adding) {
            chance += log_precisions[at + width - 1] - cost_of(family, residual_of(&model[at], v.data(), width));
            return;
        }
        Lanes *own = &sums[k * layout.sums + family.sums_at + group * family.sums_size()];
        add_row(family, family.is_shaped && !as_normal, &model[at], v.data(), chance, own);
        for (int a = 0; a < count; a++)
            for (int b = 0; b <= a; b++)
                own[loose[a] * width + loose[b]] +=
                    chance * inverse[slot_at(child, loose[a]) * piece.numbers + slot_at(child, loose[b])];
    }

    /* `totals` gets the piece's log probability in each class, and `chances` the posterior of its labels. */
    FBN_IN_LOOP void solve(const Piece &piece) {
        walk(piece, nullptr, false);
        for (int k = 0; k < classes; k++)
            totals[k] = piece.labels ? normalise(&chances[k], (int)piece.completions, classes) : chances[k];
    }
};

/* For some rows: each start's log-likelihood, and its `sums` or else its `posteriors`, by start, row and class.
 * Posteriors that are `given` stand in for its own, and then all noise counts as normal. */
static inline void expect_loop(Pass &pass, ptrdiff_t first, ptrdiff_t last, const double *given,
                               double *log_likelihoods, double *sums, double *posteriors) {
    const Layout &layout = pass.layout;
    const ptrdiff_t count = pass.classes, rows = layout.rows;
    Lanes total = {};
    pass.prepare();
    for (ptrdiff_t start = first; start < last; start += Pass::BLOCK) {
        const ptrdiff_t end = std::min<ptrdiff_t>(start + Pass::BLOCK, last);
        const Piece *const pieces = layout.pieces.data() + layout.first_piece[start];
        const Piece *const past = layout.pieces.data() + layout.first_piece[end];
        if (!given) pass.whole_families<false>(start, end, false);
        for (const Piece *piece = pieces; piece < past && !given; piece++) {
            pass.solve(*piece);
            for (int k = 0; k < count; k++) pass.shares[(piece->row - start) * count + k] += pass.totals[k];
        }
        for (ptrdiff_t row = start; row < end; row++) {
            Lanes *const share = &pass.shares[(row - start) * count];
            if (!given) total += normalise(share, count) * layout.weights[row];
            for (int k = 0; k < count; k++) {
                for (int i = 0; i < LANES && given; i++)
                    share[k].each()[i] = given[((i < pass.starts ? i : 0) * rows + row) * count + k];
                for (int i = 0; i < pass.starts && posteriors; i++) posteriors[(i * rows + row) * count + k] = share[k].each()[i];
                share[k] *= layout.weights[row];
            }
        }
        if (!sums) continue;
        pass.whole_families<true>(start, end, given);
        for (const Piece *piece = pieces; piece < past; piece++) {
            if (piece->labels) pass.solve(*piece);
            else std::fill_n(pass.chances.data(), count, all(1));
            pass.walk(*piece, &pass.shares[(piece->row - start) * count], given);
        }
    }
    if (sums) pass.join<true>();
    for (int i = 0; i < pass.starts; i++) {
        log_likelihoods[i] = total.each()[i];
        for (size_t place = 0; sums && place < pass.sums.size(); place++)
            sums[i * pass.sums.size() + place] = pass.sums[place].each()[i];
    }
}
FBN_WIDE(expect)

}  // namespace classes
#endif
