"""The sums of a batch of variable sets, each counted once for all the families that share it.

A set is filed under its base, which is all but its last variable. One pass over the records serves a base.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport flag_of
from fastbn._runtime.platform cimport lowest_bit, popcount, stopped
from fastbn._scores.counting.scorer cimport Scorer


@cython.final
cdef class SetSums:
    """Request sets, `close`, `count` every base, and then find them."""

    def __init__(self, int variables, int columns):
        self._words, self._columns = (variables + 63) // 64, columns
        self._offsets.push_back(0)

    @property
    def bases(self):
        return self._bases.size()

    @property
    def sets(self):
        return self._offsets.back()

    @property
    def bytes(self):
        held = self._wanted.capacity() + self._offsets.capacity() + self.sets * self._columns
        return self._bases.bytes() + 8 * held

    cdef int request(self, const int* members, int size) except -1 nogil:
        cdef size_t start = <size_t>self._bases.add(members, size - 1) * self._words
        if start == self._wanted.size():
            self._wanted.resize(start + self._words)
        self._wanted[start + members[size - 1] // 64] |= 1ULL << (members[size - 1] % 64)
        return 0

    def close(self):
        cdef uint64_t word
        with nogil:
            for word in self._wanted:
                self._offsets.push_back(self._offsets.back() + popcount(word))
            self._sums.resize(self._offsets.back() * self._columns)

    def count(self, Scorer scorer, int first, int end, flag):
        cdef const int32_t* stop = flag_of(flag)
        cdef vector[int] wanted
        cdef Py_ssize_t base, w
        cdef uint64_t word
        with nogil:
            for base in range(first, end):
                if stopped(stop):
                    break
                wanted.clear()
                for w in range(self._words):
                    word = self._wanted[base * self._words + w]
                    while word:
                        wanted.push_back(64 * w + lowest_bit(word))
                        word &= word - 1
                scorer.extend(
                    self._bases.members(base), self._bases.length(base), wanted.data(), wanted.size(),
                    self._columns, &self._sums[self._offsets[base * self._words] * self._columns], stop,
                )

    cdef const int64_t* find(self, const int* members, int size) noexcept nogil:
        """The set's sums, or NULL if it was not requested."""
        cdef Py_ssize_t base = self._bases.find(members, size - 1)
        if base < 0:
            return NULL
        cdef Py_ssize_t w = base * self._words + members[size - 1] // 64
        cdef uint64_t bit = 1ULL << (members[size - 1] % 64)
        if not self._wanted[w] & bit:
            return NULL
        return &self._sums[(self._offsets[w] + popcount(self._wanted[w] & (bit - 1))) * self._columns]
