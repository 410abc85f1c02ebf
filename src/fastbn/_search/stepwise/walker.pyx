"""Iterated local search over orders: a first network, descents, and excursions of random kicks."""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport uint64_t
from libcpp.algorithm cimport max_element
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport random_below
from fastbn._runtime.platform cimport stopped
from fastbn._runtime.set_index cimport insert_sorted
from fastbn._scores.family_scorer cimport FamilyScorer
from fastbn._search.stepwise.families cimport Family, Stepper, is_marked
from fastbn._search.stepwise.moves cimport Mover, Network
from fastbn._search.tuning cimport LONGEST_PATH


@cython.final
cdef class Walker(Mover):
    """One walk. It is handed the scorer of whichever thread runs it."""

    cdef size_t most_bytes
    cdef double scoring  # its share of the scorers' cycles
    cdef Network best, before

    def __init__(self, Stepper stepper, uint64_t seed, size_t most_bytes):
        super().__init__(stepper, seed)
        self.most_bytes = most_bytes

    @property
    def cycles(self):
        return self.scoring + self.stepper.steps

    @property
    def total(self):
        return self.best.total

    def order(self):
        return self.best.order

    def parents(self):
        cdef vector[vector[int]] found
        self._list_parents(&self.best, found)
        return list(map(tuple, found))

    def family_scores(self):
        return [self.stepper.families[family].score for family in self.best.family]

    cdef int _list_parents(self, Network* network, vector[vector[int]]& out) except -1 nogil:
        cdef const int* key
        cdef int family
        for family in network.family:
            key = self.stepper.keys.members(family)
            out.resize(out.size() + 1)
            out[out.size() - 1].assign(key, key + self.stepper.families[family].size)
        return 0

    def build_by_variables(self, FamilyScorer scorer, vector[vector[int]] required):
        """A first network. Next in its order comes the variable that gains most from those before it."""
        cdef vector[double] alone
        cdef int v, u, last
        cdef double gain, most
        self._load(scorer, required)
        self.now.position.assign(self.n, self.n)
        cdef int* position = self.now.position.data()
        with nogil:
            self.scoring -= scorer.cycles()
            for v in range(self.n):
                alone.push_back(self.stepper.score(self.now.family[v]))
            while <int>self.now.order.size() < self.n:
                last, most = -1, -INFINITY
                for v in range(self.n):
                    if position[v] < self.n:
                        continue
                    gain = self.stepper.score(self.now.family[v]) - alone[v]
                    for u in required[v]:
                        gain = gain if position[u] < self.n else -INFINITY
                    if gain > most:
                        last, most = v, gain
                position[last] = self.now.order.size()
                self.now.order.push_back(last)
                for v in range(0 if stopped(self.stepper.flag) else self.n):
                    if position[v] == self.n and is_marked(self.stepper, self.now.family[v], last):
                        self.now.family[v] = self.stepper.fit(self.now.family[v], position, self.n)
                self.stepper.steps += 10 * self.n
                self._forget_if_full()
            self._add_up()
            self.best = self.now
            self.scoring += scorer.cycles()

    def build_by_edges(self, FamilyScorer scorer, vector[int] stages):
        """Add the edge that gains most and closes no cycle, until there is none. It scores few families.

        No edge is added from a later stage to an earlier one.
        """
        cdef vector[double] bounds  # on each child's gain: an edge that would close a cycle mostly still will
        cdef int v, move, retries = 20 * self.n  # after an estimated gain that proves false
        cdef bint is_added
        cdef double gain
        self.stepper.scorer = scorer
        with nogil:
            self.scoring -= scorer.cycles()
            bounds.assign(self.n, INFINITY)
            while not stopped(self.stepper.flag):
                v = max_element(bounds.begin(), bounds.end()) - bounds.begin()
                if bounds[v] == 0:
                    break
                move = self._best_addition(v, stages.data(), &gain)
                if gain < bounds[v]:
                    bounds[v] = gain
                else:
                    is_added = self._add(v, move, False)
                    retries -= not is_added
                    bounds[v] = INFINITY if is_added or retries > 0 else 0
                    self.now.family[v] = self.stepper.fit(self.now.family[v], NULL, 0)
                self._forget_if_full()
            self._add_up()
            self.best = self.now
            self.scoring += scorer.cycles()

    def follow(self, FamilyScorer scorer, order, vector[vector[int]] parents):
        """Stand at this network."""
        self._load(scorer, parents)
        self.now.order = order
        self.now.position = sorted(range(self.n), key=order.__getitem__)
        self._add_up()
        self.best = self.now

    def refit(self, FamilyScorer scorer):
        """Add and drop parents, but keep the order."""
        cdef int v
        cdef const int* position = self.now.position.data()
        self.stepper.scorer = scorer
        with nogil:
            self.scoring -= scorer.cycles()
            for v in range(self.n):
                if not stopped(self.stepper.flag):
                    self.now.family[v] = self.stepper.fit(self.now.family[v], position, position[v])
                    self._forget_if_full()
            self._add_up()
            self.best = self.now
            self.scoring += scorer.cycles()

    cdef int _load(self, FamilyScorer scorer, vector[vector[int]]& parents) except -1:
        cdef int v
        self.stepper.scorer, self.tolerance = scorer, scorer.tolerance
        with nogil:
            self.scoring -= scorer.cycles()
            self.now.family.clear()
            for v in range(self.n):
                self.now.family.push_back(self.stepper.find(v, parents[v].data(), parents[v].size()))
            self.scoring += scorer.cycles()
        return 0

    def descend(self, FamilyScorer scorer, double reach):
        """Reinsert every variable, and again those near any gain. A sweep ends when it has lost `reach`."""
        cdef int v
        self.stepper.scorer, self.reach = scorer, reach
        with nogil:
            self.scoring -= scorer.cycles()
            self.now = self.best
            for v in range(self.n):
                self._wake(v)
            self._descend()
            self._add_up()
            if self.now.total >= self.best.total - self.tolerance:
                self.best = self.now
            self.scoring += scorer.cycles()

    def scramble(self, FamilyScorer scorer):
        """Move every variable to a random place, whatever that loses."""
        cdef int v
        self.stepper.scorer = scorer
        with nogil:
            self.scoring -= scorer.cycles()
            self.now = self.best
            for v in range(self.n):
                self._move(v, random_below(&self.random, self.n))
            self._add_up()
            self.best = self.now
            self.scoring += scorer.cycles()

    def explore(self, FamilyScorer scorer, double cycles, int kicks, double temperature, double reach):
        """Make excursions of `kicks` kicks around one place, which accept losses by the Metropolis rule.

        Some begin with a large kick, whose loss is always accepted, since the next few may mend it.
        """
        cdef int focus, kick
        cdef bint is_large
        cdef double allowance
        self.stepper.scorer, self.reach = scorer, reach
        with nogil:
            self.scoring -= scorer.cycles()
            cycles += scorer.cycles() + self.stepper.steps
            while scorer.cycles() + self.stepper.steps < cycles and not stopped(self.stepper.flag):
                self.now, focus = self.best, random_below(&self.random, self.n)
                for kick in range(kicks):
                    self.before = self.now
                    is_large = kick == 0 and random_below(&self.random, 3) == 0
                    if is_large:
                        self._turn_path(focus)
                    for _ in range(0 if is_large else 1 + random_below(&self.random, 2)):
                        self._kick(self._near(focus))
                    if kick == 0:
                        self._try_pair(focus)
                    self._descend()
                    self._add_up()
                    self.stepper.steps += 500 + 6 * self.n
                    allowance = -temperature * log((random_below(&self.random, 1 << 30) + 1.0) / (1 << 30))
                    if self.now.total >= self.best.total - self.tolerance / 64:
                        self.best = self.now
                    elif self.now.total < self.before.total - allowance and not is_large:
                        self.now = self.before
            self.scoring += scorer.cycles()

    cdef int _forget_if_full(self) except -1 nogil:
        """Empty the graph of families, but for those in use."""
        cdef Network* networks[3]
        cdef vector[vector[int]] kept
        cdef int i, v, count = 0
        if self.stepper.bytes() <= self.most_bytes:
            return 0
        networks[:] = [&self.now, &self.best, &self.before]
        for i in range(3):
            self._list_parents(networks[i], kept)
        self.stepper.clear()
        for i in range(3):
            for v in range(<int>networks[i].family.size()):
                networks[i].family[v] = self.stepper.find(v, kept[count].data(), kept[count].size())
                count += 1
        return 0

    cdef int _descend(self) except -1 nogil:
        """The number of moves is bounded, since rounding can make a tie look like a gain for ever."""
        cdef int v, pick, left = 200 * self.n
        cdef double gain
        while not self.queue.empty():
            pick = random_below(&self.random, self.queue.size())
            v = self.queue[pick]
            self.queue[pick] = self.queue.back()
            self.queue.pop_back()
            left -= 1
            if left > 0 and not stopped(self.stepper.flag):
                self._reinsert(v)
                self._exchange(v)
                self._add(v, self._best_addition(v, NULL, &gain), True)
                self._forget_if_full()
            self.is_queued[v] = False
        return 0

    cdef int _near(self, int v) noexcept nogil:
        """A short random walk, each step to a parent, or now and then to one that would gain as a parent."""
        cdef Family own
        cdef int count
        for _ in range(random_below(&self.random, 4)):
            own = self.stepper.families[self.now.family[v]]
            count = own.size + (own.additions if own.size == 0 or random_below(&self.random, 3) == 0 else 0)
            if count:
                v = self.stepper.moves[own.first + random_below(&self.random, count)].parent
        return v

    cdef int _try_pair(self, int v) except -1 nogil:
        """Give v a random earlier parent, even at a loss, and refit: two parents may pay only together."""
        cdef int* position = self.now.position.data()
        cdef int new, old = self.now.family[v], size = self.stepper.families[old].size
        cdef int u = self.now.order[random_below(&self.random, position[v])]
        cdef int* key = self.stepper._key.data()
        if size + 2 > self.stepper.max_parents or is_marked(self.stepper, old, u):
            return 0
        if self.stepper.optional[<size_t>v * self.n + u]:
            size = insert_sorted(self.stepper.keys.members(old), size, u, key)
            new = self.stepper.fit(self.stepper.find(v, key, size), position, position[v])
            if self.stepper.score(new) > self.stepper.score(old) + self.tolerance:
                self._choose(v, new, True)
        return 0

    cdef int _turn_path(self, int v) except -1 nogil:
        """Reverse a random path that ends at v. Turning any one of its edges alone would make a collider."""
        cdef Family own
        cdef vector[int] path
        cdef size_t i
        path.push_back(v)
        for _ in range(2 + random_below(&self.random, LONGEST_PATH - 1)):
            own = self.stepper.families[self.now.family[path.back()]]
            if own.size:
                path.push_back(self.stepper.moves[own.first + random_below(&self.random, own.size)].parent)
        for i in range(1, path.size()):
            self._tuck(path[i - 1], path[i])
        return 0

    cdef int _kick(self, int v) except -1 nogil:
        """Put v before one of its parents, or after one that would gain as its parent."""
        cdef Family own = self.stepper.families[self.now.family[v]]
        cdef int u, kind = random_below(&self.random, 8)
        if own.additions and (own.size == 0 or kind < 2):
            u = v
            v = self.stepper.moves[own.first + own.size + random_below(&self.random, own.additions)].parent
        elif own.size:
            u = self.stepper.moves[own.first + random_below(&self.random, own.size)].parent
        else:
            return self._move(v, random_below(&self.random, self.n))
        if kind == 2:
            return self._move(u, self.now.position[v])
        return self._tuck(v, u) if kind != 3 else self._move(v, self.now.position[u])
