/* The best model of a child's classes: a logistic regression on its parents' terms, or else a table. */
#ifndef FASTBN_FLEXIBLE_LOGISTIC_H
#define FASTBN_FLEXIBLE_LOGISTIC_H

#include <unordered_map>

#include "fastbn/_scores/flexible/moments.h"
#include "fastbn/_scores/flexible/newton.h"

namespace flexible {

struct LogisticFit {
    double score = -HUGE_VAL, parameters = 0;
    std::vector<Member> members;       // the constant, and then each parent's
    std::vector<double> coefficients;  // a run for each class but the first
    std::vector<Separate> separate;
    bool is_table = false;
};

class Logistic {
    struct Liking {  // of a child for one parent, when that is its only one
        unsigned line;
        double curve_gain;
    };
    const Sample &sample;
    const Classes *classes;
    Moments *moments;
    std::unordered_map<int64_t, Liking> likings;
    std::vector<const Block *> parents;
    std::vector<unsigned> bits;
    std::vector<std::pair<double, int>> curves;
    Configurations configurations;
    Design design, part;
    LogisticFit trial;
    Aligned<double> made, gathered, cell_weights, cell_classes;
    std::vector<int> cell_rows, touched;
    std::vector<double> counts, start;
    double own_cycles = 0;

    double parameters(double columns) const { return (classes->count - 1) * columns + classes->rare; }

    /* A crowd of series has no shifts here. */
    void list_members(const Block *const *blocks, const unsigned *chosen, int count,
                      std::vector<Member> &members) {
        members.assign(1, {&moments->constant(), 0, 0});
        for (int p = 0; p < count; p++)
            for (int j = 0; j < blocks[p]->width && !blocks[p]->is_crowd(); j++)
                if (blocks[p]->codes || (chosen[p] | blocks[p]->blank) >> j & 1)
                    members.push_back({blocks[p], j, 0});
    }

    /* A wild number is held at the nearest tame one: on the wrong side, it would flatten any slope. */
    void lay_out(const std::vector<Member> &members) {
        design = {std::move(design.columns), moments->weights, classes->of_row, sample.records,
                  classes->count - 1};
        design.columns.clear();
        double *out = room(made, members.size() * sample.records);
        for (const auto &[block, column, _] : members) {
            if (!block->codes && (!block->id || block->variable->wild.empty())) {
                design.columns.push_back(block->columns[column]);
                continue;
            }
            if (block->codes) {
                counts.clear();
                for (int slot : block->slots) counts.push_back(block->at_slot(column, slot));
                for (ptrdiff_t row = 0; row < sample.records; row++) out[row] = counts[block->codes[row]];
            } else {
                const Variable &own = *block->variable;
                std::copy_n(block->columns[column], sample.records, out);
                for (size_t i = 0; i < own.wild.size(); i++)
                    out[own.wild[i]] = own.held[i * own.width + column];
            }
            design.columns.push_back(out), out += sample.records, own_cycles += sample.records;
        }
    }

    /* Fit `fit.members` on the design. It starts from what it shares with `known`, or else from the shares.
     */
    void solve(LogisticFit &fit, const LogisticFit *known) {
        const size_t width = fit.members.size();
        fit.coefficients.assign(design.odds * width, 0), fit.separate.clear(), fit.is_table = false;
        for (int c = 0; c < design.odds; c++)
            fit.coefficients[c * width] = log(classes->shares[c + 1] / classes->shares[0]);
        for (size_t i = 0; known && i < known->members.size(); i++)
            for (size_t j = 0; j < width; j++)
                if (known->members[i].block == fit.members[j].block &&
                    known->members[i].column == fit.members[j].column)
                    for (int c = 0; c < design.odds; c++)
                        fit.coefficients[c * width + j] = known->coefficients[c * known->members.size() + i];
        fit.parameters = parameters(width);
        fit.score =
            newton.fit(design, fit.coefficients, flag) + classes->constant - sample.price * fit.parameters;
    }

    void fit_terms(const Block *const *blocks, const unsigned *chosen, int count, LogisticFit &fit,
                   const LogisticFit *known) {
        list_members(blocks, chosen, count, fit.members), lay_out(fit.members), solve(fit, known);
    }

    /* It is kept, so its cycles are not counted: they would depend on what this thread had met. */
    Liking liking(int child, const Block *parent) {
        const unsigned *options = parent->variable->options;
        const int64_t key = (int64_t)child << 32 | parent->id;
        if (const auto found = likings.find(key); found != likings.end()) return found->second;
        const double before[] = {own_cycles, newton.cycles};
        Liking own = {options[LINE], 0};
        double most = -HUGE_VAL;
        for (int option : {LINE, SCALED_LINE, STEPPED_LINE, CURVE}) {
            if (!options[option]) continue;
            fit_terms(&parent, options + option, 1, trial, nullptr);
            if (option == CURVE) own.curve_gain = trial.score - most;
            else if (trial.score > most + 1e-6) most = trial.score, own.line = options[option];
        }
        own_cycles = before[0], newton.cycles = before[1];
        return fbn_stopped(flag) ? own : likings[key] = own;
    }

    /* Each parent takes the line that serves it best alone. One that alone has a curve is offered that. */
    void fit_shared(int child) {
        bits.assign(parents.size(), 0), curves.clear();
        for (size_t p = 0; p < parents.size(); p++) {
            if (parents[p]->codes) continue;
            const Liking own = liking(child, parents[p]);
            bits[p] = own.line;
            if (own.curve_gain > 1e-6) curves.push_back({-own.curve_gain, p});
        }
        std::sort(curves.begin(), curves.end());
        fit_terms(parents.data(), bits.data(), parents.size(), best, nullptr);
        for (const auto &[_, p] : curves) {
            const unsigned line = std::exchange(bits[p], parents[p]->variable->options[CURVE]);
            fit_terms(parents.data(), bits.data(), parents.size(), trial, &best);
            if (trial.score > best.score + 1e-6) std::swap(best, trial);
            else bits[p] = line;
        }
    }

    /* A fit for each configuration, on the terms of the shared one, which a small configuration keeps. */
    void try_separate() {
        std::vector<int> numbers;
        for (size_t j = 0; j < best.members.size(); j++)
            if (!best.members[j].block->codes) numbers.push_back(j);
        const int width = numbers.size(), all = best.members.size();
        const double count = configurations_of(parents), cost = parameters(count * width);
        double score = classes->constant - sample.price * cost;
        if (count * width <= all || count * (width + 2) > moments->rows + NEARLY || score <= best.score)
            return;
        lay_out(best.members), configurations.split(parents, moments->weights, sample.records);
        const ptrdiff_t size = configurations.order.size();
        double *data = room(gathered, (all + 2) * size), *weights = data + all * size;
        for (int j = 0; j < all; j++) configurations.gather(design.columns[j], data + j * size);
        configurations.gather_weights(moments->weights, weights),
            configurations.gather(classes->of_row, weights + size);
        own_cycles += size * (all + 6.0 + parents.size()), trial.separate.clear();
        for (const auto &run : configurations.runs) {
            part = {std::move(part.columns), weights + run.first, weights + size + run.first,
                    padded(run.records), design.odds};
            double rows;
            dots(data, &part.weights, 1, part.records, &rows);
            const bool is_small = rows < width + 2 - NEARLY;
            part.columns.clear();
            for (int j = 0; j < (is_small ? all : width); j++)
                part.columns.push_back(data + (is_small ? j : numbers[j]) * size + run.first);
            start.assign(design.odds * width, 0);
            score +=
                is_small ? newton.log_likelihood(part, best.coefficients) : newton.fit(part, start, flag);
            if (score <= best.score + 1e-6) return;  // the other configurations can only lower it
            if (!is_small) trial.separate.push_back({configurations.order[run.first], 0, start});
        }
        best.score = score, best.parameters = cost, std::swap(best.separate, trial.separate);
    }

    /* The log-likelihood of the table of counts. Its cells of common states become the design's records. */
    double count_cells(int child) {
        const double *weights = sample.weightings[classes->seen];
        const Variable &own = sample.variables[child];
        configurations.split(parents, weights, sample.records);
        counts.assign(own.arity, 0), cell_rows.clear(), cell_weights.clear();
        double fit = 0;
        for (const auto &run : configurations.runs) {
            double rows = 0;
            touched.clear();
            for (ptrdiff_t i = run.first; i < run.first + run.records; i++) {
                const int row = configurations.order[i];
                if (counts[own.codes[row]] == 0) touched.push_back(row);
                counts[own.codes[row]] += weights[row], rows += weights[row];
            }
            for (int row : touched) {
                const double count = std::exchange(counts[own.codes[row]], 0);
                fit += count * log(count / rows);
                if (moments->weights[row] > 0) cell_rows.push_back(row), cell_weights.push_back(count);
            }
        }
        own_cycles += 300 + sample.records * (10 + parents.size() / 2.0) + 40 * cell_rows.size();
        return fit;
    }

    /* With only discrete parents: a table, or a sum of their shifts. Without the second, any number would
     * gain as a further parent, by bringing that thriftier form. */
    void fit_counts(int child, double rival) {
        double cells = classes->count + classes->rare - 1;
        for (const Block *parent : parents) cells = std::min(cells * parent->variable->arity, 1e280);
        const double fit = count_cells(child), table = fit - sample.price * cells;
        bits.assign(parents.size(), 0),
            list_members(parents.data(), bits.data(), parents.size(), best.members);
        const double cost = parameters(best.members.size());
        if (cost < cells &&
            fit - sample.price * cost > rival) {  // no sum of shifts fits better than the table
            const ptrdiff_t records = padded(cell_rows.size());
            cell_rows.resize(records, cell_rows[0]), cell_weights.resize(records, 0), cell_classes.clear();
            for (int row : cell_rows) cell_classes.push_back(classes->of_row[row]);
            design = {std::move(design.columns), cell_weights.data(), cell_classes.data(), records,
                      classes->count - 1};
            design.columns.clear();
            double *out = room(made, best.members.size() * records);
            for (const Member &member : best.members) {
                design.columns.push_back(out);
                for (int row : cell_rows) *out++ = member.block->at(member.column, row);
            }
            solve(best, nullptr);
            if (best.score > table + 1e-6) return;
        }
        best.score = table, best.parameters = cells, best.is_table = true;
    }

    void begin(Moments &own, int child, const int *members, int size) {
        moments = &own, classes = &sample.children[child].classes, parents.clear();
        for (int j = 0; j < size; j++) parents.push_back(&own.of(members[j]));
    }

  public:
    LogisticFit best;
    Newton newton;
    const int32_t *flag;

    explicit Logistic(const Sample &sample) : sample(sample) {}
    double cycles() const { return own_cycles + newton.cycles; }

    /* If its score is not above `rival`, it may be given as lower than it is. */
    const LogisticFit &fit(Moments &own, int child, const int *members, int size, double rival) {
        begin(own, child, members, size);
        const bool has_numbers =
            std::any_of(parents.begin(), parents.end(), [](auto parent) { return !parent->codes; });
        if (sample.variables[child].arity && !has_numbers) return fit_counts(child, rival), best;
        best.score = -HUGE_VAL;
        if (ceiling(own, child, members, size) > rival) fit_shared(child), try_separate();
        return best;
    }

    /* Leave in `newton` the errors of the last fit's shared form. Returns its score, and the classes'
     * variance. */
    std::pair<double, double> find_errors() {
        lay_out(best.members);
        if (best.is_table) solve(trial = best, nullptr);
        const LogisticFit &shared = best.is_table ? trial : best;
        const double fit = newton.log_likelihood(design, shared.coefficients) + classes->constant;
        return {fit - sample.price * parameters(best.members.size()), newton.variance(design)};
    }

    /* No model on these parents, or on more, scores above this: a chance is at most 1. */
    double ceiling(Moments &own, int child, const int *members, int size) {
        begin(own, child, members, size);
        int columns = 1 + fewest_columns(parents);
        for (const Block *parent : parents) columns -= parent->is_crowd() ? parent->width : 0;
        return -sample.price * parameters(columns);
    }
};

}  // namespace flexible
#endif
