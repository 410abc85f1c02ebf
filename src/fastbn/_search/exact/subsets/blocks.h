/* The inner loops of a pattern database, over tables of doubles whose sizes are powers of two, from 4 up.
   They go four entries at a time, in plain C++ or in AVX2. */
#ifndef FASTBN_BLOCKS_H
#define FASTBN_BLOCKS_H

#include "fastbn/_runtime/platform.h"
#include "fastbn/_runtime/vectors.h"

struct fbn_table {
    double *entries;
    size_t size; /* it repeats from there on */
};

static inline double fbn_max(double a, double b) { return a > b ? a : b; }

struct fbn_entry {
    double score;
    uint32_t mask;
};

struct fbn_plain_fours {
    static void raise(double *to, const double *from) {
        for (int k = 0; k < 4; k++) to[k] = fbn_max(to[k], from[k]);
    }
    static void raise(double *to, const double *a, const double *b) {
        for (int k = 0; k < 4; k++) to[k] = fbn_max(to[k], a[k] + b[k]);
    }
    static void raise(double *to, double a, const double *b) {
        for (int k = 0; k < 4; k++) to[k] = fbn_max(to[k], a + b[k]);
    }
};

/* Enter each score above `floor` at the largest index that avoids its mask, and below it in the same four. */
template <class Fours = fbn_plain_fours>
static inline void fbn_scatter_plain(fbn_table table, const fbn_entry *entry, const fbn_entry *end, double floor) {
    static const double N = -INFINITY, barred[4][4] = {{0, 0, 0, 0}, {0, N, 0, N}, {0, 0, N, N}, {0, N, N, N}};
    for (; entry < end && entry->score > floor; entry++)
        Fours::raise(table.entries + (~entry->mask & (table.size - 4)), entry->score, barred[entry->mask & 3]);
}

/* Each entry becomes the best of those whose indices hold all its bits: a zeta transform. */
template <class Fours = fbn_plain_fours>
static inline void fbn_spread_plain(fbn_table table) {
    for (size_t i = 0; i + 16 <= table.size; i += 16) {
        double *own = table.entries + i;
        Fours::raise(own + 8, own + 12);
        Fours::raise(own + 4, own + 12);
        Fours::raise(own, own + 4);
        Fours::raise(own, own + 8);
    }
    if (table.size == 8) Fours::raise(table.entries, table.entries + 4);
    /* Each run is finished as soon as its halves are, while they are still in the cache. */
    for (size_t end = 32; end <= table.size; end += 32)
        for (size_t half = 16; !(end & half); half *= 2)
            for (double *to = table.entries + end - 2 * half, *last = to + half; to < last; to += 16)
                for (int k = 0; k < 16; k += 4) Fours::raise(to + k, to + half + k);
}

/* best[i] = max(best[i], rest[i] + table[offset + i]) */
template <class Fours = fbn_plain_fours>
static inline void fbn_combine_plain(double *best, const double *rest, fbn_table table, size_t offset, size_t size) {
    for (size_t i = 0; i < size; i += 4)
        Fours::raise(best + i, rest + i, table.entries + ((offset + i) & (table.size - 1)));
}

/* The recurrence over a block's own bits. From bit 2 up, a bit's table leaves that bit out of its index. */
template <class Fours = fbn_plain_fours>
static inline void fbn_recur_plain(double *best, const fbn_table *tables, size_t size) {
    for (size_t i = 0; i < size; i += 4) {
        double *own = best + i;
        if (i) {
            size_t run = i & (0 - i);
            fbn_combine_plain<Fours>(own, own - run, tables[fbn_lowest_bit(i)], (i - run) / 2, run);
        }
        const double *first = tables[0].entries + (i & (tables[0].size - 1));
        const double *second = tables[1].entries + (i & (tables[1].size - 1));
        own[1] = fbn_max(own[1], own[0] + first[1]);
        own[2] = fbn_max(own[2], own[0] + second[2]);
        own[3] = fbn_max(own[3], fbn_max(own[2] + first[3], own[1] + second[3]));
    }
}

#ifdef FBN_X86
struct fbn_avx2_fours {
    FBN_AVX2 static void raise(double *to, __m256d from) {
        _mm256_storeu_pd(to, _mm256_max_pd(_mm256_loadu_pd(to), from));
    }
    FBN_AVX2 static void raise(double *to, const double *from) { raise(to, _mm256_loadu_pd(from)); }
    FBN_AVX2 static void raise(double *to, const double *a, const double *b) {
        raise(to, _mm256_add_pd(_mm256_loadu_pd(a), _mm256_loadu_pd(b)));
    }
    FBN_AVX2 static void raise(double *to, double a, const double *b) {
        raise(to, _mm256_add_pd(_mm256_set1_pd(a), _mm256_loadu_pd(b)));
    }
};
#endif

#define FBN_BY_FOURS(name) \
    static constexpr auto name = fbn_widest<name##_plain<> FBN_ON_X86(name##_plain<fbn_avx2_fours>)>::call;
FBN_BY_FOURS(fbn_scatter)
FBN_BY_FOURS(fbn_spread)
FBN_BY_FOURS(fbn_combine)
FBN_BY_FOURS(fbn_recur)

#endif
