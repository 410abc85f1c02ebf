"""One child's parent sets, a size at a time, from a scorer of single families.

A level holds one number for each set of its size, in colexicographic order: the best score among the set's
subsets, or infinity if the set is dead. It is, with all its supersets, once the scorer's bound on those
cannot beat one of its subsets.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport flag_of
from fastbn._runtime.platform cimport stopped
from fastbn._scores.family_scorer cimport FamilyScorer
from fastbn._scores.parent_sets.scored_sets cimport ScoredSets, as_arrays, keep


@cython.final
cdef class Sizes:
    cdef int child, size
    cdef vector[int] required, optional, parents
    cdef vector[double] level
    cdef ScoredSets found
    cdef readonly double best  # of the sets found
    cdef readonly double open_bound  # no set that is yet to be scored can pass it
    cdef readonly double live_share  # of the last level's sets

    def __init__(self, FamilyScorer scorer, int child, required, optional):
        cdef int32_t never = 0
        self.child, self.required, self.optional = child, required, optional
        self.best = self.open_bound = -INFINITY
        self.parents = self.required
        self.level.push_back(self._judge(scorer, -INFINITY, &self.open_bound, &never))
        self.live_share = self.level[0] < INFINITY

    @property
    def found_sets(self):
        return self.found.scores.size()

    def parent_sets(self):
        return as_arrays(&self.found)

    def advance(self, FamilyScorer scorer, bint is_last, flag):
        """Score the next level. If it is stopped, only `open_bound` and `best` still hold."""
        cdef const int32_t* stop = flag_of(flag)
        cdef int i, j, size = self.size + 1, count = self.optional.size()
        cdef int64_t index, rank, live = 0
        cdef vector[int64_t] choose  # [j * (count + 1) + i] is i choose j
        cdef vector[int] members
        cdef vector[double] level
        cdef double rival, bound = -INFINITY
        with nogil:
            choose.assign(count + 1, 1)
            choose.resize((size + 1) * (count + 1))
            for j in range(1, size + 1):
                members.push_back(j - 1)
                for i in range(1, count + 1):
                    index = j * (count + 1) + i
                    choose[index] = min(choose[index - 1] + choose[index - count - 2], 1LL << 61)
            members.push_back(count + 1)
            level.resize(0 if is_last else choose.back())
            for index in range(choose.back()):
                if stopped(stop):
                    break
                rank = 0
                for j in range(1, size):
                    rank += choose[j * (count + 1) + members[j]]
                rival = self.level[rank]
                for j in range(1, size):
                    rank += choose[j * (count + 1) + members[j - 1]] - choose[j * (count + 1) + members[j]]
                    rival = max(rival, self.level[rank])
                if rival < INFINITY:
                    self.parents.assign(self.required.begin(), self.required.end())
                    for j in range(size):
                        self.parents.push_back(self.optional[members[j]])
                    rival = self._judge(scorer, rival, &bound, stop)
                live += rival < INFINITY
                if not is_last:
                    level[index] = rival
                j = 0
                while members[j] + 1 == members[j + 1]:
                    members[j] = j
                    j += 1
                members[j] += 1
        if not stopped(stop):
            self.level.swap(level)
            self.size, self.live_share = size, 0 if is_last else live / <double>choose.back()
            self.open_bound = -INFINITY if is_last else bound

    cdef double _judge(
        self, FamilyScorer scorer, double rival, double* bound, const int32_t* flag
    ) except? -1 nogil:
        """Score `parents`, whose subsets reach `rival`, and return their entry in the level."""
        if not self.required.empty():
            sort(self.parents.begin(), self.parents.end())
        cdef int size = self.parents.size()
        cdef double score = scorer.family_above(self.child, self.parents.data(), size, rival, flag)
        if score > rival + scorer.tolerance and not stopped(flag):
            rival, self.best = score, max(self.best, score)
            keep(&self.found, score, self.parents.data(), size)
        cdef double reach = scorer.reach(self.child, self.parents.data(), size)
        if reach <= rival + scorer.tolerance:
            return INFINITY
        bound[0] = max(bound[0], reach)
        return rival
