"""The parent sets that the order search may use, grown around those that it does use."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport uint8_t, int64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._kernels.buffers cimport address, flag_of
from fastbn._kernels.families cimport Families, keep
from fastbn._kernels.platform cimport stopped
from fastbn._kernels.scorer cimport Scorer
from fastbn._kernels.set_index cimport insert_sorted, remove_at

cdef enum:
    RESERVE_BREADTH = 64


@cython.final
cdef class Pool:
    """Each child's shelf may be grown by one thread at a time. Searches read only what was published."""

    def __init__(self, int variables, double tolerance):
        self.variables, self.tolerance = variables, tolerance
        self.shelves.resize(variables)
        self.watchers.resize(variables)

    def load(self, children, scores, starts, members):
        cdef const int* child = <const int*>address(children, 4)
        cdef const double* score = <const double*>address(scores, 8)
        cdef const int64_t* start = <const int64_t*>address(starts, 8)
        cdef const int* parents = <const int*>address(members, 4)
        cdef Py_ssize_t i, count = len(children)
        with nogil:
            for i in range(count):
                self.add(child[i], parents + start[i], start[i + 1] - start[i], score[i])

    def publish(self):
        with nogil:
            self._publish()

    @property
    def size(self):
        return self.entries.size()

    @property
    def bytes(self):
        cdef size_t total = 40 * self.entries.capacity() + 16 * self.members.capacity()
        cdef int v
        for v in range(self.variables):
            total += self.shelves[v].sets.bytes() + 13 * self.shelves[v].scores.capacity()
            total += 12 * self.shelves[v].reserve.scores.capacity() + 4 * self.shelves[v].reserve.members.capacity()
        return total

    cdef int add(self, int child, const int* parents, int size, double score) except -1 nogil:
        """The set's number on the child's shelf."""
        cdef Shelf* shelf = &self.shelves[child]
        cdef int j, subset, number = shelf.sets.add(parents, size)
        if number < <int>shelf.scores.size():
            return number
        cdef vector[int] smaller
        cdef uint8_t mark = 0
        smaller.resize(size)
        for j in range(size):
            subset = shelf.sets.find(smaller.data(), remove_at(parents, size, j, smaller.data()))
            if subset >= 0 and shelf.scores[subset] >= score - self.tolerance:
                mark = DOMINATED
        shelf.scores.push_back(score)
        shelf.marks.push_back(mark)
        return number

    cdef int promote(self, const int* position, const int* chosen) except -1 nogil:
        """Take from each reserve the best set that an order allows, if it beats the entry in use."""
        cdef Families* reserve
        cdef int v, j, size, best_size = 0
        cdef size_t i
        cdef const int* parents
        cdef const int* best
        cdef double score
        for v in range(self.variables):
            reserve = &self.shelves[v].reserve
            parents = reserve.members.data()
            best = NULL
            score = self.entries[chosen[v]].score + self.tolerance
            for i in range(reserve.scores.size()):
                size = reserve.sizes[i]
                if reserve.scores[i] > score:
                    for j in range(size):
                        if position[parents[j]] > position[v]:
                            break
                    else:
                        best, best_size, score = parents, size, reserve.scores[i]
                parents += size
            if best != NULL:
                self.add(v, best, best_size, score)
        return 0

    cdef int _publish(self) except -1 nogil:
        cdef Shelf* shelf
        cdef vector[pair[double, int]] fresh
        cdef vector[int] merged, tally, parents
        cdef int v, j, number, parent, size, entry
        cdef size_t i, old
        cdef double spread = 1
        self.entries.clear()
        self.first_entry.clear()
        self.members.clear()
        self.watched.clear()
        tally.resize(self.variables)
        for v in range(self.variables):
            self.watchers[v].clear()
        for v in range(self.variables):
            shelf = &self.shelves[v]
            if shelf.ranking.size() < shelf.scores.size():
                fresh.clear()
                merged.clear()
                for i in range(shelf.ranking.size(), shelf.scores.size()):
                    fresh.push_back(pair[double, int](-shelf.scores[i], i))
                sort(fresh.begin(), fresh.end())
                old = 0
                for i in range(fresh.size()):
                    while old < shelf.ranking.size() and shelf.scores[shelf.ranking[old]] >= -fresh[i].first:
                        merged.push_back(shelf.ranking[old])
                        old += 1
                    merged.push_back(fresh[i].second)
                merged.insert(merged.end(), shelf.ranking.begin() + old, shelf.ranking.end())
                shelf.ranking.swap(merged)
            spread += fabs(shelf.scores[shelf.ranking.front()] - shelf.scores[shelf.ranking.back()])

            self.first_entry.push_back(self.entries.size())
            parents.clear()
            for number in shelf.ranking:
                if shelf.marks[number] & DOMINATED:
                    continue
                size = shelf.sets.length(number)
                self.entries.push_back(Entry(shelf.scores[number], self.members.size(), size, number))
                for j in range(size):
                    parent = shelf.sets.members(number)[j]
                    self.members.push_back(parent)
                    if tally[parent] == 0:
                        parents.push_back(parent)
                    tally[parent] += 1
                if size == 0:
                    break
            size = self.watched.size()
            for parent in parents:
                self.watchers[parent].push_back(Watcher(v, size, size + tally[parent]))
                tally[parent], size = size, size + tally[parent]
            self.watched.resize(size)
            for entry in range(self.first_entry[v], <int>self.entries.size()):
                for j in range(self.entries[entry].size):
                    parent = self.members[self.entries[entry].start + j]
                    self.watched[tally[parent]] = entry
                    tally[parent] += 1
            for parent in parents:
                tally[parent] = 0
            self.entries.push_back(Entry(self.entries.back().score, 0, 0, -1))
        self.first_entry.push_back(self.entries.size())
        # An order that leaves a child no set at all gets its stand-in, and so loses to every other order.
        for v in range(self.variables):
            self.entries[self.first_entry[v + 1] - 1].score -= 2 * spread
        return 0


@cython.final
cdef class Grower:
    """One thread's means of scoring the neighbours of pool sets.

    Of the sets that improve on one by a further parent, the best `breadth` join the pool. The next best
    wait in reserve until an order can use them.
    """

    def __init__(self, Pool pool, Scorer scorer, optional, int max_parents, int breadth, flag):
        self.pool, self.scorer, self.max_parents, self.breadth = pool, scorer, max_parents, breadth
        self._optional, self.optional = optional, <const uint8_t*>address(optional, 1)
        self._flag, self.flag = flag, flag_of(flag)

    def plant(self, int child, parents):
        """Score one set into the pool."""
        cdef vector[int] members = parents
        with nogil:
            self.pool.add(
                child, members.data(), members.size(), self.scorer.family(child, members.data(), members.size())
            )

    def grow(self, requests):
        """For each (child, number, swaps), score the sets one step away. Returns the modelled cycles."""
        cdef double before = self.scorer.cycles()
        cdef int child, number
        cdef bint swaps
        for child, number, swaps in requests:
            with nogil:
                self._add_neighbours(child, number)
                self._drop_neighbours(child, number, swaps)
        return self.scorer.cycles() - before

    cdef int _add_neighbours(self, int child, int number) except -1 nogil:
        cdef Shelf* shelf = &self.pool.shelves[child]
        cdef int x, j = 0, size = shelf.sets.length(number)
        if shelf.marks[number] & GROWN or stopped(self.flag):
            return 0
        shelf.marks[number] |= GROWN
        if size >= self.max_parents:
            return 0
        cdef vector[int] parents, wider
        parents.assign(shelf.sets.members(number), shelf.sets.members(number) + size)
        wider.resize(size + 1)

        # Every score is at most minus its penalty, so a parent with too many states need not be counted.
        cdef double q = self.scorer.cells_of(parents.data(), size)
        cdef double floor = shelf.scores[number] + self.pool.tolerance
        cdef int arity = 0
        self._wanted.clear()
        for x in range(self.pool.variables):
            if j < size and parents[j] == x:
                j += 1
            elif self.optional[<size_t>child * self.pool.variables + x]:
                if self.scorer.records.arity[x] != arity:
                    arity = self.scorer.records.arity[x]
                    if -self.scorer.penalty(q * arity, child) <= floor or q > 1e250:
                        break
                self._wanted.push_back(x)
        self._scores.resize(self._wanted.size())
        self.scorer.add_parent(
            child, parents.data(), size, self._wanted.data(), self._wanted.size(), self._scores.data(), self.flag
        )
        if stopped(self.flag):
            return 0

        cdef vector[pair[double, int]] better
        for j in range(<int>self._wanted.size()):
            if self._scores[j] > floor:
                better.push_back(pair[double, int](-self._scores[j], self._wanted[j]))
        sort(better.begin(), better.end())
        for j in range(min(<int>better.size(), self.breadth + RESERVE_BREADTH)):
            insert_sorted(parents.data(), size, better[j].second, wider.data())
            if j < self.breadth * (1 if size else 2):
                self.pool.add(child, wider.data(), size + 1, -better[j].first)
            else:
                keep(&shelf.reserve, -better[j].first, wider.data(), size + 1)
        return 0

    cdef int _drop_neighbours(self, int child, int number, bint swaps) except -1 nogil:
        cdef Shelf* shelf = &self.pool.shelves[child]
        cdef int j, subset, size = shelf.sets.length(number)
        cdef vector[int] parents, smaller
        parents.assign(shelf.sets.members(number), shelf.sets.members(number) + size)
        smaller.resize(size)
        for j in range(size):
            if not self.optional[<size_t>child * self.pool.variables + parents[j]] or stopped(self.flag):
                continue
            subset = shelf.sets.find(smaller.data(), remove_at(parents.data(), size, j, smaller.data()))
            if subset < 0:
                subset = self.pool.add(
                    child, smaller.data(), size - 1, self.scorer.family(child, smaller.data(), size - 1)
                )
            if shelf.scores[subset] >= shelf.scores[number] - self.pool.tolerance:
                shelf.marks[number] |= DOMINATED
            if swaps:
                self._add_neighbours(child, subset)
        if swaps:
            shelf.marks[number] |= SWAPPED
        return 0
