/* A discrete parent of many states, taken out of a matrix of sums in time that is linear in their number:
 * its columns are never made. Lovell, "Seasonal adjustment of economic time series..." (1963).
 *
 * The fit is that of `Block`'s columns. A state whose rows are all trimmed has the mean, as a rare one does. */
#ifndef FASTBN_FLEXIBLE_ABSORBED_H
#define FASTBN_FLEXIBLE_ABSORBED_H

#include "fastbn/_scores/flexible/sweeper.h"

namespace flexible {

template <class T> class Absorbed {
    enum { FEWEST_COLUMNS = 12 };  // with fewer, sweeping them is as quick
    // A row for each slot: its sums of the matrix's columns, the constant's first, and after `take_from` the
    // heights that fit each column alone.
    Aligned<T> cells, scratch;
    std::vector<double> shares;
    int size, stride, rare;

    T *row(int slot) { return &cells[(size_t)slot * stride]; }

  public:
    const Block *block = nullptr;

    /* The parent with the most columns, if they are many. */
    void choose(const std::vector<const Block *> &parents) {
        block = nullptr;
        for (const Block *parent : parents)
            if (parent->codes && parent->width >= (block ? block->width + 1 : FEWEST_COLUMNS)) block = parent;
    }

    void reset(const Sweeper<T> &sums) {
        size = sums.size, stride = sums.stride, rare = block->width + 1;
        std::fill_n(room(cells, (size_t)(rare + 1) * stride), (size_t)(rare + 1) * stride, T(0));
        room(scratch, 3 * stride);
    }

    /* The first `width` columns of `other` are the matrix's from `first` on. */
    void fill(Moments &moments, const Block &other, int first, int width, bool is_tame) {
        const T *sums = moments.between<T>(moments.by_slot(*block), other, is_tame);
        for (int slot = 0; slot <= rare; slot++) std::copy_n(sums + slot * other.width, width, row(slot) + first);
    }

    void leave_out(int record, const T *weighted) {
        T *own = row(block->slots[block->codes[record]]);
        for (int j = 0; j < size; j++) own[j] = own[j] - weighted[j];
    }

    /* Leave in `sums` what the constant and the states do not explain. Returns the cycles. */
    double take_from(Sweeper<T> &sums) {
        T *means = scratch.data(), *miss = means + stride, *pulls = miss + stride;
        const auto centre = [&](int slot) {
            const T inverse = T(1) / row(slot)[0];
            for (int j = 0; j < stride; j++) means[j] = row(slot)[j] * inverse;
            take_out(sums.cells.data(), size, stride, row(slot), means);
            std::copy_n(means, stride, row(slot)), row(slot)[0] = inverse;
        };
        double all = 0;
        shares.assign(rare, 0);
        for (int slot = 0; slot < rare; slot++)
            if ((double)row(slot)[0] > NEARLY * block->counts[slot])
                all += shares[slot] = block->counts[slot], centre(slot);
        for (double &share : shares) share /= all ? all : 1;
        // The rare rows must have the others' mean. What their own misses that by is shared out.
        if ((double)row(rare)[0] > NEARLY && all) {
            centre(rare), std::copy_n(row(rare), stride, miss);
            T variance = row(rare)[0];
            for (int slot = 0; slot < rare; slot++) {
                for (int j = 0; j < size; j++) miss[j] = miss[j] - row(slot)[j] * shares[slot];
                variance = variance + row(slot)[0] * shares[slot] * shares[slot];
            }
            miss[0] = 0;
            for (int j = 0; j < stride; j++) pulls[j] = -miss[j] / variance;
            take_out(sums.cells.data(), size, stride, miss, pulls);
            for (int slot = 0; slot < rare; slot++)
                for (int j = 1; j < size; j++)
                    row(slot)[j] = row(slot)[j] - pulls[j] * row(slot)[0] * shares[slot];
        }
        for (int j = 0; j < size; j++) sums.at(0, j) = sums.at(j, 0) = 0;
        return rare * size * (4 + size / 6.0);
    }

    /* The heights of the slots, beside the columns that are in the fit of `target`. */
    void find_heights(const Sweeper<T> &sums, int target, std::vector<double> &heights) {
        heights.resize(rare);
        for (int slot = 0; slot < rare; slot++) heights[slot] = (double)row(slot)[target];
        for (int j = 1; j < size; j++)
            if (const double slope = sums.coefficient(j, target))
                for (int slot = 0; slot < rare; slot++) heights[slot] -= slope * (double)row(slot)[j];
        double mean = 0;
        for (int slot = 0; slot < rare; slot++) mean += shares[slot] * heights[slot];
        for (int slot = 0; slot < rare; slot++) heights[slot] = shares[slot] ? heights[slot] : mean;
    }
};

}  // namespace flexible
#endif
