/* The innermost counting loops: see `vectors.h`. */
#ifndef FASTBN_COUNTING_H
#define FASTBN_COUNTING_H

#include "fastbn/_runtime/platform.h"
#include "fastbn/_runtime/vectors.h"

/* One group of lanes: 32 bytes for each record, with lane l in bit l / 32 of byte l % 32. */
struct fbn_lane_pass {
    const uint8_t *bits;
    const uint16_t *cells;   /* each record's cell */
    const uint16_t *weights; /* capped at 256 */
    ptrdiff_t records;
    int first, vectors; /* lanes 32 * first to 32 * (first + vectors) are counted */
    uint8_t *counts;    /* cells by 32 * vectors */
    uint8_t *loads;     /* each cell's total, which no count exceeds */
};

/* Add records to their cells from `record` on. Returns the first that would overflow a byte. */
static inline ptrdiff_t fbn_add_lanes_plain(const fbn_lane_pass pass, ptrdiff_t record) {
    for (; record < pass.records; record++) {
        size_t cell = pass.cells[record];
        uint64_t weight = pass.weights[record], bits[4], sums[4];
        if (pass.loads[cell] + weight > 255) break;
        pass.loads[cell] += (uint8_t)weight;
        memcpy(bits, pass.bits + 32 * record, 32);
        uint8_t *counts = pass.counts + 32 * pass.vectors * cell;
        for (int v = 0; v < pass.vectors; v++) {
            memcpy(sums, counts + 32 * v, 32);
            for (int w = 0; w < 4; w++) sums[w] += (bits[w] >> (pass.first + v) & 0x0101010101010101u) * weight;
            memcpy(counts + 32 * v, sums, 32);
        }
    }
    return record;
}

static inline void fbn_widen_plain(int64_t *__restrict wide, uint8_t *__restrict narrow, int lanes, int fresh) {
    for (int l = 0; l < lanes; l++) wide[l] = (fresh ? 0 : wide[l]) + narrow[l];
    memset(narrow, 0, lanes);
}

static inline void fbn_add_digit_loop(uint16_t *__restrict cells, const uint16_t *__restrict codes,
                                      uint16_t arity, ptrdiff_t records) {
    for (ptrdiff_t i = 0; i < records; i++) cells[i] = (uint16_t)(cells[i] * arity + codes[i]);
}

/* The bits that two planes share, each worth 2 ** shifts[word]. The first `light` words have a shift of 0. */
static inline int64_t fbn_overlap_plain(const uint64_t *a, const uint64_t *b, const uint64_t *shifts,
                                        ptrdiff_t light, ptrdiff_t words) {
    int64_t total = 0;
    for (ptrdiff_t w = 0; w < light; w++) total += fbn_popcount(a[w] & b[w]);
    for (ptrdiff_t w = light; w < words; w++) total += (int64_t)fbn_popcount(a[w] & b[w]) << shifts[w];
    return total;
}

#ifdef FBN_X86
#define FBN_LOAD(address) _mm256_loadu_si256((const __m256i *)(address))
#define FBN_STORE(address, value) _mm256_storeu_si256((__m256i *)(address), value)

template <int VECTORS>
FBN_AVX2 static ptrdiff_t fbn_add_vectors(const fbn_lane_pass pass, ptrdiff_t record) {
    const __m256i ones = _mm256_set1_epi8(1), first = _mm256_set1_epi32(pass.first);
    for (; record < pass.records; record++) {
        size_t cell = pass.cells[record];
        unsigned load = pass.loads[cell] + pass.weights[record];
        if (__builtin_expect(load > 255, 0)) break;
        pass.loads[cell] = (uint8_t)load;
        __m256i weight = _mm256_set1_epi16(pass.weights[record]);
        __m256i bits = _mm256_srlv_epi32(FBN_LOAD(pass.bits + 32 * record), first);
        uint8_t *counts = pass.counts + 32 * VECTORS * cell;
        for (int v = 0; v < VECTORS; v++) {
            __m256i added = _mm256_mullo_epi16(_mm256_and_si256(_mm256_srli_epi16(bits, v), ones), weight);
            FBN_STORE(counts + 32 * v, _mm256_add_epi8(FBN_LOAD(counts + 32 * v), added));
        }
    }
    return record;
}

static inline ptrdiff_t fbn_add_lanes_avx2(const fbn_lane_pass pass, ptrdiff_t record) {
    static ptrdiff_t (*const by_width[])(const fbn_lane_pass, ptrdiff_t) = {
        fbn_add_vectors<1>, fbn_add_vectors<2>, fbn_add_vectors<3>, fbn_add_vectors<4>,
        fbn_add_vectors<5>, fbn_add_vectors<6>, fbn_add_vectors<7>, fbn_add_vectors<8>};
    return by_width[pass.vectors - 1](pass, record);
}

FBN_AVX2 static inline void fbn_widen_avx2(int64_t *wide, uint8_t *narrow, int lanes, int fresh) {
    for (int block = 0; block < lanes; block += 32) {
        for (int l = block; l < block + 32; l += 4) {
            int32_t four;
            memcpy(&four, narrow + l, 4);
            __m256i counts = _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(four));
            FBN_STORE(wide + l, fresh ? counts : _mm256_add_epi64(counts, FBN_LOAD(wide + l)));
        }
        FBN_STORE(narrow + block, _mm256_setzero_si256());
    }
}

/* Popcount by nibble look-up: Mula, Kurz and Lemire, "Faster population counts using AVX2 instructions". */
FBN_AVX2 static inline __m256i fbn_shared_bits(const uint64_t *a, const uint64_t *b) {
    const __m256i nibble = _mm256_set1_epi8(15);
    const __m256i table = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    __m256i both = _mm256_and_si256(FBN_LOAD(a), FBN_LOAD(b));
    return _mm256_add_epi8(_mm256_shuffle_epi8(table, _mm256_and_si256(both, nibble)),
                           _mm256_shuffle_epi8(table, _mm256_and_si256(_mm256_srli_epi16(both, 4), nibble)));
}

/* `words` is a multiple of 4. */
FBN_AVX2 static inline int64_t fbn_overlap_avx2(const uint64_t *a, const uint64_t *b, const uint64_t *shifts,
                                                ptrdiff_t light, ptrdiff_t words) {
    const __m256i zero = _mm256_setzero_si256();
    __m256i total = zero;
    ptrdiff_t w = 0;
    for (; w + 16 <= light; w += 16) {
        __m256i bytes = zero;
        for (int step = 0; step < 16; step += 4)
            bytes = _mm256_add_epi8(bytes, fbn_shared_bits(a + w + step, b + w + step));
        total = _mm256_add_epi64(total, _mm256_sad_epu8(bytes, zero));
    }
    for (; w < words; w += 4) {
        __m256i counts = _mm256_sad_epu8(fbn_shared_bits(a + w, b + w), zero);
        total = _mm256_add_epi64(total, _mm256_sllv_epi64(counts, FBN_LOAD(shifts + w)));
    }
    return total[0] + total[1] + total[2] + total[3];
}

/* Two vectors of lanes at a time: a test of their bits masks the addition. */
template <int VECTORS>
FBN_AVX512 static ptrdiff_t fbn_add_pairs(const fbn_lane_pass pass, ptrdiff_t record) {
    __m512i bit[(VECTORS + 1) / 2];
    for (int v = 0; v < VECTORS; v += 2)
        bit[v / 2] = _mm512_mask_set1_epi8(_mm512_set1_epi8((char)(1 << (pass.first + v))), ~0ULL << 32,
                                           (char)(2 << (pass.first + v)));
    for (; record < pass.records; record++) {
        size_t cell = pass.cells[record];
        unsigned load = pass.loads[cell] + pass.weights[record];
        if (__builtin_expect(load > 255, 0)) break;
        pass.loads[cell] = (uint8_t)load;
        const __m512i weight = _mm512_set1_epi8((char)pass.weights[record]);
        const __m512i bits = _mm512_maskz_broadcast_i64x4(255, FBN_LOAD(pass.bits + 32 * record));
        uint8_t *counts = pass.counts + 32 * VECTORS * cell;
        for (int v = 0; v < VECTORS; v += 2, counts += 64) {
            const __m512i added = _mm512_maskz_mov_epi8(_mm512_test_epi8_mask(bits, bit[v / 2]), weight);
            if (v + 1 < VECTORS)
                _mm512_storeu_si512(counts, _mm512_add_epi8(_mm512_loadu_si512(counts), added));
            else
                FBN_STORE(counts, _mm256_add_epi8(FBN_LOAD(counts), _mm512_maskz_extracti64x4_epi64(15, added, 0)));
        }
    }
    return record;
}

static inline ptrdiff_t fbn_add_lanes_avx512(const fbn_lane_pass pass, ptrdiff_t record) {
    static ptrdiff_t (*const by_width[])(const fbn_lane_pass, ptrdiff_t) = {
        fbn_add_vectors<1>, fbn_add_pairs<2>, fbn_add_vectors<3>, fbn_add_pairs<4>,
        fbn_add_pairs<5>,   fbn_add_pairs<6>, fbn_add_pairs<7>,   fbn_add_pairs<8>};
    return by_width[pass.vectors - 1](pass, record);
}

FBN_POPCOUNT static inline int64_t fbn_overlap_by_popcount(const uint64_t *a, const uint64_t *b,
                                                           const uint64_t *shifts, ptrdiff_t light, ptrdiff_t words) {
    __m512i total = _mm512_setzero_si512();
    ptrdiff_t w = 0;
    for (; w + 8 <= light; w += 8) total += _mm512_popcnt_epi64(_mm512_loadu_si512(a + w) & _mm512_loadu_si512(b + w));
    for (; w < words; w += 8) {
        const __mmask8 is_in = w + 8 <= words ? 255 : 15;
        const __m512i both = _mm512_maskz_loadu_epi64(is_in, a + w) & _mm512_maskz_loadu_epi64(is_in, b + w);
        total += _mm512_popcnt_epi64(both) << _mm512_maskz_loadu_epi64(is_in, shifts + w);
    }
    return (total[0] + total[1] + total[2] + total[3]) + (total[4] + total[5] + total[6] + total[7]);
}

FBN_AVX512 static inline int64_t fbn_overlap_avx512(const uint64_t *a, const uint64_t *b, const uint64_t *shifts,
                                                    ptrdiff_t light, ptrdiff_t words) {
    return fbn_has_popcount() ? fbn_overlap_by_popcount(a, b, shifts, light, words)
                              : fbn_overlap_avx2(a, b, shifts, light, words);
}
#endif

#define fbn_add_lanes fbn_widest<fbn_add_lanes_plain FBN_ON_X86(fbn_add_lanes_avx2, fbn_add_lanes_avx512)>::call
#define fbn_widen fbn_widest<fbn_widen_plain FBN_ON_X86(fbn_widen_avx2)>::call
#define fbn_add_digit fbn_widest<fbn_add_digit_loop>::call
#define fbn_overlap fbn_widest<fbn_overlap_plain FBN_ON_X86(fbn_overlap_avx2, fbn_overlap_avx512)>::call

#endif
