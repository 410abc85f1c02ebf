"""The moves on an order, in which each variable's parents are refitted stepwise from its last.

Reinsertion with such warm starts is from Wienobst, Henckel and Weichwald, "Embracing discrete search: a
reasonable approach to causal structure learning" (2025). Here a sweep ends once it has lost too much to
recover, and only the variables near a change are queued for another look. The tuck is that of Lam, Andrews
and Ramsey (UAI 2022).
"""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport mix, random_below
from fastbn._runtime.platform cimport stopped
from fastbn._search.stepwise.families cimport Family, Move, Stepper, is_marked


cdef class Mover:
    def __init__(self, Stepper stepper, uint64_t seed):
        self.stepper, self.n, self.random = stepper, stepper.n, mix(seed)
        self.is_queued.resize(self.n)
        self.is_tucked.resize(self.n)
        self.is_below.resize(self.n)

    cdef void _add_up(self) noexcept nogil:
        """Afresh, so that rounding cannot drift."""
        cdef int family
        self.now.total = 0
        for family in self.now.family:
            self.now.total += self.stepper.score(family)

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
            if self.stepper.score(other) > self.stepper.score(self.now.family[v]) + self.tolerance:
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
        if not self.stepper.score(new) > self.stepper.score(old) + self.tolerance:
            if move >= 0:  # its gain may have been an estimate
                self.stepper.moves[self.stepper.families[old].first + move].gain = -self.tolerance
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
            level, change = 1, -self.stepper.score(own) - self.stepper.score(old)
            new = self.stepper.fit(self.stepper.without(own, u), position, place + (step > 0))
            if new != own:
                own = new
                changes.push_back(Change((place - here) * step, v, own))
            new = self.stepper.fit(self.stepper.without(old, v), position, place)
            if new != old:
                changes.push_back(Change((place - here) * step, u, new))
            gain += change + self.stepper.score(own) + self.stepper.score(new)
            if gain < -reach or stopped(self.stepper.flag):
                break
        self._offer(gain, place, level, step, most, ties, target)
        position[v] = here
        self.stepper.steps += 50 + 12 * (place - here) * step
        return place

    cdef void _offer(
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

    cdef bint _is_required(self, int family, int parent) noexcept nogil:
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
