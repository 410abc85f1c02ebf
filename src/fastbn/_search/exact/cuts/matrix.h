/* The matrix of the linear programme: an equation for each variable, and then the inequalities. */
#ifndef FASTBN_MATRIX_H
#define FASTBN_MATRIX_H

#include <algorithm>
#include <vector>

#include "fastbn/_runtime/platform.h"
#include "fastbn/_runtime/vectors.h"

struct fbn_row { /* the sum of coefficient * weight, over all parent sets, is at most `limit` */
    int limit = 0;
    std::vector<int> variables;        /* those whose sets have any coefficient */
    std::vector<uint8_t> coefficients; /* for every set of each of them in turn */
};

struct fbn_chunk { /* eight columns of a row. A child's sets are neighbours, so most chunks are all 0 or dense. */
    uint8_t values[8];
    uint32_t column;
};

static inline void fbn_add_chunks_plain(double *sums, const fbn_chunk *chunk, const fbn_chunk *end, double weight) {
    for (; chunk < end; chunk++)
        for (int l = 0; l < 8; l++) sums[chunk->column + l] += weight * chunk->values[l];
}

#ifdef FBN_X86
FBN_AVX2 static inline void fbn_add_chunks_avx2(double *sums, const fbn_chunk *chunk, const fbn_chunk *end,
                                                double weight) {
    for (__m256d factor = _mm256_set1_pd(weight); chunk < end; chunk++) {
        double *own = sums + chunk->column;
        for (int l = 0; l < 8; l += 4) {
            int32_t four;
            memcpy(&four, chunk->values + l, 4);
            __m256d values = _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(four)));
            _mm256_storeu_pd(own + l, _mm256_add_pd(_mm256_loadu_pd(own + l), _mm256_mul_pd(factor, values)));
        }
    }
}

FBN_AVX512 static inline void fbn_add_chunks_avx512(double *sums, const fbn_chunk *chunk, const fbn_chunk *end,
                                                    double weight) {
    for (; chunk < end; chunk++) {
        double *own = sums + chunk->column;
        const __m512i values = _mm512_maskz_cvtepu8_epi64(255, _mm_loadl_epi64((const __m128i *)chunk->values));
        _mm512_storeu_pd(own, _mm512_loadu_pd(own) + weight * _mm512_cvtepi64_pd(values));
    }
}
#endif

static constexpr auto fbn_add_chunks =
    fbn_widest<fbn_add_chunks_plain FBN_ON_X86(fbn_add_chunks_avx2, fbn_add_chunks_avx512)>::call;

class fbn_matrix {
    struct Block { /* one row's coefficients for one variable's sets */
        int row;
        const uint8_t *coefficients;
    };
    std::vector<int> children_, places_; /* by column: its child, and its place among that child's sets */
    std::vector<std::vector<Block>> blocks_;
    std::vector<fbn_chunk> chunks_;
    std::vector<size_t> starts_;

  public:
    int rows = 0, columns = 0; /* the latter is padded to whole chunks */

    /* Child v's sets start at first[v]. `sets` rise. Returns the steps taken. */
    double load(int variables, const int64_t *first, const std::vector<fbn_row *> &inequalities,
                const std::vector<int> &sets) {
        rows = variables + (int)inequalities.size(), columns = (int)(sets.size() + 7) / 8 * 8;
        std::vector<int> edges = {0}; /* between the children's columns */
        std::vector<uint8_t> dense(columns);
        children_.clear(), places_.clear(), chunks_.clear(), starts_.assign(1, 0);
        blocks_.assign(variables, {});
        for (int v = 0; v < variables; v++) {
            for (size_t j = edges[v]; j < sets.size() && sets[j] < first[v + 1]; j++)
                children_.push_back(v), places_.push_back((int)(sets[j] - first[v]));
            edges.push_back((int)places_.size());
        }
        for (int row = 0; row < rows; row++) {
            if (row < variables) {
                std::fill(dense.begin() + edges[row], dense.begin() + edges[row + 1], 1);
            } else {
                const uint8_t *block = inequalities[row - variables]->coefficients.data();
                const int *places = places_.data();
                uint8_t *out = dense.data();
                for (int v : inequalities[row - variables]->variables) {
                    for (int j = edges[v], end = edges[v + 1]; j < end; j++) out[j] = block[places[j]];
                    blocks_[v].push_back({row, block});
                    block += first[v + 1] - first[v];
                }
            }
            take_chunks(dense.data());
        }
        return 40.0 * chunks_.size() + rows * (columns / 4.0 + 100);
    }

    /* sums[column] += weight * coefficient. Returns the steps taken. */
    double add_row(int row, double weight, double *sums) const {
        const fbn_chunk *chunks = chunks_.data();
        fbn_add_chunks(sums, chunks + starts_[row], chunks + starts_[row + 1], weight);
        return 15 + 3.0 * (starts_[row + 1] - starts_[row]);
    }

    /* sums[row] += weight * coefficient. The columns past its own are those of the rows' slacks. */
    void add_column(int column, double weight, double *sums) const {
        sums[column >= columns ? column - columns : children_[column]] += weight;
        if (column < columns)
            for (Block block : blocks_[children_[column]])
                sums[block.row] += weight * block.coefficients[places_[column]];
    }

    template <class Visit>
    void each_entry(int row, Visit visit) const {
        for (size_t c = starts_[row]; c < starts_[row + 1]; c++)
            for (int l = 0; l < 8; l++) visit(chunks_[c].column + l, chunks_[c].values[l]);
    }

  private:
    /* End a row with the chunks of `dense`, which is left all 0. */
    void take_chunks(uint8_t *dense) {
        for (uint32_t column = 0, end = columns; column < end; column += 8) {
            uint64_t any;
            memcpy(&any, dense + column, 8);
            if (!any) continue;
            chunks_.push_back({{}, column});
            memcpy(chunks_.back().values, &any, 8);
            memset(dense + column, 0, 8);
        }
        starts_.push_back(chunks_.size());
    }
};

#endif
