/* One thread's way to the score of any flexible family, and to those around it. */
#ifndef FASTBN_FLEXIBLE_FAMILIES_H
#define FASTBN_FLEXIBLE_FAMILIES_H

#include "fastbn/_runtime/set_index.h"
#include "fastbn/_scores/flexible/logistic.h"
#include "fastbn/_scores/flexible/regression.h"
#include "fastbn/_scores/flexible/screening.h"

namespace flexible {

constexpr double DOUBT = 3;  // an estimated gain this near to 0 is worked out in full

class Families {
    struct Known {
        double score, cycles;
    };
    const Sample &sample;
    const size_t most_bytes;
    std::vector<std::unique_ptr<Moments>> kept;
    Screening screening;
    fbn_set_index keys;
    std::vector<Known> known;
    std::vector<int> key, other;
    std::vector<double> estimates;
    double repeated_cycles = 0;
    unsigned calls = 0;
    const int32_t never = 0;

    Moments &moments(int weighting) {
        if (!kept[weighting]) kept[weighting] = std::make_unique<Moments>(sample, weighting);
        return *kept[weighting];
    }

    /* What is kept changes only the speed. */
    void forget_if_full() {
        if (++calls % 16) return;
        size_t bytes = 0;
        for (const auto &own : kept) bytes += own ? own->bytes() : 0;
        if (bytes > most_bytes / 4 * 3)
            for (auto &own : kept) own.reset();
        if (keys.bytes() + sizeof(Known) * known.capacity() > most_bytes / 4) keys.clear(), known = {};
    }

    /* It is charged the same whether or not this thread has met it. */
    double recalled(int child, const std::vector<int> &parents) {
        key = parents, key.push_back(child);
        if (const int number = keys.find(key.data(), key.size()); number >= 0)
            return repeated_cycles += known[number].cycles, known[number].score;
        const double before = cycles(), own = score(child, parents.data(), parents.size());
        known.reserve(known.size() < known.capacity() ? 0 : 2 * known.size() + 64);
        if (!fbn_stopped(logistic.flag))
            keys.add(key.data(), key.size()), known.push_back({own, cycles() - before});
        return own;
    }

    double price_of(int child, int parent) const {
        const int own = sample.variables[child].walk, other = sample.variables[parent].walk;
        return sample.edge_price + (own && other && own != other ? sample.walk_price : 0);
    }

    /* The levels of the series that a number has, after the first two. */
    double further_levels(int child) {
        return std::max(moments(sample.children[child].numbers.weighting).of(sample.series).width - 1, 0);
    }

    void estimate_by_regression(int child, const int *parents, int size, const std::vector<int> &candidates) {
        Moments &own = moments(sample.children[child].numbers.weighting);
        const RegressionFit &fit = regression.best;
        const bool is_sound =
            !fit.is_floored && screening.begin(own, fit.pooled.members, &own.of(child), fit.pooled.target);
        for (int j = 0; j < size; j++)
            estimates[parents[j]] += is_sound && fit.fits == 1 && parents[j] != sample.series
                                         ? screening.regression_gain_without(own.of(parents[j]), sample.price)
                                         : NAN;
        for (int u : candidates) {
            if (fbn_stopped(logistic.flag)) return;
            const Variable &other = sample.variables[u];
            const double gain =
                is_sound && fit.fits == 1 && !other.arity
                    ? screening.regression_gain(own.of(u), own.of(child), fit.pooled.target, sample.price)
                    : NAN;
            estimates[u] += gain;
        }
    }

    void estimate_by_logistic(int child, const int *parents, int size, const std::vector<int> &candidates) {
        const Classes &classes = sample.children[child].classes;
        Moments &own = moments(classes.weighting);
        for (int j = 0; j < size; j++) estimates[parents[j]] = NAN;
        if (candidates.empty()) return;
        const auto [shared, variance] = logistic.find_errors();
        double alone = 0;
        for (double share : classes.shares) alone += own.rows * share * (1 - share);
        const bool is_sound = alone > 0 && screening.begin(own, logistic.best.members, nullptr, 0);
        const double share = std::max(variance / alone, 1e-3), behind = shared - logistic.best.score;
        for (int u : candidates) {
            if (fbn_stopped(logistic.flag)) return;
            if (!is_sound || (logistic.best.is_table && sample.variables[u].arity)) {
                estimates[u] = NAN;
                continue;
            }
            const double gain = screening.logistic_gain(own.of(u), classes, logistic.newton.errors.data(),
                                                        sample.records, share, sample.price);
            estimates[u] += behind < -1e-6 && gain > 0 ? NAN : gain + behind;
        }
    }

  public:
    Regression regression;
    Logistic logistic;

    Families(const Sample &sample, size_t most_bytes)
        : sample(sample),
          most_bytes(most_bytes),
          kept(sample.weightings.size()),
          regression(sample),
          logistic(sample) {
        watch(nullptr);
    }

    /* Once this flag is set, a fit that is under way ends early, and its score means nothing. */
    void watch(const int32_t *flag) { logistic.flag = flag ? flag : &never; }
    double cycles() const {
        return regression.cycles() + logistic.cycles() + screening.cycles + repeated_cycles;
    }

    /* The fits stay in `regression.best` and `logistic.best`. A score that is not above `rival` may be too
     * low. */
    double score(int child, const int *parents, int size, double rival = -HUGE_VAL) {
        forget_if_full();
        const Child &own = sample.children[child];
        double sum = 0;
        for (int j = 0; j < size; j++) sum -= price_of(child, parents[j]);
        if (own.has_numbers) {
            const RegressionFit &fit = regression.fit(moments(own.numbers.weighting), child, parents, size);
            sum += fit.score;
            if (std::count(parents, parents + size, sample.series))
                sum += sample.level_discount * std::clamp(fit.parameters - 3.0, 0.0, further_levels(child));
        }
        if (own.has_classes)
            sum += logistic.fit(moments(own.classes.weighting), child, parents, size, rival - sum).score;
        return sum;
    }

    /* No family with these parents and more scores above this. */
    double reach(int child, const int *parents, int size) {
        const Child &own = sample.children[child];
        double sum = -sample.edge_price * (size + 1);
        if (own.has_numbers && sample.series >= 0) sum += sample.level_discount * further_levels(child);
        if (own.has_numbers) sum += regression.ceiling(moments(own.numbers.weighting), child, parents, size);
        if (own.has_classes) sum += logistic.ceiling(moments(own.classes.weighting), child, parents, size);
        return sum;
    }

    /* As `FamilyScorer.neighbours`. A gain that is far from 0 may be an estimate. */
    double neighbours(int child, const int *parents, int size, const uint8_t *optional, bool may_add,
                      double *gains, const int32_t *flag) {
        const int count = sample.variables.size();
        const double own = score(child, parents, size);
        std::vector<int> candidates;
        for (int u = 0; may_add && u < count && own > -HUGE_VAL; u++)
            if (optional[u] && !std::binary_search(parents, parents + size, u)) candidates.push_back(u);
        if (!candidates.empty() && reach(child, parents, size) <= own) candidates.clear();
        watch(flag), estimates.assign(count, 0);
        if (own == -HUGE_VAL) estimates.assign(count, NAN);
        else if (sample.children[child].has_numbers) estimate_by_regression(child, parents, size, candidates);
        if (sample.children[child].has_classes) estimate_by_logistic(child, parents, size, candidates);
        for (int j = 0; j < size && !fbn_stopped(flag); j++) {
            if ((gains[parents[j]] = estimates[parents[j]] + price_of(child, parents[j])) < -4 * DOUBT)
                continue;
            other.assign(parents, parents + size), other.erase(other.begin() + j);
            gains[parents[j]] = recalled(child, other) - own;
        }
        for (int u : candidates) {
            if (fabs(gains[u] = estimates[u] - price_of(child, u)) > DOUBT || fbn_stopped(flag)) continue;
            other.assign(parents, parents + size),
                other.insert(std::upper_bound(other.begin(), other.end(), u), u);
            gains[u] = recalled(child, other) - own;
        }
        watch(nullptr);
        return own;
    }
};

}  // namespace flexible
#endif
