/* The records as `crosstabs.h` reads them, and the lists of those that a table must read. */
#ifndef FASTBN_LAYOUT_H
#define FASTBN_LAYOUT_H

#include <algorithm>
#include <vector>

#include "fastbn/_runtime/platform.h"
#include "fastbn/_runtime/vectors.h"

/* It is made once for all threads. Arrays of records are padded with zeros, by one at least, to whole words. */
struct fbn_layout {
    size_t records = 0;
    std::vector<uint32_t> order; /* the heavy records come first: those whose weight is not 1 */
    std::vector<int64_t> weights;
    size_t heavy = 0;
    std::vector<int> arity, first_lane = {0};
    std::vector<std::vector<uint8_t>> codes;
    std::vector<std::vector<uint64_t>> is_rare; /* a bit for each record whose state is not 0 */
    std::vector<uint64_t> is_any;
    std::vector<double> rare_share;
    std::vector<std::vector<uint16_t>> lanes; /* by block and record */

    size_t words() const { return records / 64 + 1; }

    void start(const std::vector<int64_t> &given) {
        records = given.size(), is_any.resize(words());
        for (size_t i = 0; i < records; i++) order.push_back((uint32_t)i), is_any[i / 64] |= 1ULL << i % 64;
        heavy = std::stable_partition(order.begin(), order.end(), [&](uint32_t i) { return given[i] != 1; }) - order.begin();
        for (uint32_t i : order) weights.push_back(given[i]);
    }

    /* The next variable, of at most 256 states. */
    void add(const uint16_t *column, int states) {
        std::vector<size_t> seen(states);
        for (size_t i = 0; i < records; i++) seen[column[i]]++;
        int common = (int)(std::max_element(seen.begin(), seen.end()) - seen.begin()), first = first_lane.back();
        arity.push_back(states);
        first_lane.push_back(first + states);
        rare_share.push_back(1 - (double)seen[common] / records);
        while (16 * (int)lanes.size() < first + states) lanes.emplace_back(64 * words());
        uint8_t *own = codes.emplace_back(64 * words()).data();
        uint64_t *rare = is_rare.emplace_back(words()).data();
        uint8_t recoded[256];
        for (int state = 0; state < states; state++) recoded[state] = (uint8_t)state;
        std::swap(recoded[0], recoded[common]);
        for (size_t i = 0; i < records; i++) {
            unsigned state = recoded[column[order[i]]], lane = first + state;
            own[i] = (uint8_t)state;
            rare[i / 64] |= (uint64_t)(state != 0) << i % 64;
            lanes[lane / 16][i] |= (uint16_t)(1 << lane % 16);
        }
    }
};

struct fbn_listing {
    const uint64_t *a, *b; /* a record is listed if it has a bit in both */
    size_t words;
    const uint16_t *index;
    const uint8_t *codes;
    uint32_t *records, *keys; /* a key is 256 times the record's index, plus its code. Both have room for 16 more. */
};

static inline size_t fbn_list_plain(const fbn_listing own) {
    size_t count = 0;
    for (size_t w = 0; w < own.words; w++)
        for (uint64_t word = own.a[w] & own.b[w]; word; word &= word - 1, count++) {
            const uint32_t i = own.records[count] = (uint32_t)(64 * w + fbn_lowest_bit(word));
            own.keys[count] = own.index[i] << 8 | own.codes[i];
        }
    return count;
}

#ifdef FBN_X86
FBN_AVX512 static inline size_t fbn_list_avx512(const fbn_listing own) {
    size_t count = 0;
    for (size_t w = 0; w < own.words; w++) {
        uint64_t word = own.a[w] & own.b[w];
        __m512i records = _mm512_add_epi32(_mm512_set1_epi32((int)(64 * w)),
                                           _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
        for (size_t i = 64 * w; i < 64 * w + 64; i += 16, word >>= 16) {
            const __mmask16 is_in = (__mmask16)word;
            const __m512i index = _mm512_maskz_cvtepu16_epi32(is_in, _mm256_loadu_si256((const __m256i *)(own.index + i)));
            const __m512i codes = _mm512_maskz_cvtepu8_epi32(is_in, _mm_loadu_si128((const __m128i *)(own.codes + i)));
            const __m512i keys = _mm512_maskz_slli_epi32(is_in, index, 8) | codes;
            _mm512_storeu_si512(own.records + count, _mm512_mask_compress_epi32(records, is_in, records));
            _mm512_storeu_si512(own.keys + count, _mm512_mask_compress_epi32(keys, is_in, keys));
            count += fbn_popcount(is_in), records = _mm512_add_epi32(records, _mm512_set1_epi32(16));
        }
    }
    return count;
}
#endif

static constexpr auto fbn_list = fbn_widest<fbn_list_plain FBN_ON_X86(fbn_list_plain, fbn_list_avx512)>::call;

#endif
