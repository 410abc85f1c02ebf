"""Finds the cluster inequalities that a fractional network breaks.

In any DAG, the first k members of a cluster C have fewer than k parents inside it. So at most |C| - k
members have k or more (Cussens, UAI 2011). With k = 1 this is the cluster constraint of Jaakkola, Sontag,
Globerson and Meila (AISTATS 2010), and with k = |C| - 1 the set-packing cut of Bartlett and Cussens (2017).
Finding the worst is NP-hard, so clusters are grown greedily from families and from the shortest cycles, or
peeled from all the variables.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libcpp.queue cimport priority_queue
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, flag_of, random_below
from fastbn._runtime.platform cimport stopped
from fastbn._runtime.set_index cimport SetIndex
from fastbn._search.tuning cimport PATIENCE

cdef double LEAST_EXCESS = 0.005
cdef double LONGEST_CYCLE = 1.5  # one under 1 is broken, and a longer one can be by its chords


cdef struct Family:
    int child, size
    int inside  # its parents in the cluster
    const int* parents
    double weight


@cython.final
cdef class Separator:
    cdef int n, k
    cdef object _sets
    cdef const int* children
    cdef const int64_t* starts
    cdef const int* members
    cdef uint64_t random
    cdef readonly double steps

    cdef vector[Family] families
    cdef vector[vector[int]] touching  # for each variable, the families that it is the child or a parent of
    cdef vector[uint8_t] is_member
    cdef vector[int] cluster
    cdef vector[double] worth  # what each variable adds, or would add, to `weight`
    cdef double weight  # of the families whose child and k parents are in the cluster
    cdef SetIndex found
    cdef vector[double] excesses

    def __init__(self, sets, uint64_t seed=0):
        self._sets, self.n, self.random = sets, sets.variables, seed
        self.children = <const int*>address(sets.children, 4)
        self.starts = <const int64_t*>address(sets.starts, 8)
        self.members = <const int*>address(sets.members, 4)
        self.touching.resize(self.n)
        self.is_member.resize(self.n)

    def broken(self, indices, weights, int most_k, int peels, flag):
        """(excess, k, cluster) for each inequality found that these weights on these sets break."""
        cdef const int* index = <const int*>address(indices, 4)
        cdef const double* weight = <const double*>address(weights, 8)
        cdef const int32_t* stop = flag_of(flag)
        cdef int i, j, k, count = len(indices)
        with nogil:
            self.found.clear()
            self.excesses.clear()
            for k in range(1, most_k + 1):
                self._load(index, weight, count, k)
                for i in range(<int>self.families.size()):
                    if stopped(stop):
                        break
                    if self.families[i].weight < 0.999 or k == 1:
                        self._grow(i)
                if k == 1:
                    self._grow_cycles(stop)
                for i in range(peels if k == 1 else peels // 4):
                    if not stopped(stop):
                        self._peel(random_below(&self.random, self.n) if i else -1)
        cuts = []
        for i in range(self.found.size()):
            cluster = [self.found.members(i)[j] for j in range(1, self.found.length(i))]
            cuts.append((self.excesses[i], self.found.members(i)[0], tuple(cluster)))
        return cuts

    cdef int _load(self, const int* index, const double* weight, int count, int k) except -1 nogil:
        cdef int i, j
        cdef Family family
        self.k, self.weight = k, 0
        self.families.clear()
        self.cluster.clear()
        self.worth.assign(self.n, 0)
        for i in range(self.n):
            self.touching[i].clear()
            self.is_member[i] = False
        for i in range(count):
            family.child = self.children[index[i]]
            family.size = self.starts[index[i] + 1] - self.starts[index[i]]
            family.inside, family.parents, family.weight = 0, self.members + self.starts[index[i]], weight[i]
            if family.size >= k:
                self.touching[family.child].push_back(self.families.size())
                for j in range(family.size):
                    self.touching[family.parents[j]].push_back(self.families.size())
                self.families.push_back(family)
        return 0

    cdef inline void _account(self, Family* family, double weight) noexcept nogil:
        cdef int j
        cdef bint is_counted = family.inside >= self.k
        if is_counted:
            self.worth[family.child] += weight
        if not self.is_member[family.child]:
            return
        if is_counted:
            self.weight += weight
        if self.k - 1 <= family.inside <= self.k:
            for j in range(family.size):
                if self.is_member[family.parents[j]] == is_counted:
                    self.worth[family.parents[j]] += weight

    cdef int _toggle(self, int v) except -1 nogil:
        cdef int i, step = -1 if self.is_member[v] else 1
        for i in self.touching[v]:
            self._account(&self.families[i], -self.families[i].weight)
        self.is_member[v] = step > 0
        for i in self.touching[v]:
            self.families[i].inside += step * (self.families[i].child != v)
            self._account(&self.families[i], self.families[i].weight)
        self.steps += 3 * self.touching[v].size() + self.n / 8.0
        if step > 0:
            self.cluster.push_back(v)
            return 0
        i = self.cluster.size() - 1
        while self.cluster[i] != v:
            i -= 1
        self.cluster.erase(self.cluster.begin() + i)
        return 0

    cdef inline double _excess(self) noexcept nogil:
        return self.weight - <int>self.cluster.size() + self.k

    cdef int _best_outsider(self) noexcept nogil:
        """-1 if none is worth anything."""
        cdef int v = random_below(&self.random, self.n), best = -1
        cdef double most = 1e-6
        for _ in range(self.n):
            v = v + 1 if v + 1 < self.n else 0
            if self.worth[v] > most and not self.is_member[v]:
                best, most = v, self.worth[v] + 1e-9
        return best

    cdef int _worst_member(self, int spared) noexcept nogil:
        cdef int v, worst = -1
        cdef double least = 1e300, worth
        for v in self.cluster:
            worth = self.worth[v] + 1e-9 * random_below(&self.random, 256)
            if worth < least and v != spared:
                worst, least = v, worth
        return worst

    cdef int _grow(self, int seed) except -1 nogil:
        """From a family's child and k of its parents."""
        cdef Family* family = &self.families[seed]
        cdef int j, first = random_below(&self.random, family.size)
        self._toggle(family.child)
        for j in range(self.k):
            self._toggle(family.parents[(first + j) % family.size])
        return self._polish()

    cdef int _grow_cycles(self, const int32_t* stop) except -1 nogil:
        """From the shortest cycle with each lowest variable. An edge's length is 1 less its weight.

        So a cycle is found wherever weights are whole. Pairs are a last resort, as `_grow` finds most.
        """
        cdef vector[vector[pair[int, double]]] edges  # by child: the parents and their lengths
        cdef vector[double] distances
        cdef vector[int] previous
        cdef priority_queue[pair[double, int]] queue
        cdef pair[int, double] edge
        cdef double distance
        cdef int i, j, v, start
        edges.resize(self.n)
        previous.resize(self.n)
        distances.assign(self.n, 1)
        for v in range(self.n):
            for i in self.touching[v]:
                for j in range(self.families[i].size if self.families[i].child == v else 0):
                    distances[self.families[i].parents[j]] -= self.families[i].weight
            for j in range(self.n):
                if distances[j] < 1:
                    edges[v].push_back(pair[int, double](j, max(distances[j], 0) + 1e-4))
                    distances[j] = 1
        for start in range(self.n):
            if stopped(stop):
                break
            distances.assign(self.n, LONGEST_CYCLE)
            queue.push(pair[double, int](0, start))
            while not queue.empty():
                distance, v = -queue.top().first, queue.top().second
                queue.pop()
                if distance > distances[v] or distance >= distances[start]:
                    continue
                self.steps += 5 + edges[v].size()
                for edge in edges[v]:
                    if edge.first >= start and distance + edge.second < distances[edge.first]:
                        distances[edge.first], previous[edge.first] = distance + edge.second, v
                        queue.push(pair[double, int](-distances[edge.first], edge.first))
            v = start
            while distances[start] < LONGEST_CYCLE and not self.is_member[v]:
                self._toggle(v)
                v = previous[v]
            if self.cluster.size() > 2 or (self.cluster.size() == 2 and self.excesses.empty()):
                self._polish()
            self._empty()
        return 0

    cdef int _polish(self) except -1 nogil:
        """Add and drop variables while that pays, record the best clusters on the way, and end empty."""
        cdef int v, idle = 0
        cdef double best = -1e300
        while idle < PATIENCE and self._excess() > -1.2:
            idle += 1
            if self._excess() > best + 1e-6:
                best, idle = self._excess(), 0
                if best > LEAST_EXCESS:
                    self._record()
            v = self._worst_member(self.cluster.back())
            if <int>self.cluster.size() <= self.k + 2 or self._excess() + 1 - self.worth[v] <= best + 1e-6:
                v = self._best_outsider()
            if v < 0:
                break
            self._toggle(v)
        return self._empty()

    cdef int _peel(self, int spared) except -1 nogil:
        """From all variables, drop the least worth in turn."""
        cdef vector[int] best
        cdef double most = LEAST_EXCESS
        cdef int v
        for v in range(self.n):
            self._toggle(v)
        while <int>self.cluster.size() > self.k:
            if self._excess() > most - 1e-6:
                most = max(most, self._excess())
                best = self.cluster
            self._toggle(self._worst_member(spared))
        self._empty()
        if not best.empty():
            for v in best:
                self._toggle(v)
            self._record()
        return self._empty()

    cdef int _empty(self) except -1 nogil:
        while not self.cluster.empty():
            self._toggle(self.cluster.back())
        return 0

    cdef int _record(self) except -1 nogil:
        cdef vector[int] key
        cdef int v
        key.push_back(self.k)
        for v in range(self.n):
            if self.is_member[v]:
                key.push_back(v)
        if self.found.add(key.data(), key.size()) == <int>self.excesses.size():
            self.excesses.push_back(self._excess())
        return 0
