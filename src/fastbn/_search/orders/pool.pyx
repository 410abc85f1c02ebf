"""The parent sets that the order search may use, grown around those that it does use."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address
from fastbn._scores.parent_sets.scored_sets cimport ScoredSets
from fastbn._runtime.set_index cimport remove_at


cdef inline bint precede(const int* parents, int size, const int* position, int child) noexcept nogil:
    cdef int j
    cdef bint is_late = False
    for j in range(size):
        is_late |= position[parents[j]] > position[child]
    return not is_late


@cython.final
cdef class Pool:
    """Each child's candidates may be grown by one thread at a time. Searches read only what was published."""

    def __init__(self, int variables, double tolerance):
        self.variables, self.tolerance = variables, tolerance
        self.candidates.resize(variables)
        self.watchers.resize(variables)
        self.leading.resize(variables)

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
    def lowest_total(self):
        """The sum of each child's worst published entry, which is usually the empty set."""
        cdef int v
        cdef double total = 0
        for v in range(self.variables):
            total += self.entries[self.first_entry[v + 1] - 2].score
        return total

    @property
    def bytes(self):
        cdef size_t total = 40 * self.entries.capacity() + 24 * self.members.capacity()
        cdef int v
        for v in range(self.variables):
            total += self.candidates[v].sets.bytes() + 13 * self.candidates[v].scores.capacity()
            total += 12 * self.candidates[v].reserve.scores.capacity()
            total += 4 * self.candidates[v].reserve.members.capacity()
        return total

    cdef int add(self, int child, const int* parents, int size, double score) except -1 nogil:
        """The set's number among the child's candidates."""
        cdef Candidates* known = &self.candidates[child]
        cdef int j, subset, number = known.sets.add(parents, size)
        if number < <int>known.scores.size():
            return number
        cdef vector[int] smaller
        cdef uint8_t mark = 0
        smaller.resize(size)
        for j in range(size):
            subset = known.sets.find(smaller.data(), remove_at(parents, size, j, smaller.data()))
            if subset >= 0 and known.scores[subset] >= score - self.tolerance:
                mark = DOMINATED
        known.scores.push_back(score)
        known.marks.push_back(mark)
        return number

    cdef int promote(self, int child, const int* position, double floor) except -1 nogil:
        """Add the best reserve set above `floor` that an order allows."""
        cdef ScoredSets* reserve = &self.candidates[child].reserve
        cdef const int* parents = reserve.members.data()
        cdef const int* best = NULL
        cdef size_t i, found = 0
        for i in range(reserve.scores.size()):
            if reserve.scores[i] > floor and precede(parents, reserve.sizes[i], position, child):
                best, found, floor = parents, i, reserve.scores[i]
            parents += reserve.sizes[i]
        return 0 if best == NULL else self.add(child, best, reserve.sizes[found], floor)

    cdef int _publish(self) except -1 nogil:
        cdef Candidates* known
        cdef vector[int] tally
        cdef vector[uint64_t] bits
        cdef int v, j, number, size
        cdef double spread = 1
        self.entries.clear()
        self.masks.clear()
        self.first_entry.clear()
        self.members.clear()
        self.watched.clear()
        tally.resize(self.variables)
        bits.resize(self.variables)
        for v in range(self.variables):
            self.watchers[v].clear()
        for v in range(self.variables):
            known = &self.candidates[v]
            self._rank(known)
            spread += fabs(known.scores[known.ranking.front()] - known.scores[known.ranking.back()])
            self.first_entry.push_back(self.entries.size())
            for number in known.ranking:
                if known.marks[number] & DOMINATED:
                    continue
                size = known.sets.length(number)
                self.entries.push_back(Entry(known.scores[number], self.members.size(), size, number))
                for j in range(size):
                    self.members.push_back(known.sets.members(number)[j])
                if size == 0:
                    break
            self.entries.push_back(Entry(self.entries.back().score, 0, 0, -1))
            self._watch(v, tally.data(), bits.data())
        self.first_entry.push_back(self.entries.size())
        # An order that leaves a child no set at all gets its stand-in, and so loses to every other order.
        for v in range(self.variables):
            self.entries[self.first_entry[v + 1] - 1].score -= 2 * spread
        return 0

    cdef int _rank(self, Candidates* known) except -1 nogil:
        """Merge the new sets into the ranking."""
        cdef vector[pair[double, int]] fresh
        cdef vector[int] merged
        cdef size_t i, old = 0
        if known.ranking.size() == known.scores.size():
            return 0
        for i in range(known.ranking.size(), known.scores.size()):
            fresh.push_back(pair[double, int](-known.scores[i], i))
        sort(fresh.begin(), fresh.end())
        merged.reserve(known.scores.size())
        for i in range(fresh.size()):
            while old < known.ranking.size() and known.scores[known.ranking[old]] >= -fresh[i].first:
                merged.push_back(known.ranking[old])
                old += 1
            merged.push_back(fresh[i].second)
        merged.insert(merged.end(), known.ranking.begin() + old, known.ranking.end())
        known.ranking.swap(merged)
        return 0

    cdef int _watch(self, int child, int* tally, uint64_t* bits) except -1 nogil:
        """Give the child's entries, the last so far, their masks and watchers. `tally` is left at 0."""
        cdef vector[pair[int, int]] parents
        cdef int i, j, parent, entry, size = self.watched.size(), first = self.first_entry[child]
        cdef const int* members
        cdef uint64_t mask
        for i in range(self.entries[first].start, <int>self.members.size()):
            if tally[self.members[i]] == 0:
                parents.push_back(pair[int, int](0, self.members[i]))
            tally[self.members[i]] += 1
        for i in range(<int>parents.size()):
            parents[i].first = -tally[parents[i].second]
        sort(parents.begin(), parents.end())
        self.leading[child].clear()
        for i in range(<int>parents.size()):
            parent = parents[i].second
            bits[parent] = 1ULL << min(i, 63)
            if i < 63:
                self.leading[child].push_back(parent)
            mask = bits[parent] if i < 63 else 0
            self.watchers[parent].push_back(Watcher(child, size, size + tally[parent], mask))
            tally[parent], size = size, size + tally[parent]
        self.watched.resize(size)
        if <int>self.watched_masks.size() < size:
            self.watched_masks.resize(size)
        for entry in range(first, <int>self.entries.size()):
            members = self.members.data() + self.entries[entry].start
            mask = 0
            for j in range(self.entries[entry].size):
                mask |= bits[members[j]]
            self.masks.push_back(mask)
            for j in range(self.entries[entry].size):
                self.watched[tally[members[j]]], self.watched_masks[tally[members[j]]] = entry, mask
                tally[members[j]] += 1
        for i in range(<int>parents.size()):
            tally[parents[i].second] = 0
        return 0
