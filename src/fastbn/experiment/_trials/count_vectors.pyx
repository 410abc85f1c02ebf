"""Count vectors: checking them, drawing them uniformly, and listing them all."""

import numpy as np

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from fastbn._runtime.platform cimport lowest_bit


def check_rows(const int64_t[:, ::1] counts, int64_t most):
    """(row, largest sum): the first row with a negative count or a sum outside 1..most, or else -1."""
    cdef Py_ssize_t row, state, bad = -1
    cdef uint64_t bits, total, largest = 0
    cdef const int64_t* trial
    with nogil:
        for row in range(counts.shape[0]):
            trial, bits, total = &counts[row, 0], 0, 0
            for state in range(counts.shape[1]):
                bits |= <uint64_t>trial[state]
                total += <uint64_t>trial[state]
            if bits >> 31 or total == 0 or total > <uint64_t>most:
                bad = row
                break
            largest = max(largest, total)
    return bad, largest


def stars_and_bars(const double[:, ::1] uniforms, Py_ssize_t samples):
    """Uniform draws among the vectors that sum to `samples`, each one count longer than a row of `uniforms`.

    The counts are the gaps between bars, whose places are chosen by Floyd's algorithm (Bentley and Floyd,
    "A sample of brilliance", 1987).
    """
    cdef Py_ssize_t bars = uniforms.shape[1], trial, bar, place, previous, word
    cdef int64_t[:, ::1] counts = np.empty((uniforms.shape[0], bars + 1), dtype=np.int64)
    cdef uint64_t[::1] taken = np.zeros((samples + bars) // 64 + 1, dtype=np.uint64)
    cdef uint64_t bits
    with nogil:
        for trial in range(uniforms.shape[0]):
            for bar in range(bars):
                place = <Py_ssize_t>(uniforms[trial, bar] * (samples + bar + 1))
                place += <Py_ssize_t>((taken[place >> 6] >> (place & 63)) & 1) * (samples + bar - place)
                taken[place >> 6] |= (<uint64_t>1) << (place & 63)
            bar, previous = 0, -1
            for word in range(taken.shape[0]):
                bits, taken[word] = taken[word], 0
                while bits:
                    place = 64 * word + lowest_bit(bits)
                    counts[trial, bar] = place - previous - 1
                    bar, previous, bits = bar + 1, place, bits & (bits - 1)
            counts[trial, bars] = samples + bars - previous - 1
    return np.asarray(counts)


def following_vectors(const int64_t[::1] first, Py_ssize_t count):
    """`first` and the vectors with its sum that follow it in lexicographic order, `count` in all."""
    cdef Py_ssize_t states = first.shape[0], row, last
    cdef int64_t[:, ::1] vectors = np.empty((count, states), dtype=np.int64)
    cdef int64_t moved
    vectors[0, :] = first
    with nogil:
        for row in range(1, count):
            memcpy(&vectors[row, 0], &vectors[row - 1, 0], states * sizeof(int64_t))
            last = states - 1
            while last > 1 and vectors[row, last] == 0:
                last -= 1
            moved = vectors[row, last]
            vectors[row, last] = 0
            vectors[row, last - 1] += 1
            vectors[row, states - 1] = moved - 1
    return np.asarray(vectors)
