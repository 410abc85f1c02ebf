/* The families within a class, and which of them explain each row.
 *
 * A class has one vector of parameters: the root of its share; the roots of its tables' probabilities; and for
 * each line its intercept, its slopes and the log of its spread. Its sums have the same places as far as the
 * lines. With v = (1, parents, child), a line's sums are the lower triangle of a matrix G, a vector g and its
 * rows n. They say that the residuals t'v cost t'Gt / 2 + g't - n ln(t's last), which is exact for normal noise.
 */
#ifndef FASTBN_CLASSES_FAMILIES_H
#define FASTBN_CLASSES_FAMILIES_H

#include <numeric>

#include "fastbn/_model/classes/lanes.h"

namespace classes {

enum { GAP = 65535, MOST_JOINTS = 128, ROWS_A_JOINT = 8 };  // of one bundle

struct Shape {  // a `Noise`. Its mode is before the shift and the stretch.
    double skew, tail, degrees, shift, stretch, log_constant, mode;
};

struct Family {  // of the column with its own place in the list, in which parents come first
    const uint16_t *states;  // null for a number
    const double *numbers;  // NaN where unknown
    std::vector<int> switches, regressors;  // the parents that are labels, and those that are numbers
    int arity, groups, parameters_at, sums_at;
    bool is_pooled, is_shaped, is_held;  // the classes share its slopes and spread; not normal; cannot collapse
    double floor;
    Shape shape;

    int width() const { return (int)regressors.size() + 2; }
    int sums_size() const { return width() * (width() + 1) + 1; }
    bool knows(ptrdiff_t row) const { return states ? states[row] != GAP : numbers[row] == numbers[row]; }
};

/* Unknown cells of one row that families tie together. One with no known descendant is in no piece. */
struct Piece {
    ptrdiff_t row, first;  // in `members`: its labels, its numbers, and then the families that hold them
    int labels, numbers, families;
    double completions;  // of its labels
};

/* Neighbouring small tables. A row looks up all its cells in them at once, as one joint cell. */
struct Bundle {
    std::vector<int> families;
    std::vector<int32_t> joints;  // by the mixed-radix number of its cells, in which 0 is none; -1 until met
};

struct Layout {
    std::vector<Family> families;
    const double *weights;
    int parameters, sums;  // of one class
    ptrdiff_t rows;
    std::vector<int> lines;
    std::vector<int32_t> cells;  // joint ones, of the tables whose family is known: from a row's `first_cell`
    std::vector<int32_t> parts, first_part = {0};  // the tables' own cells, in each joint one
    std::vector<ptrdiff_t> first_cell, first_piece;
    std::vector<int32_t> groups;  // by line and row; -1 unless its family is known
    std::vector<Piece> pieces;
    std::vector<int> members;
    double completions = 0, most_completions = 0;
    int most_numbers = 0;

    template <class States> FBN_IN_LOOP int group_of(const Family &family, const States &state) const {
        int group = 0;
        for (int parent : family.switches) group = group * families[parent].arity + state(parent);
        return group;
    }

    void index() {
        const int count = (int)families.size();
        for (int v = 0; v < count; v++)
            if (!families[v].states) lines.push_back(v);
        groups.assign(lines.size() * rows, -1);
        std::vector<Bundle> bundles = bundled();
        cells.reserve(bundles.size() * rows);
        first_cell.assign(rows + 1, 0), first_piece.assign(rows + 1, 0);
        std::vector<char> is_known(count), matters(count);
        std::vector<int> leader(count), cell(count), broken;
        for (ptrdiff_t row = 0; row < rows; row++) {
            for (int v = 0; v < count; v++) matters[v] = is_known[v] = families[v].knows(row);
            broken.clear();
            for (int v = count - 1, line = (int)lines.size(); v >= 0; v--) {
                const Family &family = families[v];
                line -= !family.states, cell[v] = -1;
                if (!matters[v]) continue;
                bool is_whole = is_known[v];
                for (int parent : family.switches) matters[parent] = true, is_whole &= is_known[parent];
                for (int parent : family.regressors) matters[parent] = true, is_whole &= is_known[parent];
                if (!is_whole) {
                    broken.push_back(v);
                    continue;
                }
                const int group = group_of(family, [&](int parent) { return families[parent].states[row]; });
                if (family.states) cell[v] = group * family.arity + family.states[row];
                else groups[line * rows + row] = group;
            }
            for (Bundle &bundle : bundles) add_joint(bundle, cell);
            if (!broken.empty()) add_pieces(row, broken, is_known, leader);
            first_cell[row + 1] = cells.size(), first_piece[row + 1] = pieces.size();
        }
    }

  private:
    std::vector<Bundle> bundled() const {
        std::vector<Bundle> bundles;
        const size_t most = std::min<size_t>(MOST_JOINTS, rows / ROWS_A_JOINT);
        for (int v = 0; v < (int)families.size(); v++) {
            if (!families[v].states) continue;
            const size_t radix = (size_t)families[v].groups * families[v].arity + 1;
            if (bundles.empty() || bundles.back().joints.size() * radix > most) bundles.push_back({{}, {-1}});
            bundles.back().families.push_back(v);
            bundles.back().joints.assign(bundles.back().joints.size() * radix, -1);
        }
        return bundles;
    }

    void add_joint(Bundle &bundle, const std::vector<int> &cell) {
        size_t key = 0;
        for (int v : bundle.families) key = key * (families[v].groups * families[v].arity + 1) + (cell[v] + 1);
        if (!key) return;
        if (bundle.joints[key] < 0) {
            bundle.joints[key] = (int32_t)first_part.size() - 1;
            for (int v : bundle.families)
                if (cell[v] >= 0) parts.push_back(families[v].parameters_at + cell[v]);
            first_part.push_back((int32_t)parts.size());
        }
        cells.push_back(bundle.joints[key]);
    }

    /* An unknown cell that matters has a broken family of its own, so joining families joins the cells. */
    void add_pieces(ptrdiff_t row, const std::vector<int> &broken, const std::vector<char> &is_known,
                    std::vector<int> &leader) {
        const auto find = [&](int v) {
            while (leader[v] != v) v = leader[v] = leader[leader[v]];
            return v;
        };
        for (int v : broken) leader[v] = v;
        for (int v : broken)
            for (const auto *parents : {&families[v].switches, &families[v].regressors})
                for (int parent : *parents)
                    if (!is_known[parent]) leader[find(parent)] = find(v);
        for (int head : broken) {
            if (find(head) != head) continue;
            Piece piece = {row, (ptrdiff_t)members.size(), 0, 0, 0, 1};
            for (int v : broken)
                if (find(v) == head && !is_known[v] && families[v].states)
                    members.push_back(v), piece.labels++, piece.completions *= families[v].arity;
            for (int v : broken)
                if (find(v) == head && !is_known[v] && !families[v].states) members.push_back(v), piece.numbers++;
            for (int v : broken)
                if (find(v) == head) members.push_back(v), piece.families++;
            pieces.push_back(piece);
            completions += piece.labels ? piece.completions : 0;
            most_completions = std::max(most_completions, piece.completions);
            most_numbers = std::max(most_numbers, piece.numbers);
        }
    }
};

}  // namespace classes
#endif
