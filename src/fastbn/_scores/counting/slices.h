/* Records sorted by cell and turned on their side, so that one popcount counts 32 of them in a lane.

   Sorting costs about as much as counting two tables record by record. After it, each table costs a tenth. */
#ifndef FASTBN_SLICES_H
#define FASTBN_SLICES_H

#include <vector>

#include "fastbn/_runtime/platform.h"
#include "fastbn/_runtime/vectors.h"

#ifdef FBN_X86

struct alignas(64) fbn_slice { /* a bit for each of 32 records of one cell, in each lane of a block */
    uint32_t lane[16];
};

/* `records` has 32 for each slice, and `lanes` has 16 bits for each record. */
FBN_AVX2 static inline void fbn_turn(const uint32_t *records, size_t count, const uint16_t *lanes, fbn_slice *out) {
    for (const fbn_slice *end = out + count; out < end; out++, records += 32) {
        __m128i eights[4];
        for (int i = 0; i < 4; i++) {
            const uint32_t *r = records + 8 * i;
            eights[i] = _mm_setr_epi16(lanes[r[0]], lanes[r[1]], lanes[r[2]], lanes[r[3]], lanes[r[4]], lanes[r[5]],
                                       lanes[r[6]], lanes[r[7]]);
        }
        const __m256i a = _mm256_set_m128i(eights[0], eights[1]), b = _mm256_set_m128i(eights[2], eights[3]);
        const __m256i byte = _mm256_set1_epi16(255);
        __m256i low = _mm256_packus_epi16(a & byte, b & byte);
        __m256i high = _mm256_packus_epi16(_mm256_srli_epi16(a, 8), _mm256_srli_epi16(b, 8));
        for (int l = 7; l >= 0; l--, low = _mm256_add_epi8(low, low), high = _mm256_add_epi8(high, high))
            out->lane[l] = _mm256_movemask_epi8(low), out->lane[8 + l] = _mm256_movemask_epi8(high);
    }
}

struct fbn_slice_pass {
    const fbn_slice *slices;
    const uint32_t *masks; /* one lane of other slices of the same records */
    const uint16_t *cells; /* of each slice; it is followed by one that differs from the last */
    size_t count, stride;  /* the slices, and the counts from one cell's row to the next */
};

/* Each cell's row of `rows` gets how many of its records are in the mask and in each lane. A row is stored
   again after each slice, which is quicker than a branch on where the cell ends. */
template <class Count> FBN_AVX2 static void fbn_count_by_nibbles(const fbn_slice_pass pass, Count *rows) {
    typedef uint32_t Sums __attribute__((vector_size(32)));
    typedef Count Half __attribute__((vector_size(8 * sizeof(Count)), aligned(2), may_alias));
    const __m256i nibble = _mm256_set1_epi8(15), bytes = _mm256_set1_epi8(1), pairs = _mm256_set1_epi16(1);
    const __m256i table = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    Sums sums[2] = {};
    for (size_t i = 0; i < pass.count; i++) {
        const __m256i mask = _mm256_set1_epi32(pass.masks[16 * i]);
        const __m256i low = mask & nibble, high = _mm256_srli_epi16(mask, 4) & nibble;
        const uint32_t goes_on = 0 - (pass.cells[i] == pass.cells[i + 1]);
        Half *row = (Half *)(rows + pass.cells[i] * pass.stride);
        for (int half = 0; half < 2; half++) {
            const __m256i bits = ((const __m256i *)(pass.slices + i))[half];
            const __m256i counts = _mm256_add_epi8(_mm256_shuffle_epi8(table, bits & low),
                                                   _mm256_shuffle_epi8(table, _mm256_srli_epi16(bits, 4) & high));
            sums[half] += (Sums)_mm256_madd_epi16(_mm256_maddubs_epi16(counts, bytes), pairs);
            row[half] = __builtin_convertvector(sums[half], Half);
            sums[half] &= goes_on;
        }
    }
}

template <class Count> FBN_POPCOUNT static void fbn_count_by_popcount(const fbn_slice_pass pass, Count *rows) {
    typedef uint32_t Sums __attribute__((vector_size(64)));
    typedef Count Row __attribute__((vector_size(16 * sizeof(Count)), aligned(2), may_alias));
    Sums sums = {};
    for (size_t i = 0; i < pass.count; i++) {
        sums += (Sums)_mm512_popcnt_epi32(_mm512_load_si512(pass.slices + i) & _mm512_set1_epi32(pass.masks[16 * i]));
        *(Row *)(rows + pass.cells[i] * pass.stride) = __builtin_convertvector(sums, Row);
        sums &= 0 - (uint32_t)(pass.cells[i] == pass.cells[i + 1]);
    }
}

/* The chosen records of one prefix of a base. Each counts once, whatever its weight. */
class fbn_slices {
    std::vector<uint32_t> records_, next_;
    std::vector<uint16_t> cells_;
    std::vector<std::vector<fbn_slice>> blocks_;
    std::vector<uint8_t> is_turned_;

    const fbn_slice *block(int b, const std::vector<std::vector<uint16_t>> &lanes) {
        if (!is_turned_[b]) {
            if (blocks_[b].size() < size()) blocks_[b].resize(size());
            fbn_turn(records_.data(), size(), lanes[b].data(), blocks_[b].data());
            is_turned_[b] = true;
        }
        return blocks_[b].data();
    }

  public:
    size_t size() const { return cells_.size() - 1; }

    /* The record `padding` is in no lane. */
    void sort(const uint32_t *records, const uint32_t *cells, size_t count, size_t all_cells, uint32_t padding,
              size_t blocks) {
        next_.assign(all_cells, 0), cells_.clear();
        uint32_t *next = next_.data();
        for (size_t i = 0; i < count; i++) next[cells[i]]++;
        for (size_t cell = 0; cell < all_cells; cell++) {
            const uint32_t first = 32 * (uint32_t)cells_.size();
            for (uint32_t i = 0; i < next[cell]; i += 32) cells_.push_back((uint16_t)cell);
            next[cell] = first;
        }
        records_.assign(32 * cells_.size(), padding), cells_.push_back(UINT16_MAX);
        uint32_t *sorted = records_.data();
        for (size_t i = 0; i < count; i++) sorted[next[cells[i]]++] = records[i];
        blocks_.resize(blocks), is_turned_.assign(blocks, false);
    }

    /* Count block b among the records that have `lane`, into rows of 16 that are `stride` apart. */
    template <class Count>
    void count(const std::vector<std::vector<uint16_t>> &lanes, int lane, int b, Count *rows, size_t stride) {
        if (!size()) return;
        const fbn_slice_pass pass = {block(b, lanes), block(lane / 16, lanes)->lane + lane % 16, cells_.data(),
                                     size(), stride};
        fbn_has_popcount() ? fbn_count_by_popcount(pass, rows) : fbn_count_by_nibbles(pass, rows);
    }
};

#endif
#endif
