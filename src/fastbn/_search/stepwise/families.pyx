"""Stepwise choice of a child's parents, over a graph of the families met so far.

A family is scored once, together with all its neighbours. After that, a step from it reads a short list.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from fastbn._runtime.buffers cimport address, flag_of
from fastbn._runtime.set_index cimport insert_sorted, remove_at


@cython.final
cdef class Stepper:
    """Families are known by number. Each is filed under its parents, rising, and then its child."""

    def __init__(self, optional, int max_parents, flag):
        self.n, self.words, self.max_parents = len(optional), (len(optional) + 63) // 64, max_parents
        self._optional, self.optional = optional, <const uint8_t*>address(optional, 1)
        self._flag, self.flag = flag, flag_of(flag)
        self._gains.resize(self.n)
        self._key.resize(self.n + 1)

    cdef int find(self, int child, const int* parents, int size) except -1 nogil:
        """`parents` may be `_key`."""
        cdef int j, u, number
        cdef int* key = self._key.data()
        for j in range(size):
            key[j] = parents[j]
        key[size] = child
        number = self.keys.add(key, size + 1)
        self.steps += 60
        if number < <int>self.families.size():
            return number
        cdef const uint8_t* optional = self.optional + <size_t>child * self.n
        cdef double* gains = self._gains.data()
        cdef Family family = Family(0, self.moves.size(), size, 0)
        family.score = self.scorer.neighbours(
            child, key, size, optional, size < self.max_parents, gains, self.flag
        )
        self.marks.resize(<size_t>(number + 1) * self.words)
        for j in range(size):
            u = key[j]
            self.moves.push_back(Move(max(gains[u], -1e30) if optional[u] else -INFINITY, u, -1))
            gains[u] = 0
        for u in range(self.n):
            if gains[u] > self.scorer.tolerance:
                self.moves.push_back(Move(gains[u], u, -1))
            gains[u] = 0
        family.additions = self.moves.size() - family.first - size
        for j in range(family.first, <int>self.moves.size()):
            u = self.moves[j].parent
            self.marks[<size_t>number * self.words + (u >> 6)] |= 1ULL << (u & 63)
        self.families.push_back(family)
        self.steps += 300 + 2 * self.n + 10 * family.additions
        return number

    cdef int follow(self, int family, int move) except -1 nogil:
        cdef Family own = self.families[family]
        cdef const int* key = self.keys.members(family)
        cdef int size, target = self.moves[own.first + move].target, child = key[own.size]
        if target < 0:
            if move < own.size:
                size = remove_at(key, own.size, move, self._key.data())
            else:
                size = insert_sorted(key, own.size, self.moves[own.first + move].parent, self._key.data())
            target = self.find(child, self._key.data(), size)
            self.moves[own.first + move].target = target
        return target

    cdef int without(self, int family, int parent) except -1 nogil:
        """The family less this parent; the family itself if that is no parent, or a required one."""
        cdef Family own = self.families[family]
        cdef int j
        for j in range(own.size):
            if self.moves[own.first + j].parent == parent and self.moves[own.first + j].gain > -INFINITY:
                return self.follow(family, j)
        return family

    cdef int fit(self, int family, const int* position, int limit) except -1 nogil:
        """Take the best step until none gains. New parents come from below `limit` in `position`, if any."""
        cdef Family own
        cdef const Move* moves
        cdef int j, best, target
        cdef float most
        while True:
            own = self.families[family]
            moves, best, most = self.moves.data() + own.first, -1, -self.scorer.tolerance / 2
            for j in range(own.size + (0 if position == NULL else own.additions)):
                if moves[j].gain > most and (j < own.size or position[moves[j].parent] < limit):
                    best, most = j, moves[j].gain
            self.steps += 60 + 3 * (own.size + own.additions)
            if best < 0:
                return family
            target = self.follow(family, best)
            # Gains and scores round differently. Only a drop may tie, so no walk is endless.
            most = self.scorer.tolerance if best >= own.size else -self.scorer.tolerance / 2
            if self.families[target].score - own.score > most:
                family = target
            else:  # the gain may have been an estimate
                self.moves[own.first + best].gain = -self.scorer.tolerance

    cdef size_t bytes(self) noexcept nogil:
        return (
            self.keys.bytes() + sizeof(Family) * self.families.size() + sizeof(Move) * self.moves.size()
            + 8 * self.marks.size()
        )

    cdef int clear(self) except -1 nogil:
        self.keys.clear()
        self.families.clear()
        self.moves.clear()
        self.marks.clear()
        return 0
