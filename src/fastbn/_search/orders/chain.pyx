"""Iterated local search over orders, and the recombination of what it finds."""

cimport cython
from libc.math cimport log, pow
from libc.stdint cimport int32_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.unordered_map cimport unordered_map
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport flag_of, random_below
from fastbn._search.orders.ordering cimport Ordering
from fastbn._runtime.platform cimport stopped
from fastbn._search.orders.pool cimport GROWN, SWAPPED, Entry, Pool


@cython.final
cdef class Chain:
    """One walk. It only reads the pool, so chains can run side by side."""

    cdef Pool pool
    cdef readonly Ordering current, best
    cdef Ordering previous
    cdef unordered_map[int, double] _ungrown

    def __init__(self, Pool pool, order, uint64_t seed):
        self.pool = pool
        self.current, self.best, self.previous = [Ordering(pool, order, seed) for _ in range(3)]

    @property
    def steps(self):
        return self.current.steps + self.best.steps + self.previous.steps

    def run(self, Ordering start, int kicks, int excursion, double temperature, flag):
        """From `start`, kick and descend `kicks` times. `best` is the outcome.

        An excursion kicks around one place. In its first half, it accepts a loss with the Metropolis rule.
        What it gained in any part of the network is then recombined into `best`.
        """
        cdef const int32_t* stop = flag_of(flag)
        cdef int v, kick, focus = 0, n = self.pool.variables
        cdef double allowance
        cdef uint64_t* random = &self.current.random
        with nogil:
            self._ungrown.clear()
            self.current.assign(start)
            self.current.fit_all()
            for v in range(n):
                self.current.enqueue(v)
            self.current.descend(stop)
            self.best.assign(self.current)
            for kick in range(kicks):
                if stopped(stop):
                    break
                if kick % excursion == 0:
                    recombine(self.current, self.best)
                    self.best.assign(self.current)
                    focus = random_below(random, n)
                self.previous.assign(self.current)
                for _ in range(1 + random_below(random, 2)):
                    self._kick(self._near(focus))
                self.current.descend(stop)
                self._note_ungrown()
                allowance = self.pool.tolerance
                if 2 * (kick % excursion) < excursion:
                    allowance -= temperature * log((random_below(random, 1 << 30) + 1.0) / (1 << 30))
                if self.current.total < self.previous.total - allowance:
                    self.current.assign(self.previous)
                elif self.current.total > self.best.total + 4 * self.pool.tolerance:
                    self.best.assign(self.current)
            recombine(self.best, self.current)
            self.current.assign(self.best)

    def anneal(self, double hot, double cold, int sweeps, flag):
        """Reinsert each variable of `current` `sweeps` times, while cooling from `hot` to `cold`."""
        cdef const int32_t* stop = flag_of(flag)
        cdef int v, sweep
        cdef double temperature
        with nogil:
            self._ungrown.clear()
            self.current.fit_all()
            for sweep in range(sweeps):
                temperature = hot * pow(cold / hot, (sweep + 1.0) / sweeps)
                for v in range(self.pool.variables):
                    if stopped(stop):
                        break
                    self.current.reinsert(v, temperature)

    def follow(self, Ordering start):
        self.current.assign(start)

    cdef int _near(self, int v) noexcept nogil:
        """A short random walk, each step to a parent in one of the variable's better entries."""
        cdef uint64_t* random = &self.current.random
        cdef int first, count
        cdef Entry entry
        for _ in range(random_below(random, 4)):
            first = self.pool.first_entry[v]
            count = min(self.pool.first_entry[v + 1] - first, self.current.chosen[v] - first + 8)
            entry = self.pool.entries[first + random_below(random, count)]
            if entry.size:
                v = self.pool.members[entry.start + random_below(random, entry.size)]
        return v

    cdef int _kick(self, int v) except -1 nogil:
        cdef uint64_t* random = &self.current.random
        cdef int first = self.pool.first_entry[v], better = self.current.chosen[v] - first
        cdef int kind = random_below(random, 8)
        if better and kind < 6:
            better = random_below(random, 1 + random_below(random, better))  # the best ones are likeliest
            return self.current.force(v, first + better, kind % 2)
        return self.current.move(v, random_below(random, self.pool.variables), True)

    cdef int _note_ungrown(self) except -1 nogil:
        """Note the ungrown sets of this local optimum, each with the best total that it has been part of."""
        cdef int v, entry, number
        for v in range(self.pool.variables):
            entry = self.current.chosen[v]
            if entry != self.previous.chosen[v]:
                number = self.pool.entries[entry].number
                if number >= 0 and not self.pool.candidates[v].marks[number] & GROWN:
                    if not self._ungrown.count(entry) or self._ungrown[entry] < self.current.total:
                        self._ungrown[entry] = self.current.total
        return 0

    def ungrown_sets(self):
        """(total, child, number) for each set that the last run would like grown."""
        cdef pair[int, double] noted
        cdef int low, high, middle
        found = []
        for noted in self._ungrown:
            low, high = 0, self.pool.variables
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if self.pool.first_entry[middle] <= noted.first else (low, middle)
            found.append((noted.second, low, self.pool.entries[noted.first].number))
        return found


def ungrown(Ordering ordering, bint swaps):
    """(child, number) for each set in use whose neighbours, or with `swaps` whose swaps, are unscored."""
    cdef int v, number
    found = []
    for v in range(ordering.n):
        number = ordering.pool.entries[ordering.chosen[v]].number
        if number >= 0 and not ordering.pool.candidates[v].marks[number] & (SWAPPED if swaps else GROWN):
            found.append((v, number))
    return found


def absorb(Ordering into, Ordering other):
    with nogil:
        recombine(into, other)


cdef int recombine(Ordering into, Ordering other) except -1 nogil:
    """Give `into` the better of the two networks in each strong component of their union.

    No cycle leaves a component, so any such mixture is acyclic. This is the partition crossover of Whitley,
    Hains and Howe (GECCO 2009), carried over to DAGs; the components are Tarjan's.
    """
    cdef int n = into.n, root, v, u, edge, i, start, count = 0
    cdef const Entry* entries = into.pool.entries.data()
    cdef vector[int] number, low, stack, order
    cdef vector[pair[int, int]] path, component
    cdef Entry own, alternative
    cdef double gain
    cdef bint is_changed = False
    number.resize(n)
    low.resize(n)
    into.steps += 60 * n
    for root in into.order:
        if not number[root]:
            path.push_back(pair[int, int](root, 0))
        while not path.empty():
            v, edge = path.back().first, path.back().second
            if not number[v]:
                count += 1
                number[v] = low[v] = count
                stack.push_back(v)
            own, alternative = entries[into.chosen[v]], entries[other.chosen[v]]
            if edge < own.size + alternative.size:
                u = into.pool.members[edge + (own.start if edge < own.size else alternative.start - own.size)]
                if number[u]:
                    low[v] = min(low[v], low[u])
                    path[path.size() - 1].second += 1
                else:
                    path.push_back(pair[int, int](u, 0))
                continue
            path.pop_back()
            if low[v] < number[v]:
                continue
            start, gain = stack.size(), 0
            while start == <int>stack.size() or stack[start] != v:
                start -= 1
                gain += entries[other.chosen[stack[start]]].score - entries[into.chosen[stack[start]]].score
            is_changed |= gain > into.pool.tolerance
            component.clear()
            for i in range(start, <int>stack.size()):
                u = stack[i]
                low[u] = n + 1
                component.push_back(
                    pair[int, int](other.position[u] if gain > into.pool.tolerance else into.position[u], u)
                )
            stack.resize(start)
            sort(component.begin(), component.end())
            for i in range(<int>component.size()):
                order.push_back(component[i].second)
    if is_changed:
        into.order.swap(order)
        for i in range(n):
            into.position[into.order[i]] = i
        return into.fit_all()
    into.total = 0  # summed afresh, so that rounding cannot drift
    for v in range(n):
        into.total += entries[into.chosen[v]].score
    return 0
