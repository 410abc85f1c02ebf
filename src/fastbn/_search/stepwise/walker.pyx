"""Iterated local search over orders, in which each variable's parents are refitted stepwise from its last.

Reinsertion with warm starts, and a first order that keeps related variables together, are from Wienobst,
Henckel and Weichwald, "Embracing discrete search: a reasonable approach to causal structure learning" (2025).
Here a sweep ends once it has lost too much to recover, only variables near a change are looked at again, and
a kick turns one edge round with its ancestors: the tuck of Lam, Andrews and Ramsey (UAI 2022).
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport uint8_t, uint64_t
from libcpp.algorithm cimport max_element
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport mix, random_below
from fastbn._runtime.platform cimport stopped
from fastbn._scores.family_scorer cimport FamilyScorer
from fastbn._search.stepwise.families cimport Family, Move, Stepper, is_marked


cdef cppclass Network:
    vector[int] order, position, family
    double total


cdef struct Change:
    int distance  # from which on it holds
    int child, family


@cython.final
cdef class Walker:
    """One walk. It is handed the scorer of whichever thread runs it."""

    cdef Stepper stepper
    cdef int n
    cdef uint64_t random
    cdef size_t most_bytes
    cdef double tolerance, reach, scoring
    cdef Network now, best, before
    cdef vector[int] queue, tucked
    cdef vector[uint8_t] is_queued, is_tucked, is_below
    cdef vector[Change] changes[2]

    def __init__(self, Stepper stepper, uint64_t seed, size_t most_bytes):
        self.stepper, self.n, self.random, self.most_bytes = stepper, stepper.n, mix(seed), most_bytes
        self.is_queued.resize(self.n)
        self.is_tucked.resize(self.n)
        self.is_below.resize(self.n)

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

    cdef inline double _score(self, int family) noexcept nogil:
        return self.stepper.families[family].score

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
                alone.push_back(self._score(self.now.family[v]))
            while <int>self.now.order.size() < self.n:
                last, most = -1, -INFINITY
                for v in range(self.n):
                    gain = self._score(self.now.family[v]) - alone[v] if position[v] == self.n else -INFINITY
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
        cdef int v, move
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
                    bounds[v] = INFINITY if self._add(v, move, False) else 0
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

    cdef void _add_up(self) noexcept nogil:
        """Afresh, so that rounding cannot drift."""
        cdef int family
        self.now.total = 0
        for family in self.now.family:
            self.now.total += self._score(family)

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

    def explore(self, FamilyScorer scorer, double cycles, int kicks, double temperature, double reach):
        """Make excursions of `kicks` kicks around one place, which accept losses by the Metropolis rule."""
        cdef int focus
        cdef double allowance
        self.stepper.scorer, self.reach = scorer, reach
        with nogil:
            self.scoring -= scorer.cycles()
            cycles += scorer.cycles() + self.stepper.steps
            while scorer.cycles() + self.stepper.steps < cycles and not stopped(self.stepper.flag):
                self.now, focus = self.best, random_below(&self.random, self.n)
                for _ in range(kicks):
                    self.before = self.now
                    for _ in range(1 + random_below(&self.random, 2)):
                        self._kick(self._near(focus))
                    self._descend()
                    self._add_up()
                    self.stepper.steps += 500 + 6 * self.n
                    allowance = -temperature * log((random_below(&self.random, 1 << 30) + 1.0) / (1 << 30))
                    if self.now.total >= self.best.total - self.tolerance / 64:
                        self.best = self.now
                    elif self.now.total < self.before.total - allowance:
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

    cdef int _wake(self, int v) except -1 nogil:
        if not self.is_queued[v]:
            self.is_queued[v] = True
            self.queue.push_back(v)
        return 0

    cdef int _choose(self, int child, int family, bint wake) except -1 nogil:
        cdef int j, side
        cdef Family own
        if wake and family != self.now.family[child]:
            self._wake(child)
            for side in range(2):
                own = self.stepper.families[family if side else self.now.family[child]]
                for j in range(own.size):
                    self._wake(self.stepper.moves[own.first + j].parent)
        self.now.family[child] = family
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

    cdef int _exchange(self, int v) except -1 nogil:
        """Refit v without each of its parents in turn, since another may serve better."""
        cdef int* position = self.now.position.data()
        cdef int j, u, place, other, family = self.stepper.fit(self.now.family[v], position, position[v])
        self._choose(v, family, True)
        for j in range(self.stepper.families[family].size):
            u = self.stepper.moves[self.stepper.families[family].first + j].parent
            other = self.stepper.without(family, u)
            place, position[u] = position[u], self.n
            other = self.stepper.fit(other, position, position[v])
            position[u] = place
            if self._score(other) > self._score(self.now.family[v]) + self.tolerance:
                self._choose(v, self.stepper.fit(other, position, position[v]), True)
        return 0

    cdef int _best_addition(self, int v, const int* stages, double* gain) noexcept nogil:
        """The best move that adds a parent which is no descendant of v, or -1. It marks the descendants."""
        cdef Family own = self.stepper.families[self.now.family[v]], other
        cdef const Move* moves = self.stepper.moves.data()
        cdef int i, j, u, best = -1, here = self.now.position[v], last = here
        for j in range(own.first + own.size, own.first + own.size + own.additions):
            last = max(last, self.now.position[moves[j].parent])
        self.is_below[v] = True
        for i in range(here + 1, last + 1):
            u = self.now.order[i]
            other, self.is_below[u] = self.stepper.families[self.now.family[u]], False
            for j in range(other.first, other.first + other.size):
                if self.now.position[moves[j].parent] >= here and self.is_below[moves[j].parent]:
                    self.is_below[u] = True
                    break
        gain[0] = 0
        for j in range(own.size, own.size + own.additions):
            u = moves[own.first + j].parent
            if stages != NULL and stages[u] > stages[v]:
                continue
            if moves[own.first + j].gain > gain[0] and (self.now.position[u] < here or not self.is_below[u]):
                best, gain[0] = j, moves[own.first + j].gain
        self.stepper.steps += 50 + 20 * (last - here) + 6 * own.additions
        return best

    cdef bint _add(self, int v, int move, bint wake) except -1 nogil:
        """Make the move of `_best_addition`. v and its descendants step back behind the new parent."""
        cdef int i, u, old = self.now.family[v], place = self.now.position[v]
        cdef int new = old if move < 0 else self.stepper.follow(old, move)
        if not self._score(new) > self._score(old) + self.tolerance:
            return False
        self._choose(v, new, wake)
        self.tucked.clear()
        u = self.stepper.moves[self.stepper.families[old].first + move].parent
        for i in range(place, self.now.position[u] + 1):
            u = self.now.order[i]
            if self.is_below[u]:
                self.tucked.push_back(u)
            else:
                self.now.order[place], self.now.position[u] = u, place
                place += 1
        for u in self.tucked:
            self.now.order[place], self.now.position[u] = u, place
            place += 1
        return True

    cdef int _reinsert(self, int v) except -1 nogil:
        """Move v to its best place, chosen at random among equals."""
        cdef double most = 0
        cdef int ties = 1, target = self.now.position[v]
        self._sweep(v, -1, self.reach, &most, &ties, &target)
        self._sweep(v, self.n, self.reach, &most, &ties, &target)
        return self._place(v, target, most > self.tolerance)

    cdef int _move(self, int v, int target) except -1 nogil:
        """As far towards `target` as the required edges allow."""
        cdef double most = 0
        cdef int ties = 1, unused, here = self.now.position[v]
        if target == here:
            return 0
        target = self._sweep(v, target + (1 if target > here else -1), INFINITY, &most, &ties, &unused)
        return self._place(v, target, True)

    cdef int _sweep(self, int v, int end, double reach, double* most, int* ties, int* target) except -1 nogil:
        """List what changes as v passes each position before `end`. Returns the last that it could reach."""
        cdef int* position = self.now.position.data()
        cdef int u, old, new, here = position[v], own = self.now.family[v], step = 1 if end > here else -1
        cdef int place = here, level = 0  # how many places since the last change
        cdef vector[Change]* changes = &self.changes[step > 0]
        cdef double gain = 0, change
        changes.clear()
        position[v] = self.n if step > 0 else -1
        while place + step != end:
            u = self.now.order[place + step]
            old = self.now.family[u]
            if not is_marked(self.stepper, own, u) and not is_marked(self.stepper, old, v):
                place += step
                level += 1
                continue
            self._offer(gain, place, level, step, most, ties, target)
            level = 0
            if self._is_required(own, u) if step < 0 else self._is_required(old, v):
                break
            place += step
            level, change = 1, -self._score(own) - self._score(old)
            new = self.stepper.fit(self.stepper.without(own, u), position, place + (step > 0))
            if new != own:
                own = new
                changes.push_back(Change((place - here) * step, v, own))
            new = self.stepper.fit(self.stepper.without(old, v), position, place)
            if new != old:
                changes.push_back(Change((place - here) * step, u, new))
            gain += change + self._score(own) + self._score(new)
            if gain < -reach or stopped(self.stepper.flag):
                break
        self._offer(gain, place, level, step, most, ties, target)
        position[v] = here
        self.stepper.steps += 50 + 12 * (place - here) * step
        return place

    cdef inline void _offer(
        self, double gain, int last, int count, int step, double* most, int* ties, int* target
    ) noexcept nogil:
        """The `count` places up to `last` have this gain."""
        if count == 0 or gain < most[0] - self.tolerance:
            return
        if gain > most[0] + self.tolerance:
            most[0], ties[0] = gain, 0
        ties[0] += 1
        if random_below(&self.random, ties[0]) == 0:
            target[0] = last - step * <int>random_below(&self.random, count)

    cdef inline bint _is_required(self, int family, int parent) noexcept nogil:
        cdef Family own = self.stepper.families[family]
        cdef int j
        for j in range(own.first, own.first + own.size):
            if self.stepper.moves[j].parent == parent:
                return self.stepper.moves[j].gain == -INFINITY
        return False

    cdef int _place(self, int v, int target, bint wake) except -1 nogil:
        """Put v where its last sweep in that direction has been."""
        cdef int i = self.now.position[v], step = 1 if target > i else -1, own = self.now.family[v]
        cdef Change change
        for change in self.changes[step > 0]:
            if change.distance > (target - i) * step:
                break
            if change.child == v:
                own = change.family
            else:
                self._choose(change.child, change.family, wake)
        self._choose(v, own, wake)
        while i != target:
            self.now.order[i] = self.now.order[i + step]
            self.now.position[self.now.order[i]] = i
            i += step
        self.now.order[target], self.now.position[v] = v, target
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

    cdef int _tuck(self, int v, int u) except -1 nogil:
        """Bring v ahead of u, with its ancestors that lie between them."""
        cdef int i, j, w, low = self.now.position[u]
        cdef Family own
        self.tucked.clear()
        self.is_tucked[v] = self.now.position[v] > low
        for i in range(self.now.position[v], low, -1):
            w = self.now.order[i]
            if self.is_tucked[w]:
                self.is_tucked[w], own = False, self.stepper.families[self.now.family[w]]
                self.tucked.push_back(w)
                for j in range(own.first, own.first + own.size):
                    w = self.stepper.moves[j].parent
                    self.is_tucked[w] = self.now.position[w] > low
        for i in reversed(range(<int>self.tucked.size())):
            self._move(self.tucked[i], self.now.position[u])
        return 0
