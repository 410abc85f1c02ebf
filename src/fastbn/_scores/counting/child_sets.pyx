"""One child's parent sets, a size at a time, where it shares no counts with other children.

The bounds are those of `level_sets.pyx`, but for the entropy rule. The live sets are in lexicographic order,
so those that differ only in their last member lie together, and each pair of them proposes a larger one.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport flag_of
from fastbn._runtime.platform cimport stopped
from fastbn._runtime.set_index cimport SetIndex, remove_at
from fastbn._scores.counting.scorer cimport Scorer
from fastbn._scores.parent_sets.scored_sets cimport ScoredSets, as_arrays, keep
from fastbn._scores.terms cimport CELLS_BOUND


@cython.final
cdef class ChildSets:
    cdef int child, rule, size
    cdef double ceiling
    cdef vector[int] required, optional
    cdef SetIndex live  # by their optional parents
    cdef vector[double] bests  # the best score of each live set's subsets
    cdef ScoredSets found
    cdef readonly double best  # of the sets found
    cdef readonly double open_bound  # no set that is yet to be scored can pass it

    cdef vector[int] parents, wanted, wider, smaller
    cdef vector[double] rivals

    def __init__(self, int child, required, optional, double score, double ceiling, int rule):
        """`score` is that of the `required` parents alone, and no family fits better than `ceiling`."""
        self.child, self.required, self.optional, self.rule = child, required, optional, rule
        self.best, self.ceiling, self.open_bound = score, ceiling, ceiling if optional else -INFINITY
        self.live.add(NULL, 0)
        self.bests.push_back(score)
        keep(&self.found, score, self.required.data(), self.required.size())

    @property
    def found_sets(self):
        return self.found.scores.size()

    @property
    def bytes(self):
        return self.live.bytes() + 8 * self.bests.size()

    def parent_sets(self):
        return as_arrays(&self.found)

    def estimate(self, Scorer scorer, int sample):
        """About how many families the next level has, from so many of this level's sets."""
        cdef int number = 0, step = self.live.size() // sample + 1
        cdef double families = 0
        with nogil:
            while number < self.live.size():
                families += self._propose(scorer, number)
                number += step
        return families * step

    def advance(self, Scorer scorer, bint is_last, size_t most_sets, flag):
        """Score the next level, and say whether it was not cut off, by the flag or at `most_sets` found."""
        cdef const int32_t* stop = flag_of(flag)
        cdef SetIndex live
        cdef vector[double] bests, scores
        cdef vector[int64_t] others
        cdef vector[int] members
        cdef int number, i, count
        cdef double reach, bound = -INFINITY
        with nogil:
            for number in range(self.live.size()):
                count = self._propose(scorer, number)
                scores.resize(count)
                others.resize(count)
                scorer.widen(
                    self.child, self.parents.data(), self.parents.size(), self.wanted.data(), count,
                    scores.data(), <int64_t*>NULL if is_last else others.data(), stop,
                )
                if stopped(stop) or self.found.scores.size() > most_sets:
                    with gil:
                        return False
                for i in range(count):
                    if scores[i] > self.rivals[i] + scorer.tolerance:
                        self.rivals[i], self.best = scores[i], max(self.best, scores[i])
                        members = self.parents
                        members.push_back(self.wanted[i])
                        sort(members.begin(), members.end())
                        keep(&self.found, scores[i], members.data(), members.size())
                    reach = -INFINITY if is_last else self._reach(scorer, self.wanted[i], others[i])
                    if reach > self.rivals[i] + scorer.tolerance:
                        bound, self.wider[self.size] = max(bound, reach), self.wanted[i]
                        live.add(self.wider.data(), self.size + 1)
                        bests.push_back(self.rivals[i])
        self.live.swap(live)
        self.bests.swap(bests)
        self.size, self.open_bound = self.size + 1, bound
        return True

    cdef int _propose(self, Scorer scorer, int number) except -1 nogil:
        """List each further parent with which all subsets live, and whose cost leaves the set a chance."""
        cdef const int* base = self.live.members(number)
        cdef int j, subset, other = number + 1, k = self.size
        cdef double rival
        self.wider.assign(base, base + k)
        self.parents = self.required
        self.parents.insert(self.parents.end(), self.wider.begin(), self.wider.end())
        self.wider.push_back(0)
        self.smaller.resize(k)
        self.wanted.clear()
        self.rivals.clear()
        cdef double q = scorer.cells_of(self.parents.data(), self.parents.size())
        for j in range(0 if k else self.optional.size()):
            self._offer(scorer, q, self.optional[j], self.bests[0])
        while k and other < self.live.size() and not memcmp(base, self.live.members(other), 4 * (k - 1)):
            self.wider[k], rival = self.live.members(other)[k - 1], max(self.bests[number], self.bests[other])
            for j in range(k - 1):
                remove_at(self.wider.data(), k + 1, j, self.smaller.data())
                subset = self.live.find(self.smaller.data(), k)
                if subset < 0:
                    break
                rival = max(rival, self.bests[subset])
            else:
                self._offer(scorer, q, self.wider[k], rival)
            other += 1
        return self.wanted.size()

    cdef int _offer(self, Scorer scorer, double q, int parent, double rival) except -1 nogil:
        cdef double cost = scorer.penalty(q * scorer.records.arity[parent], self.child)
        cost += scorer.formula.edge_price * (self.parents.size() + 1)
        if self.ceiling - cost > rival + scorer.tolerance:
            self.wanted.push_back(parent)
            self.rivals.push_back(rival)
        return 0

    cdef double _reach(self, Scorer scorer, int parent, int64_t other) except? -1 nogil:
        """What no set can pass that has these parents, `parent` and more."""
        if self.rule == CELLS_BOUND:  # a cell with less than a whole row in it can cost less than log(arity)
            return min(self.ceiling, -log(scorer.states[self.child]) * other * (scorer.records.unit == 1))
        cdef double q = scorer.cells_of(self.parents.data(), self.parents.size())
        q *= scorer.records.arity[parent]
        cdef double edges = scorer.formula.edge_price * (self.parents.size() + 2)
        return self.ceiling - other * scorer.grain - scorer.penalty(2 * q, self.child) - edges
