/* The choice of each parent's term, by least squares. It reads only the rows that are trimmed. */
#ifndef FASTBN_FLEXIBLE_TERMS_H
#define FASTBN_FLEXIBLE_TERMS_H

#include "fastbn/_runtime/platform.h"
#include "fastbn/_scores/flexible/absorbed.h"

namespace flexible {

struct LeastSquares {
    int target = 0;               // the child's column: plain, or on its own scale
    std::vector<Member> members;  // the constant, and then each parent's
    int choices = 0;              // its own scale, and each line that is crossed: they cost a parameter
    double residual = 0, merit = 0;

    int parameters() const { return members.size() + 1 + choices; }
};

/* The rows that coefficients are fitted on: those of the moments, less the `trimmed`. */
struct Fitted {
    const double *weights;
    double rows;
    std::vector<int> trimmed;
};

struct Family {
    const Sample *sample;
    Moments *moments;
    const Numbers *numbers;
    const Block *child;
    std::vector<const Block *> parents;
    int room;  // for columns, the constant aside

    /* The normal log-likelihood of `rows` with this residual sum of squares, in the units of the target. */
    double normal_fit(int target, double residual, double rows) const {
        return -rows / 2 * (LOG_TWO_PI + 1 + log(std::max(residual / rows, numbers->floor[target])));
    }
};

template <class T> class Terms {
    struct Part {
        const Block *block;
        int first, width;
        unsigned bits, options[OPTIONS];  // of a discrete parent, every column is in
    };
    const Family *family;
    const Fitted *fitted;
    std::vector<Part> parts;  // the constant, the child, the parents, and then fine curves
    std::vector<double> squares;
    std::vector<size_t> next_wild;
    Aligned<T> values;
    Sweeper<T> all, few;
    Absorbed<T> absorbed;  // its part has no columns
    std::vector<double> heights;
    int slopes;

    void add_part(const Block &block, int width) {
        parts.push_back({&block, parts.empty() ? 0 : parts.back().first + parts.back().width, width, 0, {}});
    }

    void fill(const Part &a, const Part &b) {
        if (!a.width || !b.width) return;
        const T *sums = family->moments->between<T>(*a.block, *b.block, !fitted->trimmed.empty());
        for (int i = 0; i < a.width; i++)
            for (int j = 0; j < b.width; j++)
                all.at(a.first + i, b.first + j) = all.at(b.first + j, a.first + i) =
                    sums[i * b.block->width + j];
    }

    /* The sums lack a block's own wild rows already, since taking those out would cancel every digit. */
    void trim() {
        T *row = room(values, 2 * all.stride), *weighted = row + all.stride;
        std::fill_n(row, all.stride, T(0)), next_wild.assign(parts.size(), 0);
        for (int record : fitted->trimmed) {
            for (size_t p = 0; p < parts.size(); p++) {
                const Block &block = *parts[p].block;
                bool is_wild = false;
                for (size_t &i = next_wild[p];
                     block.has_wild && i < block.variable->wild.size() && block.variable->wild[i] <= record;
                     i++)
                    is_wild = block.variable->wild[i] == record;
                for (int j = 0; j < parts[p].width; j++)
                    row[parts[p].first + j] = is_wild ? 0 : block.at(j, record);
            }
            for (int j = 0; j < all.size; j++) weighted[j] = row[j] * family->moments->weights[record];
            take_out(all.cells.data(), all.size, all.stride, row, weighted);
            if (absorbed.block) absorbed.leave_out(record, weighted);
        }
    }

    /* Fill the matrix, and take in the constant, the discrete parents and the gaps. */
    void begin(double ridge = 0) {
        all.reset(parts.back().first + parts.back().width);
        for (size_t a = 0; a < parts.size(); a++)
            for (size_t b = 0; b <= a; b++) fill(parts[a], parts[b]);
        if (absorbed.block) absorbed.reset(all);
        for (const Part &part : parts)
            if (absorbed.block && part.width)
                absorbed.fill(*family->moments, *part.block, part.first, part.width, !fitted->trimmed.empty());
        room(squares, all.size);
        for (int j = 0; j < all.size; j++) squares[j] = all.get(j, j);
        trim();
        for (const Part &part : parts)
            for (int j = 0, place = part.first; j < part.width; j++, place++) {
                all.describe(place, *part.block, j, squares[place], fitted->rows);
                if (&part > &parts[1]) all.at(place, place) = all.at(place, place) * (1 + ridge);
            }
        if (absorbed.block) steps += absorbed.take_from(all);
        all.enter(0), slopes = 0;
        for (size_t p = 2; p < parts.size(); p++)
            if (parts[p].block->codes) {
                for (int j = 0; j < parts[p].width; j++) all.enter(parts[p].first + j);
                slopes += parts[p].width;
            }
        for (size_t p = 2; p < parts.size(); p++)
            if (parts[p].block->blank) set(parts[p], 0);
        steps += 600 + all.size * all.size * (3 + (slopes + fitted->trimmed.size()) / 6.0);
        if (absorbed.block) slopes += absorbed.block->width;
    }

    void set(Part &part, unsigned bits) {
        bits |= part.block->blank;
        slopes += fbn_popcount(bits) - fbn_popcount(part.bits);
        steps += fbn_popcount(bits ^ part.bits) * (60 + all.size * all.size / 5);
        all.set(part.first, part.width, part.bits = bits);
    }

    /* A column that the others gave may have something left once one of them has gone. */
    void refill() {
        for (const Part &part : parts)
            if (part.bits) all.set(part.first, part.width, part.bits);
    }

    /* Where both have their own scale, a line from the parent's to the child's plain one, or the other way.
     */
    bool is_crossed(const Part &part, unsigned bits, int target) const {
        const Variable *own = part.block->variable;
        if (!bits || part.block->id % 2 == 0 || own->lines + parts[1].width < 4) return false;
        return (bits & 3) == (target ? 1 : 2);
    }

    int crossings(int target) const {
        int count = 0;
        for (const Part &part : parts) count += is_crossed(part, part.bits, target);
        return count;
    }

    double merit(int target, double residual, int columns) const {
        return family->normal_fit(target, residual, fitted->rows) -
               family->sample->price * (columns + 2 + target) + family->numbers->log_jacobian[target];
    }

    /* Make the best change of one term, until none gains. Returns whether there was any. */
    bool improve(int target) {
        const Part *last = nullptr;
        for (size_t round = 0; round < 3 * parts.size(); round++) {
            const int crossed = crossings(target);
            double most = merit(target, all.residual(1 + target), slopes + crossed) + 1e-6;
            Part *best = nullptr;
            unsigned best_bits = 0;
            for (Part &part : parts) {
                bool is_copied = false;
                for (unsigned option : part.options) {
                    const unsigned bits = option | part.block->blank;
                    const int columns = slopes + fbn_popcount(bits) - fbn_popcount(part.bits);
                    if (&part == last || !option || bits == part.bits || columns > family->room) continue;
                    if (!is_copied) few.copy(all, part.first, part.width, 1 + target), is_copied = true;
                    const int change = is_crossed(part, bits, target) - is_crossed(part, part.bits, target);
                    few.set(0, part.width, bits);
                    const double own = merit(target, few.residual(part.width), columns + crossed + change);
                    if (own > most) most = own + 1e-6, best = &part, best_bits = option;
                    all.is_rough |= few.is_rough, steps += 300;
                }
            }
            if (!best || all.is_rough) break;
            set(*best, best_bits), refill(), last = best;
        }
        return last;
    }

    void note(int target, LeastSquares &fit) {
        fit.target = target, fit.residual = all.residual(1 + target), fit.members.clear();
        fit.choices = target + crossings(target);
        fit.merit = merit(target, fit.residual, slopes + crossings(target));
        for (const Part &part : parts) {
            for (int j = 0; j < part.width; j++)
                if (!part.first || part.block->codes || part.bits >> j & 1)
                    fit.members.push_back({part.block, j, all.coefficient(part.first + j, 1 + target)});
            if (part.block != absorbed.block) continue;
            absorbed.find_heights(all, 1 + target, heights), fit.members[0].coefficient = heights[0];
            for (int j = 0; j < part.block->width; j++)
                fit.members.push_back({part.block, j, heights[j + 1] - heights[0]});
            steps += heights.size() * (10 + 2 * parts.size());
        }
    }

    void set_lines(int target) {
        for (size_t p = 2; p < parts.size(); p++)
            if (const unsigned *own = parts[p].options; !parts[p].block->codes)
                set(parts[p], target && own[SCALED_LINE] ? own[SCALED_LINE] : own[LINE]);
        refill();
    }

    /* Offer a fine curve to each parent that has a curve in `chosen`, and keep the other terms as they are.
     */
    bool refine(int target, const std::vector<unsigned> &chosen) {
        for (size_t p = 2; p < chosen.size(); p++) {
            const Block &block = *parts[p].block;
            std::fill_n(parts[p].options, OPTIONS, 0);
            if (!block.variable->fine || chosen[p] != (block.variable->options[CURVE] | block.blank))
                continue;
            add_part(family->moments->fine(block), block.variable->fine);
            parts.back().options[0] = (1u << block.variable->fine) - 1;
        }
        if (parts.size() == chosen.size()) return false;
        for (Part &part : parts) part.bits = 0;
        begin();
        for (size_t p = 2; p < chosen.size(); p++)
            if (chosen[p]) set(parts[p], chosen[p]);
        return improve(target);
    }

    std::vector<unsigned> best_bits;

  public:
    enum { MOST_FITS = 4 };
    double steps = 0;  // cycles, if T were double
    double cycles() const { return steps * (std::is_same_v<T, double> ? 1 : 8); }

    /* The fits that are worth a look at their noise, or 0 if doubles are too rough. For each scale of the
     * child they are: all lines on that scale, and the best terms. A `ridge` above 0 asks for plain lines
     * alone. */
    int choose(const Family &own, const Fitted &rows, double ridge, LeastSquares *fits) {
        family = &own, fitted = &rows, parts.clear(), absorbed.choose(own.parents);
        add_part(own.moments->constant(), 1), add_part(*own.child, own.child->variable->lines);
        for (const Block *parent : own.parents) {
            add_part(*parent, parent == absorbed.block ? 0 : parent->width);
            std::copy_n(parent->variable->options, OPTIONS, parts.back().options);
        }
        begin(ridge);
        int count = 0, best = -1;
        bool is_best_improved = false;
        for (int target = 0; target < (ridge ? 1 : parts[1].width) && !all.is_rough; target++) {
            set_lines(target);
            if (target && slopes > own.room) break;
            note(target, fits[count++]);
            const bool is_improved = !ridge && improve(target);
            if (is_improved) note(target, fits[count++]);
            if (best >= 0 && fits[count - 1].merit <= fits[best].merit) continue;
            best = count - 1, is_best_improved = is_improved, best_bits.clear();
            for (const Part &part : parts) best_bits.push_back(part.bits);
        }
        if (!all.is_rough && is_best_improved && refine(fits[best].target, best_bits))
            note(fits[best].target, fits[best]);
        return all.is_rough ? 0 : count;
    }
};

}  // namespace flexible
#endif
