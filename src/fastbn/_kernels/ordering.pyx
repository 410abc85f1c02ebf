"""An order of the variables with the best network that the pool allows under it, and the moves on it.

The search space is that of Teyssier and Koller, "Ordering-based search" (UAI 2005). Best insertion is the
neighbourhood of Lee and van Beek, "Metaheuristics for score-and-search Bayesian network structure
learning" (2017).
"""

cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair

from fastbn._kernels.buffers cimport mix, random_below
from fastbn._kernels.platform cimport stopped
from fastbn._kernels.pool cimport Entry, Pool, Watcher


@cython.final
cdef class Ordering:
    def __init__(self, Pool pool, order, uint64_t seed):
        """`pool` has been published."""
        cdef int i
        self.pool, self.n, self.order, self.random = pool, pool.variables, order, mix(seed)
        self.position.resize(self.n)
        for i in range(self.n):
            self.position[self.order[i]] = i
        self.chosen.resize(self.n)
        self._is_queued.resize(self.n)
        self._marks.resize(self.n)
        self.fit_all()

    def parents(self):
        """Each child's parents; None for a child that the order leaves no set."""
        cdef Entry entry
        found = []
        for index in self.chosen:
            entry = self.pool.entries[index]
            own = [self.pool.members[entry.start + j] for j in range(entry.size)]
            found.append(tuple(own) if entry.number >= 0 else None)
        return found

    def family_scores(self):
        return [self.pool.entries[index].score for index in self.chosen]

    def refit(self):
        """Call after each `publish`."""
        with nogil:
            self.fit_all()

    def promote(self):
        with nogil:
            self.pool.promote(self.position.data(), self.chosen.data())

    cdef int assign(self, Ordering other) except -1 nogil:
        self.order, self.position, self.chosen = other.order, other.position, other.chosen
        self.total = other.total
        self.steps += self.n / 16.0
        return 0

    cdef int fit_all(self) except -1 nogil:
        cdef int v
        self.total = 0
        for v in range(self.n):
            self.chosen[v] = self._first_allowed(v, self.pool.first_entry[v], -1)
            self.total += self.pool.entries[self.chosen[v]].score
        return 0

    cdef int _first_allowed(self, int child, int entry, int without) noexcept nogil:
        """From `entry` on, the child's first whose parents all precede it and do not include `without`."""
        cdef const Entry* entries = self.pool.entries.data()
        cdef const int* position = self.position.data()
        cdef const int* parents
        cdef int j, start = entry, limit = position[child]
        cdef bint is_barred
        while True:
            parents = self.pool.members.data() + entries[entry].start
            is_barred = False
            for j in range(entries[entry].size):
                is_barred |= (position[parents[j]] > limit) | (parents[j] == without)
            if not is_barred:
                self.steps += entry - start + 1
                return entry
            entry += 1

    cdef int enqueue(self, int v) except -1 nogil:
        if not self._is_queued[v]:
            self._is_queued[v] = True
            self._queue.push_back(v)
        return 0

    cdef int _choose(self, int child, int entry, bint wake) except -1 nogil:
        """With `wake`, the child and its old and new parents are queued for another look."""
        if entry == self.chosen[child]:
            return 0
        cdef Entry old = self.pool.entries[self.chosen[child]], new = self.pool.entries[entry]
        cdef int j
        self.chosen[child] = entry
        self.total += new.score - old.score
        if wake:
            self.enqueue(child)
            for j in range(old.size):
                self.enqueue(self.pool.members[old.start + j])
            for j in range(new.size):
                self.enqueue(self.pool.members[new.start + j])
        return 0

    cdef int descend(self, const int32_t* flag) except -1 nogil:
        """Reinsert queued variables, at random, until none is left."""
        cdef int v, pick
        while not self._queue.empty():
            pick = random_below(&self.random, self._queue.size())
            v = self._queue[pick]
            self._queue[pick] = self._queue.back()
            self._queue.pop_back()
            if not stopped(flag):
                self.reinsert(v)
            self._is_queued[v] = False
        return 0

    cdef int reinsert(self, int v) except -1 nogil:
        """Move v to its best place, chosen at random among equals.

        An event (p, change) says how the total changes as v goes from before to after position p.
        """
        cdef const Entry* entries = self.pool.entries.data()
        cdef const int* members = self.pool.members.data()
        cdef const int* position = self.position.data()
        cdef const int* parents
        cdef Watcher watcher
        cdef int i, j, u, entry, last, steps = 0, here = position[v]
        cdef double change, attainable = 0
        cdef bint is_barred
        self._events.clear()
        for watcher in self.pool.watchers[v]:
            u = watcher.child
            steps += 1
            if position[u] > here:
                parents = members + entries[self.chosen[u]].start
                for j in range(entries[self.chosen[u]].size):
                    if parents[j] == v:
                        entry = self._first_allowed(u, self.chosen[u] + 1, v)
                        change = entries[entry].score - entries[self.chosen[u]].score
                        self._events.push_back(pair[int, double](position[u], change))
                continue
            for i in range(watcher.start, watcher.end):
                entry = self.pool.watched[i]
                if entry >= self.chosen[u]:
                    break
                steps += 1
                parents = members + entries[entry].start
                is_barred = False
                for j in range(entries[entry].size):
                    is_barred |= (position[parents[j]] > position[u]) & (parents[j] != v)
                if not is_barred:
                    change = entries[self.chosen[u]].score - entries[entry].score
                    self._events.push_back(pair[int, double](position[u], change))
                    attainable -= change
                    break

        # v's own entries make a staircase. Those too poor for its children to make up for are not reached.
        cdef double floor = entries[self.chosen[v]].score - attainable - self.pool.tolerance
        cdef double above = 0
        cdef int earliest = self.n
        entry = self.pool.first_entry[v]
        while earliest >= 0 and entries[entry].score >= floor:
            parents = members + entries[entry].start
            last = -1
            for j in range(entries[entry].size):
                last = max(last, position[parents[j]])
            if last < earliest:
                if earliest < self.n:
                    self._events.push_back(pair[int, double](earliest, above - entries[entry].score))
                earliest, above = last, entries[entry].score
            entry += 1
        self.steps += steps + entry - self.pool.first_entry[v] + 4 * self._events.size() + 8

        sort(self._events.begin(), self._events.end())
        self._events.push_back(pair[int, double](self.n, 0))
        cdef double level = 0, best = -1e300, present = 0
        cdef int low = earliest, high, ties = 0, after = here
        for i in range(<int>self._events.size()):
            high = self._events[i].first  # v may go just after any position from low to high - 1
            if high > low:
                if low <= here < high:
                    present = level
                if level > best + self.pool.tolerance:
                    best, ties = level, 0
                if level >= best - self.pool.tolerance:
                    ties += 1
                    if ties == 1 or random_below(&self.random, ties) == 0:
                        after = low + <int>random_below(&self.random, high - low)
                low = high
            level += self._events[i].second
        return self.move(v, after + (after < here), best > present + 4 * self.pool.tolerance)

    cdef int move(self, int v, int target, bint wake) except -1 nogil:
        """Put v at position `target`."""
        cdef int i, j, u, entry, here = self.position[v], step = 1 if target > here else -1
        cdef int* order = self.order.data()
        cdef int* position = self.position.data()
        cdef const Entry* entries = self.pool.entries.data()
        cdef const int* parents
        cdef Watcher watcher
        if target == here:
            return 0
        i = here
        while i != target:
            order[i] = order[i + step]
            position[order[i]] = i
            i += step
        order[target], position[v] = v, target
        self.steps += (target - here) * step / 4.0 + self.pool.watchers[v].size()
        entry = self.pool.first_entry[v] if step > 0 else self.chosen[v]
        self._choose(v, self._first_allowed(v, entry, -1), wake)
        for watcher in self.pool.watchers[v]:
            u = watcher.child
            if not min(here, target) <= position[u] <= max(here, target):
                continue
            if step > 0:
                self._choose(u, self._first_allowed(u, self.chosen[u], -1), wake)
                continue
            for i in range(watcher.start, watcher.end):
                entry = self.pool.watched[i]
                if entry >= self.chosen[u]:
                    break
                self.steps += 1
                parents = self.pool.members.data() + entries[entry].start
                for j in range(entries[entry].size):
                    if position[parents[j]] > position[u]:
                        break
                else:
                    self._choose(u, entry, wake)
        return 0

    cdef int force(self, int child, int entry, bint spare_children) except -1 nogil:
        """Bring an entry's parents ahead of the child, with their ancestors, so that few others lose a parent.

        A cycle through the new edges is cut where it leaves the child or, with `spare_children`, where it
        enters a new parent.
        """
        cdef Entry own = self.pool.entries[entry]
        cdef const int* members = self.pool.members.data()
        cdef int i, j, v, low = self.position[child], high = low
        for j in range(own.size):
            high = max(high, self.position[members[own.start + j]])
        # Marks: 1 descends from the child; 2 goes ahead of it.
        self._marks[child] = 1
        if spare_children:
            for i in range(low + 1, high + 1):
                v = self.order[i]
                for j in range(self.pool.entries[self.chosen[v]].size):
                    self._marks[v] |= self._marks[members[self.pool.entries[self.chosen[v]].start + j]]
        for j in range(own.size):
            if self.position[members[own.start + j]] > low:
                self._marks[members[own.start + j]] = 2
        for i in range(high, low, -1):
            if self._marks[self.order[i]] == 2:
                own = self.pool.entries[self.chosen[self.order[i]]]
                for j in range(own.size):
                    v = members[own.start + j]
                    if self.position[v] > low and self._marks[v] == 0:
                        self._marks[v] = 2
        self._moved.clear()
        j = low
        for i in range(low, high + 1):
            v = self.order[i]
            if self._marks[v] == 2:
                self.order[j] = v
                j += 1
            else:
                self._moved.push_back(v)
            self._marks[v] = 0
        cdef int ahead = j
        for v in self._moved:
            self.order[j] = v
            j += 1
        for i in range(low, high + 1):
            self.position[self.order[i]] = i
        for i in range(low, high + 1):
            v = self.order[i]
            self._choose(v, self._first_allowed(v, self.chosen[v] if i < ahead else self.pool.first_entry[v], -1), True)
        self.steps += 2 * (high - low)
        return 0
