/* Sums of products of the variables' columns, on one weighting of the rows. Each is summed when first needed.
 */
#ifndef FASTBN_FLEXIBLE_MOMENTS_H
#define FASTBN_FLEXIBLE_MOMENTS_H

#include <memory>
#include <tuple>

#include "fastbn/_scores/flexible/sample.h"
#include "fastbn/_scores/flexible/twofold_loops.h"

namespace flexible {

enum { MOST_LEVELS = 256, MOST_WIDTH = 24 };  // the series have no such limit
enum { MOST_DENSE_SERIES = 100 };            // a fit that cannot absorb them costs their cube

/* Columns that go together: the constant, a number's, its fine curve's, or a discrete variable's.
 *
 * The common states have slots by falling rows, and the rare ones share the last. Each slot but the first and
 * the last has a column, which is 1 in its own rows and its share in the rare ones. So those get the mean. */
struct Block {
    int id = 0, width = 0;
    const Variable *variable = nullptr;
    const double *columns[MOST_WIDTH] = {};
    const uint16_t *codes = nullptr;
    std::vector<int> slots;
    std::vector<double> shares;
    std::vector<double> counts;  // of the common states, falling
    bool has_wild = false;
    unsigned blank =
        0;  // the bit of the column that marks gaps, where they are enough to have their own height

    int number() const { return (id - 1) / 2; }  // of the variable
    bool is_crowd() const { return codes && variable->is_series && width >= MOST_DENSE_SERIES; }
    double at_slot(int column, int slot) const { return slot > width ? shares[column] : slot == column + 1; }
    double at(int column, ptrdiff_t row) const {
        return codes ? at_slot(column, slots[codes[row]]) : columns[column][row];
    }
    /* From a sum for each slot, `step` apart, to one for each column. */
    template <class T> void fold(const T *by_slot, ptrdiff_t step, T *out, ptrdiff_t out_step) const {
        for (int j = 0; j < width; j++)
            out[j * out_step] = by_slot[(j + 1) * step] + by_slot[(width + 1) * step] * shares[j];
    }
};

struct Member {  // a column of a fit
    const Block *block;
    int column;
    double coefficient;
};

/* The columns of these parents where each has its fewest. */
static inline int fewest_columns(const std::vector<const Block *> &parents) {
    int count = 0;
    for (const Block *parent : parents) count += parent->codes ? parent->width : 1 + (parent->blank != 0);
    return count;
}

/* Rare states are not counted, so that a misspelt label costs nothing. */
static inline double configurations_of(const std::vector<const Block *> &parents) {
    double count = 1;
    for (const Block *parent : parents)
        count = std::min(count * std::max<size_t>(parent->counts.size(), 1), 1e280);
    return count;
}

/* The linear model counts the states that have the rows for a fit, but at least two of each parent. */
static inline double linear_configurations(const std::vector<const Block *> &parents, double rows_needed) {
    double count = 1;
    for (const Block *parent : parents) {
        int states = 0;
        for (double rows : parent->counts) states += rows >= rows_needed - NEARLY;
        if (parent->codes)
            count = std::min(count * std::max(states, std::min(parent->variable->arity, 2)), 1e280);
    }
    return count;
}

/* out[i * stride + j] is the weighted sum of a's column i times b's column j. */
template <class T>
static void block_products(const Block &a, const Block &b, const double *weights, ptrdiff_t rows, T *out,
                           ptrdiff_t stride) {
    if (!a.codes && !b.codes) {
        products(a.columns, a.width, b.columns, b.width, weights, rows, out, stride);
        for (int i = 0; &a == &b && i < a.width; i++)
            for (int j = 0; j < i; j++) out[j * stride + i] = out[i * stride + j];
        return;
    }
    const Block &states = a.codes ? a : b, &other = a.codes ? b : a;
    const int width = other.codes ? other.width + 2 : other.width;
    std::vector<T> sums((states.width + 2) * width), folded(states.width * width);
    for (ptrdiff_t row = 0; row < rows; row++) {
        T *own = &sums[states.slots[states.codes[row]] * width];
        if (other.codes) own += other.slots[other.codes[row]], *own = *own + weights[row];
        else
            for (int j = 0; j < width; j++) own[j] = own[j] + T(weights[row]) * other.columns[j][row];
    }
    for (int j = 0; j < width; j++) states.fold(&sums[j], width, &folded[j], width);
    for (int i = 0; i < states.width; i++)
        if (other.codes) other.fold(&folded[i * width], 1, out + i * stride, 1);
        else
            for (int j = 0; j < width; j++)
                out[a.codes ? i * stride + j : j * stride + i] = folded[i * width + j];
}

class Moments {
    const Sample &sample;
    std::vector<std::unique_ptr<Block>> blocks;
    template <class T> struct Store {
        std::vector<std::vector<uint32_t>> places;  // by two blocks, in `sums`; 0 until they are summed
        std::vector<T> sums = std::vector<T>(LANES);
    };
    std::tuple<Store<double>, Store<Twofold>> stores[2];  // of all the rows, and of the tame ones
    Aligned<double> tame_weights;
    size_t other_bytes = 0;

    void slot_states(Block &block, const Variable &variable) {
        std::vector<double> counts(variable.arity);
        std::vector<int> common;
        for (ptrdiff_t row = 0; row < sample.records; row++) counts[variable.codes[row]] += weights[row];
        for (int state = 0; state < variable.arity; state++)
            if (counts[state] >= FEWEST_ROWS - NEARLY) common.push_back(state);
        std::stable_sort(common.begin(), common.end(), [&](int a, int b) { return counts[a] > counts[b]; });
        block.codes = variable.codes;
        for (int state : common) block.counts.push_back(counts[state]);
        if (!variable.is_series) common.resize(std::min<size_t>(common.size(), MOST_LEVELS));
        block.width = std::max<int>(common.size(), 1) - 1;
        block.slots.assign(variable.arity, block.width + 1);
        double all = 0;
        for (size_t slot = 0; slot < common.size(); slot++)
            block.slots[common[slot]] = slot, all += counts[common[slot]];
        for (int j = 0; j < block.width; j++) block.shares.push_back(counts[common[j + 1]] / all);
    }

    const Block &block(int id) {
        if (blocks[id]) return *blocks[id];
        auto made = std::make_unique<Block>();
        made->id = id, made->width = 1, made->columns[0] = sample.ones;
        if (id) {
            const Variable &variable = *(made->variable = &sample.variables[(id - 1) / 2]);
            const int first = id % 2 ? 0 : variable.width;
            made->width = id % 2 ? variable.width : variable.fine;
            for (int j = 0; j < made->width; j++)
                made->columns[j] = variable.columns + (first + j) * sample.records;
            made->has_wild = !variable.wild.empty();
            if (variable.arity) slot_states(*made, variable);
            if (variable.arity && id % 2 == 0) {
                for (int &slot : made->slots) slot++;
                made->shares.assign(made->width += 2, 0);
            }
            if (id % 2 && variable.blank_column >= 0) {
                double blanks;
                dots(weights, made->columns + variable.blank_column, 1, sample.records, &blanks);
                made->blank = (blanks >= FEWEST_ROWS - NEARLY) << variable.blank_column;
            }
        }
        other_bytes += sizeof(Block) + 20 * made->slots.size();
        return *(blocks[id] = std::move(made));
    }

    template <class T> uint32_t add(Store<T> &store, const Block &a, const Block &b, bool is_tame) {
        auto &[places, sums] = store;
        const Block &low = a.id < b.id ? a : b, &high = a.id < b.id ? b : a;
        if (is_tame) tame_weights.assign(weights, weights + sample.records);
        if (places.empty()) places.resize(blocks.size()), other_bytes += 24 * blocks.size();
        for (const Block *own : {&a, &b}) {
            if (places[own->id].empty())
                places[own->id].resize(blocks.size()), other_bytes += 4 * blocks.size();
            if (is_tame && own->has_wild)
                for (int row : own->variable->wild) tame_weights[row] = 0;
        }
        const size_t first = sums.size() - LANES + 1, second = first + a.width * b.width;
        other_bytes += 3 * sizeof(T) * a.width * b.width;
        sums.resize(second + a.width * b.width + LANES);  // so that lanes may run past the last
        block_products(low, high, is_tame ? tame_weights.data() : weights, sample.records, &sums[first],
                       high.width);
        for (int i = 0; i < low.width; i++)
            for (int j = 0; j < high.width; j++)
                sums[second + j * low.width + i] = sums[first + i * high.width + j];
        places[high.id][low.id] = second, places[low.id][high.id] = first;
        return places[a.id][b.id];
    }

  public:
    const double *const weights;
    const double rows;

    Moments(const Sample &sample, int weighting)
        : sample(sample),
          blocks(2 * sample.variables.size() + 1),
          weights(sample.weightings[weighting]),
          rows(sample.rows[weighting]) {}

    const Block &constant() { return block(0); }
    const Block &of(int variable) { return block(2 * variable + 1); }
    const Block &fine(const Block &coarse) { return block(coarse.id + 1); }
    /* With a column for every slot of a discrete block, which is 1 in just its own rows. */
    const Block &by_slot(const Block &states) { return block(states.id + 1); }
    size_t bytes() const { return other_bytes + 8 * blocks.size() + 8 * tame_weights.size(); }

    /* a's columns by b's, which hold until the next call. `is_tame` leaves out the rows where either is wild.
     */
    template <class T = double> const T *between(const Block &a, const Block &b, bool is_tame) {
        is_tame &= a.has_wild || b.has_wild;
        Store<T> &store = std::get<Store<T>>(stores[is_tame]);
        uint32_t place = store.places.empty() || store.places[a.id].empty() ? 0 : store.places[a.id][b.id];
        if (!place) place = add(store, a, b, is_tame);
        return &store.sums[place];
    }
};

/* The rows that have weight, in runs by the states of some discrete variables. Each run is padded. */
class Configurations {
    std::vector<int> cells, numbers, next;

  public:
    struct Run {
        ptrdiff_t first, records;  // `records` leaves out the padding
    };
    std::vector<Run> runs;
    std::vector<int>
        order;  // the row at each place. Padding repeats a row, and `gather_weights` gives it none.

    /* By the states of the discrete blocks, or else by which of the numbers are blank. */
    void split(const std::vector<const Block *> &blocks, const double *weights, ptrdiff_t records,
               bool by_blanks = false) {
        int count = 1;
        cells.assign(records, 0);
        for (const Block *block : blocks) {
            if (by_blanks ? !block->blank : !block->codes) continue;
            const int arity = by_blanks ? 2 : block->variable->arity;
            const double *blanks = by_blanks ? block->columns[block->variable->blank_column] : nullptr;
            const auto state = [&](ptrdiff_t row) { return blanks ? (int)blanks[row] : block->codes[row]; };
            if ((int64_t)count * arity <= 4 * records) {
                for (ptrdiff_t row = 0; row < records; row++) cells[row] = cells[row] * arity + state(row);
                count *= arity;
                continue;
            }
            std::vector<int64_t> keys(records), seen;
            for (ptrdiff_t row = 0; row < records; row++)
                keys[row] = (int64_t)cells[row] * arity + state(row);
            seen = keys;
            std::sort(seen.begin(), seen.end());
            seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
            for (ptrdiff_t row = 0; row < records; row++)
                cells[row] = std::lower_bound(seen.begin(), seen.end(), keys[row]) - seen.begin();
            count = seen.size();
        }
        numbers.assign(count, 0), next.resize(count), runs.clear();
        for (ptrdiff_t row = 0; row < records; row++) numbers[cells[row]] += weights[row] > 0;
        ptrdiff_t size = 0;
        for (int cell = 0; cell < count; size += padded(numbers[cell++]))
            if (next[cell] = size; numbers[cell]) runs.push_back({size, numbers[cell]});
        order.resize(size);
        for (ptrdiff_t row = 0; row < records; row++)
            if (weights[row] > 0) order[next[cells[row]]++] = row;
        for (const Run &run : runs)
            std::fill_n(order.begin() + run.first + run.records, padded(run.records) - run.records,
                        order[run.first]);
    }

    void gather(const double *column, double *__restrict out) const {
        for (size_t place = 0; place < order.size(); place++) out[place] = column[order[place]];
    }
    void gather_weights(const double *weights, double *out) const {
        gather(weights, out);
        for (const Run &run : runs)
            std::fill(out + run.first + run.records, out + run.first + padded(run.records), 0);
    }
};

struct Separate {  // the fit of one configuration, on the members that are not discrete
    int row;       // that has the configuration
    double spread;
    std::vector<double> coefficients;
    bool is_by_blanks = false;  // it is then for the row's pattern of blanks, and adds to the pooled fit
    int only = -1;              // or the one discrete parent whose state it is for, and it adds to that too
};

}  // namespace flexible
#endif
