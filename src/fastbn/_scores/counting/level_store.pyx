"""What is kept of one level of sets, for the next to be built on."""

import numpy as np

cimport cython

from fastbn._runtime.buffers cimport as_array
from fastbn._scores.parent_sets.scored_sets cimport as_arrays


@cython.final
cdef class Part:
    """One task's share of a level.

    `open_bounds` has, for each child, a bound on the supersets of the part's live families. `families` were
    scored, and their blocks take `block_bytes`, kept or not. Unless `is_whole`, it was cut off.
    """

    def __init__(self, int variables):
        self.open_bounds = np.full(variables, -np.inf)
        self.is_whole = True

    @property
    def found_sets(self):
        return self.children.size()

    def parent_sets(self):
        """The children, scores, sizes and members of the sets that beat all their subsets."""
        return (as_array(self.children.data(), self.children.size(), "int32"), *as_arrays(&self.found))


@cython.final
cdef class Level:
    """The sets of `size` + 1 variables, for the children that have the same `required` parents."""

    def __init__(self, int size, required, int columns, parts):
        cdef Part part
        cdef size_t i
        self.size, self.required, self.columns, self._parts = size, tuple(required), columns, list(parts)
        for part in self._parts:
            self.bytes += part.block_bytes
            with nogil:
                for i in range(part.offsets.size()):
                    self.bases.add(part.bases.data() + i * size, size)
                    self._blocks.push_back(part.words.data() + part.offsets[i])
                part.bases.clear()
                part.bases.shrink_to_fit()
                part.offsets.clear()
                part.offsets.shrink_to_fit()

    def __len__(self):
        return self._blocks.size()

    cdef Block block(self, int number) noexcept nogil:
        """An empty one for -1."""
        if number < 0:
            return Block(0, 0, 0, NULL, NULL, NULL)
        cdef const Word* words = self._blocks[number]
        cdef size_t length = words[0].range.end - words[0].range.start
        return Block(
            words[0].range.start, words[0].range.end, words[1].rows,
            words + 2, words + 2 + length * self.columns, words + 2 + length * (self.columns + 1),
        )

    cdef int find_next(self, const int* base, int* place) noexcept nogil:
        """The base's number, or -1. `place` is -1, or is from a call with only a lower last member.

        Bases are in lexicographic order, so it is then a few steps on, and no hash is needed.
        """
        cdef int j, last = self.size - 1
        cdef const int* held
        if place[0] < 0:
            place[0] = self.bases.find(base, self.size)
            return place[0]
        while place[0] < self.bases.size():
            held = self.bases.members(place[0])
            for j in range(last):
                if held[j] != base[j]:
                    return -1
            if held[last] >= base[last]:
                return place[0] if held[last] == base[last] else -1
            place[0] += 1
        return -1
