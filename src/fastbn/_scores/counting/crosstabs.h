/* Counts of one base set against many further variables, from few of the records.

   Each variable's commonest state is its 0. The table of a base that ends in p and y follows by subtraction
   from the tables that lack one of them, and from the records in which neither is 0: often a tenth of all.
   This is the saving of an ADtree (Moore and Lee, JAIR 1998), with only one path of tables held at a time.
   Bases that come in lexicographic order share most of that path.

   A table has a row for each cell of its base, and a lane for each state of a further variable. Lanes come
   in blocks of 16. Counts are of the narrowest type that holds the total weight. */
#ifndef FASTBN_CROSSTABS_H
#define FASTBN_CROSSTABS_H

#include <algorithm>
#include <vector>

#include "fastbn/_scores/counting/layout.h"
#include "fastbn/_scores/counting/slices.h"

/* One thread's path of tables. The cells of the root and a base together must number under 2 ** 16. */
struct fbn_crosstabs {
    virtual ~fbn_crosstabs() {}
    /* The variables that every base holds besides its own. */
    virtual void set_root(const int *variables, int size) = 0;
    /* Count a base of two or more, which rise, against the later variables from `first` to `last`. */
    virtual void count(const int *base, int size, int first, int last) = 0;
    /* From now on, read the counts without the base's member at this position. */
    virtual void sum_out(int position) = 0;
    /* The sum of `terms[count]` over the cells of the base and x. */
    virtual int64_t total(int x, const int64_t *terms) = 0;
    /* Those counts but for zeros; or for x = -1, those of the base alone. */
    virtual void gather(int x, std::vector<int64_t> &counts) = 0;
};

template <class Count>
class fbn_crosstabs_of final : public fbn_crosstabs {
    struct alignas(32) Row {
        Count lane[16];
    };
    struct Table { /* of a prefix and one more variable y: row = the prefix's cell * y's arity + y's state */
        uint64_t stamp = 0;
        int low = 0, high = 0; /* the blocks that it holds */
        size_t rows = 0;
        std::vector<Row> data;
        Row *block(int b) { return data.data() + (b - low) * rows; }
    };
    struct Cell {
        uint16_t index; /* among all cells */
        uint16_t row;   /* in the table of the prefix before */
    };
    struct Prefix {
        int variable = -1; /* its last */
        uint64_t stamp = 0;
        size_t span = 1;                     /* all cells, empty or not */
        std::vector<Cell> cells;             /* those that hold a record */
        std::vector<uint16_t> number, index; /* the place of an index in `cells`, and each record's index */
        std::vector<Table> tables;           /* by y */
        bool is_sliced = false;
        int fills = 0;       /* of its tables */
        double density = 1;  /* the share of the later variables that earlier prefixes of this length needed */
#ifdef FBN_X86
        fbn_slices slices;
#endif
    };

    const fbn_layout &layout_;
    std::vector<Prefix> path_ = std::vector<Prefix>(17);
    int depth_ = 0, y_ = 0, witness_ = 0, packed_block_ = -1;
    uint64_t stamps_ = 0;
    Table last_, margin_, *shown_ = &last_;
    std::vector<uint32_t> visited_, keys_; /* the records that a table reads, and the key of each */
    std::vector<Count> weights_;
    std::vector<Row> packed_; /* the rows of one block of `shown_` that are not all 0 */
    size_t packed_rows_ = 0;
    std::vector<uint16_t> slots_, slot_of_ = std::vector<uint16_t>(1 << 16);

    template <class Item>
    static Item *at_least(std::vector<Item> &items, size_t size) {
        if (items.size() < size) items.resize(size);
        return items.data();
    }

    /* The total weight in a row, from the lanes of a variable that the table is known to hold. */
    Count weight_of(Table &table, size_t row) {
        Count total = 0;
        for (int lane = layout_.first_lane[witness_]; lane < layout_.first_lane[witness_ + 1]; lane++)
            total += table.block(lane / 16)[row].lane[lane % 16];
        return total;
    }

    void index_by(Prefix &prefix, const Prefix &before, int variable) {
        uint16_t *index = at_least(prefix.index, 64 * layout_.words()), arity = (uint16_t)layout_.arity[variable];
        const uint16_t *old = before.index.data();
        const uint8_t *codes = layout_.codes[variable].data();
        size_t records = layout_.records;
        fbn_vectorised([=] {
            for (size_t i = 0; i < records; i++) index[i] = (uint16_t)(old[i] * arity + codes[i]);
        });
        prefix.span = before.span * arity;
    }

    void push(int variable, int low, int high) {
        Prefix &before = path_[depth_], &prefix = path_[depth_ + 1];
        Table &table = fill(before.tables[variable], depth_, variable, low, high);
        size_t arity = layout_.arity[variable], row = 0;
        index_by(prefix, before, variable);
        if (prefix.variable >= 0)
            prefix.density += (std::min(prefix.fills / later_than(prefix.variable), 1.0) - prefix.density) / 16;
        prefix.variable = variable, prefix.stamp = ++stamps_, prefix.is_sliced = false, prefix.fills = 0;
        prefix.cells.clear();
        prefix.tables.resize(layout_.arity.size());
        uint16_t *number = at_least(prefix.number, prefix.span);
        for (Cell cell : before.cells)
            for (size_t state = 0; state < arity; state++, row++)
                if (state == 0 || weight_of(table, row)) { /* the 0 stays, to be subtracted from */
                    number[cell.index * arity + state] = (uint16_t)prefix.cells.size();
                    prefix.cells.push_back({(uint16_t)(cell.index * arity + state), (uint16_t)row});
                }
        depth_++;
    }

    double later_than(int variable) const { return std::max((int)layout_.arity.size() - variable - 2, 1); }

    /* List the records that are in both sets, in their first `words`. */
    size_t visit(const Prefix &prefix, int y, const uint64_t *a, const uint64_t *b, size_t words) {
        return fbn_list({a, b, words, prefix.index.data(), layout_.codes[y].data(),
                         at_least(visited_, layout_.records + 16), at_least(keys_, layout_.records + 16)});
    }

    /* Count each record once, if slices are the cheaper way for this table and those that should follow. */
    bool add_slices(Table &table, Prefix &prefix, int y, int low, int high) {
#ifdef FBN_X86
        const int p = prefix.variable, arity = layout_.arity[y];
        const double records = layout_.rare_share[p] * layout_.records, blocks = high - low;
        const double slices = prefix.is_sliced ? prefix.slices.size() : records / 32 + prefix.cells.size() / 2.0;
        const double saved = layout_.rare_share[p] * layout_.rare_share[y] * (layout_.records - layout_.heavy) * (2 + 1.5 * blocks) -
                             slices * (arity - 1) * blocks * (fbn_has_popcount() ? 1.5 : 6);
        prefix.fills++;
        if (fbn_vectors == FBN_PORTABLE || saved <= 0) return false;
        if (!prefix.is_sliced) {
            const double tables = 1 + prefix.density * (later_than(y) - 1) * 0.7; /* later ones are narrower */
            if (saved * tables < 5 * records + 40 * slices * (blocks + 0.5)) return false;
            const uint64_t *rare = layout_.is_rare[p].data();
            const size_t count = visit(prefix, p, rare, rare, layout_.words());
            for (size_t i = 0; i < count; i++) keys_[i] = prefix.number[keys_[i] >> 8];
            prefix.slices.sort(visited_.data(), keys_.data(), count, prefix.cells.size(), (uint32_t)layout_.records,
                               layout_.lanes.size());
            prefix.is_sliced = true;
        }
        for (int b = low; b < high; b++)
            for (int state = 1; state < arity; state++)
                prefix.slices.count(layout_.lanes, layout_.first_lane[y] + state, b, table.block(b)[state].lane, 16 * arity);
        return true;
#else
        return false;
#endif
    }

    /* Add the listed records, each less a weight that is `counted` already. Records of one cell wait for each
       other's stores, so several blocks at a time cost little more than one. */
    template <int BLOCKS>
    void add_records(Table &table, const Prefix &prefix, uint32_t arity, int first, size_t visits, Count counted) {
        static const Count bit[16] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
        Row *rows[BLOCKS];
        const uint16_t *lanes[BLOCKS], *number = prefix.number.data();
        const uint32_t *records = visited_.data(), *keys = keys_.data();
        const Count *weights = weights_.data();
        for (int b = 0; b < BLOCKS; b++) rows[b] = table.block(first + b), lanes[b] = layout_.lanes[first + b].data();
        for (size_t i = 0; i < visits; i++) {
            const uint32_t record = records[i], place = number[keys[i] >> 8] * arity + (keys[i] & 255);
            const Count weight = weights[record] - counted;
            for (int b = 0; b < BLOCKS; b++) {
                Count *row = rows[b][place].lane, bits = lanes[b][record];
                FBN_EACH_OF(16) row[l] += weight & (Count)(0 - ((Count)(bits & bit[l]) == bit[l]));
            }
        }
    }

    static void subtract(Row &from, const Row &row) { FBN_EACH_OF(16) from.lane[l] -= row.lane[l]; }

    /* Fill the rows in which p or y is 0. Each cell with p = 0 comes before its siblings. */
    static void complete(Row *own, const Prefix &prefix, const Row *no_y, const Row *no_p, int p_arity, int arity) {
        Row *common = own;
        size_t end = 0;
        for (Cell cell : prefix.cells) {
            if (cell.row == end) {
                for (int state = 0; state < arity; state++) own[state] = no_p[state];
                common = own, no_p += arity, end += p_arity;
            } else {
                Row rest = no_y[cell.row];
                for (int state = 1; state < arity; state++) {
                    subtract(rest, own[state]);
                    subtract(common[state], own[state]);
                }
                own[0] = rest;
                subtract(common[0], rest);
            }
            own += arity;
        }
    }

    /* Make `table` hold the blocks from `low` to before `high`, for the prefix at `depth` and y. */
    Table &fill(Table &table, int depth, int y, int low, int high) {
        const Prefix &prefix = path_[depth];
        int p = prefix.variable, arity = layout_.arity[y];
        if (table.stamp != prefix.stamp || low < table.low) {
            table.stamp = prefix.stamp, table.low = table.high = low;
            table.rows = prefix.cells.size() * arity;
        }
        if (high <= table.high) return table;
        low = table.high;
        Table *no_y = depth ? &fill(path_[depth - 1].tables[p], depth - 1, p, low, high) : nullptr;
        Table *no_p = depth ? &fill(path_[depth - 1].tables[y], depth - 1, y, low, high) : nullptr;
        at_least(table.data, (high - table.low) * table.rows);
        const bool is_sliced = depth && add_slices(table, path_[depth], y, low, high);
        const uint64_t *any = layout_.is_any.data();
        const size_t visits = visit(prefix, y, depth ? layout_.is_rare[p].data() : any,
                                    depth ? layout_.is_rare[y].data() : any, is_sliced ? (layout_.heavy + 63) / 64 : layout_.words());
        fbn_vectorised([&] {
            if (!is_sliced) memset((void *)table.block(low), 0, (high - low) * table.rows * sizeof(Row));
            int b = low;
            for (; b + 3 <= high; b += 3) add_records<3>(table, prefix, arity, b, visits, is_sliced);
            if (high - b == 2) add_records<2>(table, prefix, arity, b, visits, is_sliced);
            if (high - b == 1) add_records<1>(table, prefix, arity, b, visits, is_sliced);
            for (b = low; depth && b < high; b++)
                complete(table.block(b), prefix, no_y->block(b), no_p->block(b), layout_.arity[p], arity);
        });
        table.high = high;
        return table;
    }

    const Row *pack(int block) {
        if (block == packed_block_) return packed_.data();
        Row *packed = at_least(packed_, shown_->rows + 1), *next = packed;
        const Row *row = shown_->block(block), *end = row + shown_->rows;
        fbn_vectorised([&] {
            for (; row < end; row++) {
                uint64_t words[sizeof(Row) / 8], any = 0;
                memcpy(words, row, sizeof(Row));
                for (uint64_t word : words) any |= word;
                *next = *row;
                next += any != 0;
            }
        });
        packed_block_ = block, packed_rows_ = next - packed;
        return packed;
    }

  public:
    fbn_crosstabs_of(const fbn_layout &layout) : layout_(layout) {}

    void set_root(const int *variables, int size) override {
        Prefix &root = path_[0];
        root.index.assign(64 * layout_.words(), 0);
        if (weights_.empty()) weights_.assign(layout_.weights.begin(), layout_.weights.end());
        root.span = 1, root.stamp = ++stamps_, depth_ = 0;
        for (int j = 0; j < size; j++) index_by(root, root, variables[j]);
        root.cells.clear(), root.number.clear();
        root.tables.resize(layout_.arity.size());
        for (size_t cell = 0; cell < root.span; cell++) {
            root.cells.push_back({(uint16_t)cell, 0});
            root.number.push_back((uint16_t)cell);
        }
    }

    void count(const int *base, int size, int first, int last) override {
        int low = layout_.first_lane[first] / 16, high = (layout_.first_lane[last + 1] + 15) / 16, same = 0;
        while (same < depth_ && same < size - 1 && path_[same + 1].variable == base[same]) same++;
        depth_ = same, witness_ = first, y_ = base[size - 1];
        while (depth_ < size - 1) push(base[depth_], low, high);
        last_.stamp = 0, packed_block_ = -1;
        shown_ = &fill(last_, depth_, y_, low, high);
    }

    void sum_out(int position) override {
        const Prefix &prefix = path_[depth_];
        shown_ = &margin_, packed_block_ = -1;
        if (position >= depth_ - 1) { /* the path already holds these two */
            int other = position == depth_ ? prefix.variable : y_;
            shown_ = &fill(path_[depth_ - 1].tables[other], depth_ - 1, other, last_.low, last_.high);
            return;
        }
        uint32_t inner = (uint32_t)(prefix.span / path_[position + 1].span), arity = layout_.arity[y_];
        uint32_t outer = (uint32_t)(prefix.span / path_[position].span), slots = 0;
        size_t cells = prefix.cells.size();
        uint16_t *slot = at_least(slots_, 2 * cells), *key = slot + cells;
        for (size_t i = 0; i < cells; i++) {
            uint32_t index = prefix.cells[i].index, merged = index / outer * inner + index % inner;
            bool is_new = slot_of_[merged] >= slots || key[slot_of_[merged]] != merged;
            slot_of_[merged] = slot[i] = is_new ? (uint16_t)slots : slot_of_[merged];
            key[slots] = (uint16_t)merged;
            slots += is_new;
        }
        margin_.low = last_.low, margin_.rows = slots * arity;
        size_t size = (last_.high - last_.low) * margin_.rows;
        memset((void *)at_least(margin_.data, size), 0, size * sizeof(Row));
        fbn_vectorised([&] {
            for (int b = last_.low; b < last_.high; b++) {
                const Row *from = last_.block(b);
                Row *rows = margin_.block(b);
                for (size_t i = 0; i < cells; i++)
                    for (Row *to = rows + slot[i] * arity, *end = to + arity; to < end; to++, from++)
                        FBN_EACH_OF(16) to->lane[l] += from->lane[l];
            }
        });
    }

    int64_t total(int x, const int64_t *terms) override {
        int64_t total = 0, other = 0;
        for (int lane = layout_.first_lane[x], end = layout_.first_lane[x + 1]; lane < end; lane++) {
            const Row *row = pack(lane / 16), *last = row + packed_rows_;
            int l = lane % 16;
            if (lane + 1 < end && l < 15) {
                for (lane++; row < last; row++) total += terms[row->lane[l]], other += terms[row->lane[l + 1]];
            } else {
                for (; row < last; row++) total += terms[row->lane[l]];
            }
        }
        return total + other;
    }

    void gather(int x, std::vector<int64_t> &counts) override {
        size_t size = 0;
        counts.resize(shown_->rows * (x < 0 ? 1 : layout_.arity[x]) + 1);
        int64_t *out = counts.data();
        if (x < 0) {
            for (size_t row = 0; row < shown_->rows; row++) out[size] = weight_of(*shown_, row), size += out[size] != 0;
        } else {
            for (int lane = layout_.first_lane[x]; lane < layout_.first_lane[x + 1]; lane++)
                for (const Row *row = pack(lane / 16), *end = row + packed_rows_; row < end; row++)
                    out[size] = row->lane[lane % 16], size += out[size] != 0;
        }
        counts.resize(size);
    }
};

static inline fbn_crosstabs *fbn_new_crosstabs(const fbn_layout &layout, int count_bytes) {
    if (count_bytes == 2) return new fbn_crosstabs_of<uint16_t>(layout);
    if (count_bytes == 4) return new fbn_crosstabs_of<uint32_t>(layout);
    return new fbn_crosstabs_of<uint64_t>(layout);
}

#endif
