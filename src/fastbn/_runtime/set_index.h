/* Numbers sets of variables in the order in which they are added: open addressing over flat arrays. */
#ifndef FASTBN_SET_INDEX_H
#define FASTBN_SET_INDEX_H

#include <stdint.h>

#include <utility>
#include <vector>

class fbn_set_index {
    std::vector<int> slots_ = std::vector<int>(16, -1), members_;
    std::vector<size_t> starts_ = {0};

    size_t slot_of(const int *set, int count) const {
        uint64_t hash = 0;
        for (int j = 0; j < count; j++) hash = (hash + set[j] + 1) * 0x9e3779b97f4a7c15u;
        for (size_t slot = hash >> 32;; slot++) {
            slot &= slots_.size() - 1;
            int number = slots_[slot], same = 0;
            if (number < 0) return slot;
            if (length(number) != count) continue;
            const int *held = members(number);
            while (same < count && held[same] == set[same]) same++;
            if (same == count) return slot;
        }
    }

  public:
    int size() const { return (int)starts_.size() - 1; }
    int length(int number) const { return (int)(starts_[number + 1] - starts_[number]); }
    const int *members(int number) const { return members_.data() + starts_[number]; }
    int find(const int *set, int count) const { return slots_[slot_of(set, count)]; }
    size_t bytes() const { return 4 * (slots_.capacity() + members_.capacity()) + 8 * starts_.capacity(); }
    void clear() { *this = fbn_set_index(); }
    void swap(fbn_set_index &other) { std::swap(*this, other); }

    /* The set's number, new or old. `set` must not point into this index. */
    int add(const int *set, int count) {
        size_t slot = slot_of(set, count);
        if (slots_[slot] >= 0) return slots_[slot];
        slots_[slot] = size();
        members_.insert(members_.end(), set, set + count);
        starts_.push_back(members_.size());
        if (2 * starts_.size() > slots_.size()) {
            slots_.assign(2 * slots_.size(), -1);
            for (int number = 0; number < size(); number++)
                slots_[slot_of(members(number), length(number))] = number;
        }
        return size() - 1;
    }
};

#endif
