"""An order of the variables with the best network that the pool allows under it, and the moves on it.

The search space is that of Teyssier and Koller, "Ordering-based search" (UAI 2005). Best insertion is the
neighbourhood of Lee and van Beek, "Metaheuristics for score-and-search Bayesian network structure
learning" (2017).
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair

from fastbn._runtime.buffers cimport mix, random_below
from fastbn._runtime.platform cimport stopped
from fastbn._search.orders.pool cimport Entry, Pool, Watcher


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
        self.late.resize(self.n)
        self._is_queued.resize(self.n)
        self._marks.resize(self.n)
        self.fit_all()

    def parents(self):
        cdef Entry entry
        found = []
        for index in self.chosen:
            entry = self.pool.entries[index]
            found.append(tuple([self.pool.members[entry.start + j] for j in range(entry.size)]))
        return found

    def variables(self):
        return self.order

    def numbers(self):
        """Of the sets in use, each among its child's candidates; -1 where the order leaves none."""
        return [self.pool.entries[index].number for index in self.chosen]

    def family_scores(self):
        return [self.pool.entries[index].score for index in self.chosen]

    def refit(self):
        """Call after each `publish`."""
        with nogil:
            self.fit_all()

    def promote(self):
        """Bring in from the reserves whatever this order could use to advantage."""
        cdef int v
        with nogil:
            for v in range(self.n):
                self.pool.promote(
                    v, self.position.data(), self.pool.entries[self.chosen[v]].score + self.pool.tolerance
                )

    cdef int assign(self, Ordering other) except -1 nogil:
        self.order, self.position, self.chosen = other.order, other.position, other.chosen
        self.late, self.total = other.late, other.total
        self.steps += self.n
        return 0

    cdef int fit_all(self) except -1 nogil:
        cdef int v
        self.total = 0
        for v in range(self.n):
            self.late[v] = self._from(v, self.position[v])
            self.chosen[v] = self._first_allowed(v, self.pool.first_entry[v])
            self.total += self.pool.entries[self.chosen[v]].score
        return 0

    cdef inline uint64_t _from(self, int child, int position) noexcept nogil:
        """The mask of the child's leading parents that stand at `position` or later."""
        cdef const int* leading = self.pool.leading[child].data()
        cdef int i, count = self.pool.leading[child].size()
        cdef uint64_t mask = 0
        for i in range(count):
            mask |= <uint64_t>(self.position[leading[i]] >= position) << i
        self.steps += count + 8
        return mask

    cdef inline int _last(self, int entry, int spared) noexcept nogil:
        """The position of the entry's last parent but for `spared`, or -1."""
        cdef const int* parents = self.pool.members.data() + self.pool.entries[entry].start
        cdef int j, last = -1
        for j in range(self.pool.entries[entry].size):
            last = max(last, self.position[parents[j]] if parents[j] != spared else -1)
        self.steps += 16
        return last

    cdef inline int _first_allowed(self, int child, int entry) noexcept nogil:
        """From `entry` on, the child's first whose parents all precede it."""
        cdef const uint64_t* masks = self.pool.masks.data()
        cdef uint64_t late = self.late[child]
        cdef int start = entry
        while masks[entry] & late or (masks[entry] >> 63 and self._last(entry, -1) > self.position[child]):
            entry += 1
        self.steps += entry - start + 12
        return entry

    cdef inline int _first_without(self, Watcher watcher, int parent) noexcept nogil:
        """What the watching child would choose if `parent` came after it."""
        cdef int child = watcher.child, entry = self.chosen[child], position = self.position[parent]
        cdef uint64_t late = self.late[child]
        if not self.pool.masks[entry] & (watcher.bit | 1ULL << 63):
            return entry
        self.position[parent], self.late[child] = self.n, late | watcher.bit
        entry = self._first_allowed(child, entry)
        self.position[parent], self.late[child] = position, late
        return entry

    cdef inline int _first_with(self, Watcher watcher, int parent) noexcept nogil:
        """What the watching child would choose if `parent` came before it."""
        cdef const uint64_t* masks = self.pool.watched_masks.data()
        cdef const int* watched = self.pool.watched.data()
        cdef int i = watcher.start, child = watcher.child, chosen = self.chosen[child]
        cdef uint64_t late = self.late[child] & ~watcher.bit
        while i < watcher.end and watched[i] < chosen:
            if not masks[i] & late:
                if not masks[i] >> 63 or self._last(watched[i], parent) < self.position[child]:
                    chosen = watched[i]
            i += 1
        self.steps += 2 * (i - watcher.start) + 12
        return chosen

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
        """Reinsert queued variables, at random, until none is left.

        Their number is bounded, since rounding among huge scores can make a tie look like a gain for ever.
        """
        cdef int v, pick, left = 100 * self.n
        while not self._queue.empty():
            pick = random_below(&self.random, self._queue.size())
            v = self._queue[pick]
            self._queue[pick] = self._queue.back()
            self._queue.pop_back()
            left -= 1
            if left > 0 and not stopped(flag):
                self.reinsert(v, 0)
            self._is_queued[v] = False
        return 0

    cdef int reinsert(self, int v, double temperature) except -1 nogil:
        """Move v to its best place, chosen at random among equals.

        Above a `temperature` of 0, the place is drawn from the Boltzmann distribution instead.

        An event (p, change) says how the total changes as v goes from before to after position p.
        """
        cdef const Entry* entries = self.pool.entries.data()
        cdef const uint64_t* masks = self.pool.masks.data()
        cdef Watcher watcher
        cdef int i, u, entry, last, here = self.position[v]
        cdef double change, attainable = 0
        self._events.clear()
        for watcher in self.pool.watchers[v]:
            u = watcher.child
            if self.position[u] > here:
                change = entries[self._first_without(watcher, v)].score - entries[self.chosen[u]].score
            else:
                change = entries[self.chosen[u]].score - entries[self._first_with(watcher, v)].score
                attainable -= change
            if change:
                self._events.push_back(pair[int, double](self.position[u], change))

        # v's own entries make a staircase. Those too poor for its children to make up for are not reached.
        cdef double floor = entries[self.chosen[v]].score - attainable - self.pool.tolerance - 6 * temperature
        cdef double above = 0
        cdef int earliest = self.n
        cdef uint64_t barred = 0
        entry = self.pool.first_entry[v]
        while earliest >= 0 and entries[entry].score >= floor:
            last = self._last(entry, -1)
            if last < earliest:
                if earliest < self.n:
                    self._events.push_back(pair[int, double](earliest, above - entries[entry].score))
                earliest, above, barred = last, entries[entry].score, self._from(v, last)
            entry += 1
            while earliest >= 0 and masks[entry] & barred:
                entry += 1
        self.steps += entry - self.pool.first_entry[v] + 4 * self.pool.watchers[v].size()
        self.steps += 40 * (self._events.size() + 1)

        sort(self._events.begin(), self._events.end())
        self._events.push_back(pair[int, double](self.n, 0))
        cdef double level = 0, best = -1e300, present = 0
        cdef int low = earliest, high, ties = 0, after = here
        for i in range(<int>self._events.size()):
            high = self._events[i].first  # v may go just after any position from low to high - 1
            if high > low:
                if low <= here < high:
                    present = level
                change = level
                if temperature > 0 and level > best - 8 * temperature:
                    change -= temperature * log(-log((random_below(&self.random, 1 << 30) + 0.5) / (1 << 30)))
                if change > best + self.pool.tolerance:
                    best, ties = change, 0
                if change >= best - self.pool.tolerance:
                    ties += 1
                    if ties == 1 or random_below(&self.random, ties) == 0:
                        after = low + <int>random_below(&self.random, high - low)
                low = high
            level += self._events[i].second
        cdef bint has_gained = temperature == 0 and best > present + 4 * self.pool.tolerance
        return self.move(v, after + (after < here), has_gained)

    cdef int move(self, int v, int target, bint wake) except -1 nogil:
        """Put v at position `target`."""
        cdef int i, u, entry, here = self.position[v], step = 1 if target > here else -1
        cdef int* order = self.order.data()
        cdef int* position = self.position.data()
        cdef Watcher watcher
        if target == here:
            return 0
        i = here
        while i != target:
            order[i] = order[i + step]
            position[order[i]] = i
            i += step
        order[target], position[v] = v, target
        self.steps += (target - here) * step + 4 * self.pool.watchers[v].size()
        self.late[v] = self._from(v, target)
        entry = self.pool.first_entry[v] if step > 0 else self.chosen[v]
        self._choose(v, self._first_allowed(v, entry), wake)
        for watcher in self.pool.watchers[v]:
            u = watcher.child
            if min(here, target) <= position[u] <= max(here, target):
                self.late[u] ^= watcher.bit
                entry = self._first_without(watcher, v) if step > 0 else self._first_with(watcher, v)
                self._choose(u, entry, wake)
        return 0

    cdef int force(self, int child, int entry, bint spare_children) except -1 nogil:
        """Bring an entry's parents ahead of the child, with their ancestors, so that few lose a parent.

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
            self.late[v] = self._from(v, i)
            entry = self.chosen[v] if i < ahead else self.pool.first_entry[v]
            self._choose(v, self._first_allowed(v, entry), True)
        self.steps += 20 * (high - low)
        return 0
