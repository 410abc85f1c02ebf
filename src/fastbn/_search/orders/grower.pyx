"""Scores the neighbours of pool sets into the pool."""

cimport cython
from libc.stdint cimport int32_t, uint8_t
from libcpp.algorithm cimport binary_search, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, flag_of
from fastbn._scores.parent_sets.scored_sets cimport keep
from fastbn._runtime.platform cimport stopped
from fastbn._search.orders.pool cimport CLIMBED, DOMINATED, GROWN, SWAPPED, Pool, Candidates
from fastbn._scores.family_scorer cimport FamilyScorer
from fastbn._search.tuning cimport BREADTH, FAR_TRIES, NEAR_TRIES, RESERVE
from fastbn._runtime.set_index cimport insert_sorted, remove_at


cdef inline bint has_bit(const uint8_t* bits, int place) noexcept nogil:
    return bits[place >> 3] >> (place & 7) & 1


@cython.final
cdef class Grower:
    """One thread's means of growing. Each call returns its modelled cycles."""

    cdef Pool pool
    cdef FamilyScorer scorer
    cdef object _optional, _flag
    cdef const uint8_t* optional
    cdef const int32_t* flag
    cdef int max_parents
    cdef vector[int] wanted
    cdef vector[double] scores

    def __init__(self, Pool pool, FamilyScorer scorer, optional, int max_parents, flag):
        self.pool, self.scorer, self.max_parents = pool, scorer, max_parents
        self._optional, self.optional = optional, <const uint8_t*>address(optional, 1)
        self._flag, self.flag = flag, flag_of(flag)

    def score_sets(self, requests):
        """Score each (child, parents) that is new."""
        cdef double before = self.scorer.cycles()
        cdef int child, size
        cdef double score
        cdef vector[int] parents
        for child, parents in requests:
            size = parents.size()
            with nogil:
                if self.pool.candidates[child].sets.find(parents.data(), size) < 0:
                    score = self.scorer.family(child, parents.data(), size)
                    self.pool.add(child, parents.data(), size, score)
        return self.scorer.cycles() - before

    def step(self, requests):
        """For each (child, number, swaps): add a parent, drop one and, with `swaps`, exchange one."""
        cdef double before = self.scorer.cycles()
        cdef int child, number
        cdef bint swaps
        for child, number, swaps in requests:
            with nogil:
                self._add_one(child, number)
                self._drop_one(child, number, swaps)
        return self.scorer.cycles() - before

    def add_two(self, requests):
        """For each (child, number, turn, near): add two parents, of which the first does not pay alone.

        Each turn tries the next few first parents, least bad first: some from `near`, and some from the rest.
        """
        cdef double before = self.scorer.cycles()
        cdef int child, number, turn
        cdef vector[int] near
        for child, number, turn, near in requests:
            with nogil:
                self._add_two(child, number, turn, near)
        return self.scorer.cycles() - before

    def start_over(self, requests):
        """For each (child, number, barred): climb from the best set not yet tried, to pass that one.

        A parent of many states leaves no room for another, so no step leads from it to a set of smaller ones.
        `barred` has a bit for each of the child's descendants.
        """
        cdef double before = self.scorer.cycles()
        cdef int child, number
        cdef const uint8_t* bits
        for child, number, barred in requests:
            bits = barred
            with nogil:
                self._start_over(child, number, bits)
        return self.scorer.cycles() - before

    cdef int _start_over(self, int child, int number, const uint8_t* barred) except -1 nogil:
        cdef Candidates* known = &self.pool.candidates[child]
        cdef vector[int] parents, wider, present
        cdef int j, x, best, start = -1
        cdef double score
        for x in known.ranking:
            if not known.marks[x] & (GROWN | CLIMBED):
                start = x
                for j in range(known.sets.length(x)):
                    start = -1 if has_bit(barred, known.sets.members(x)[j]) else start
                if start >= 0:
                    break
        if start < 0:
            return 0
        known.marks[start] |= CLIMBED
        self._fetch(child, start, parents)
        self._fetch(child, number, present)
        score = known.scores[start]
        while True:
            self._score_additions(child, parents, max(score, known.scores[number]))
            best = -1
            for j in range(<int>self.wanted.size()):
                x = self.wanted[j]
                if self.scores[j] > score + self.pool.tolerance and not has_bit(barred, x):
                    if not binary_search(present.begin(), present.end(), x):  # or it would only come back
                        best, score = x, self.scores[j]
            if best < 0:
                break
            wider.resize(parents.size() + 1)
            insert_sorted(parents.data(), parents.size(), best, wider.data())
            parents.swap(wider)
        if score > known.scores[number] + self.pool.tolerance:
            self.pool.add(child, parents.data(), parents.size(), score)
        return 0

    cdef int _fetch(self, int child, int number, vector[int]& parents) except -1 nogil:
        cdef const int* members = self.pool.candidates[child].sets.members(number)
        parents.assign(members, members + self.pool.candidates[child].sets.length(number))
        return 0

    cdef int _score_additions(self, int child, vector[int]& parents, double floor) except -1 nogil:
        """Fill `wanted` and `scores`, with all but those that cannot pass `floor`."""
        cdef int x, end = 0
        cdef size_t j = 0
        self.wanted.clear()
        if <int>parents.size() < self.max_parents:
            end = self.scorer.first_hopeless(child, parents.data(), parents.size(), floor)
        for x in range(end):
            if j < parents.size() and parents[j] == x:
                j += 1
            elif self.optional[<size_t>child * self.pool.variables + x]:
                self.wanted.push_back(x)
        self.scores.resize(self.wanted.size())
        self.scorer.add_parent(
            child, parents.data(), parents.size(), self.wanted.data(), self.wanted.size(), self.scores.data(),
            self.flag,
        )
        if stopped(self.flag):
            self.wanted.clear()
        return 0

    cdef int _add_one(self, int child, int number) except -1 nogil:
        cdef Candidates* known = &self.pool.candidates[child]
        if known.marks[number] & GROWN or stopped(self.flag):
            return 0
        known.marks[number] |= GROWN
        cdef vector[int] parents, wider
        self._fetch(child, number, parents)
        cdef vector[pair[double, int]] better
        cdef double floor = known.scores[number] + self.pool.tolerance
        cdef int j, size = parents.size()
        self._score_additions(child, parents, floor)
        for j in range(<int>self.wanted.size()):
            if self.scores[j] > floor:
                better.push_back(pair[double, int](-self.scores[j], self.wanted[j]))
        sort(better.begin(), better.end())
        wider.resize(size + 1)
        for j in range(min(<int>better.size(), BREADTH + RESERVE)):
            insert_sorted(parents.data(), size, better[j].second, wider.data())
            if j < BREADTH:
                self.pool.add(child, wider.data(), size + 1, -better[j].first)
            else:
                keep(&known.reserve, -better[j].first, wider.data(), size + 1)
        return 0

    cdef int _drop_one(self, int child, int number, bint swaps) except -1 nogil:
        cdef Candidates* known = &self.pool.candidates[child]
        cdef vector[int] parents
        self._fetch(child, number, parents)
        cdef vector[int] smaller = parents
        cdef int j, subset, size = parents.size()
        for j in range(size):
            if not self.optional[<size_t>child * self.pool.variables + parents[j]] or stopped(self.flag):
                continue
            subset = known.sets.find(smaller.data(), remove_at(parents.data(), size, j, smaller.data()))
            if subset < 0:
                subset = self.pool.add(
                    child, smaller.data(), size - 1, self.scorer.family(child, smaller.data(), size - 1)
                )
            if known.scores[subset] >= known.scores[number] - self.pool.tolerance:
                known.marks[number] |= DOMINATED
            if swaps:
                self._add_one(child, subset)
        if swaps:
            known.marks[number] |= SWAPPED
        return 0

    cdef int _add_two(self, int child, int number, int turn, vector[int]& near) except -1 nogil:
        cdef vector[int] parents, one_more, two_more
        self._fetch(child, number, parents)
        cdef int j, x, best, size = parents.size()
        cdef double top, floor = self.pool.candidates[child].scores[number] + self.pool.tolerance
        cdef vector[pair[double, int]] poor
        cdef vector[double] alone
        cdef vector[uint8_t] is_near
        cdef int[2] seen
        if size + 2 > self.max_parents or stopped(self.flag):
            return 0
        self._score_additions(child, parents, floor)
        alone.assign(self.pool.variables, floor)
        for j in range(<int>self.wanted.size()):
            x = self.wanted[j]
            alone[x] = max(floor, self.scores[j] + self.pool.tolerance)
            if self.scores[j] <= floor:
                top = (floor - self.scores[j]) / self.scorer.price(child, x)
                poor.push_back(pair[double, int](top, x))
        sort(poor.begin(), poor.end())
        is_near.resize(self.pool.variables)
        for x in near:
            is_near[x] = True
        one_more.resize(size + 1)
        two_more.resize(size + 2)
        seen[0] = seen[1] = 0
        for j in range(<int>poor.size()):
            x = poor[j].second
            seen[is_near[x]] += 1
            if (seen[is_near[x]] - 1) // (NEAR_TRIES if is_near[x] else FAR_TRIES) != turn:
                continue
            insert_sorted(parents.data(), size, x, one_more.data())
            self._score_additions(child, one_more, floor)
            best, top = -1, floor
            for x in range(<int>self.wanted.size()):
                if self.scores[x] > alone[self.wanted[x]]:
                    insert_sorted(one_more.data(), size + 1, self.wanted[x], two_more.data())
                    number = self.pool.add(child, two_more.data(), size + 2, self.scores[x])
                    if self.scores[x] > top:
                        best, top = number, self.scores[x]
            if best >= 0:
                self._add_one(child, best)
        return 0
