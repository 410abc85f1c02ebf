"""The best DAG of each trial: by dynamic programming over subsets, or by a scan of the DAG table.

Ties are settled by "rank", and the lowest wins. A family's rank is 256 times its free parameters (negated
if the most complex DAG is wanted) plus its edges, and a DAG's rank is the sum over its families.

The subset search is that of Silander and Myllymaki, "A simple approach for finding the globally optimal
Bayesian network structure" (UAI 2006). Beside each best score it carries the lowest rank that ties with it.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from fastbn._graph.ties cimport parameters_of, tie_rank
from fastbn._runtime.platform cimport lowest_bit, popcount, stopped
from fastbn.experiment._trials.family_scores cimport FamilyScores, with_gap, without_gap


cdef extern from "fastbn/experiment/_trials/ties.h" nogil:
    void keep_better "fbn_keep_better"(
        double* kept, const double* other, const double* tolerances, Py_ssize_t lanes
    ) noexcept


cdef double[:, ::1] family_ranks(FamilyScores families, bint simplest):
    cdef double[:, ::1] ranks = np.empty((families.nodes, 1 << (families.nodes - 1)))
    cdef int child, position
    for child in range(families.nodes):
        for position in range(1 << (families.nodes - 1)):
            ranks[child, position] = tie_rank(
                families.cells[with_gap(position, child)] * (families.arities[child] - 1), popcount(position),
                simplest,
            )
    return ranks


@cython.final
cdef class SubsetSearch:
    """Along the second last axis of `within` and `networks` lie a score and a rank."""

    cdef FamilyScores families
    cdef double[:, ::1] ranks
    cdef double[:, :, :, ::1] within  # a child's best family among the subsets of some candidates
    cdef double[:, :, ::1] networks  # the best DAG on a set of nodes
    cdef double[::1] rival

    def __init__(self, FamilyScores families, bint simplest):
        self.families, self.ranks = families, family_ranks(families, simplest)
        self.within = np.empty((families.nodes, 1 << (families.nodes - 1), 2, families.lanes))
        self.networks = np.zeros((1 << families.nodes, 2, families.lanes))
        self.rival = np.empty(2 * families.lanes)

    def run(
        self, const int64_t[:, ::1] counts, int64_t[::1] parameters, uint32_t[:, ::1] dags, int32_t[::1] flag
    ):
        """Write each trial's free parameters and, unless `dags` is None, its parent masks."""
        cdef Py_ssize_t first = 0, lane, count
        cdef int child, members, everyone = (1 << self.families.nodes) - 1
        cdef bint traced = dags is not None
        with nogil:
            while first < counts.shape[0]:
                count = min(self.families.lanes, counts.shape[0] - first)
                if not self.families.fill(&counts[first, 0], count, &flag[0]):
                    break
                for child in range(self.families.nodes):
                    self.best_families(child)
                for members in range(1, everyone + 1):
                    self.best_network(members)
                for lane in range(count):
                    parameters[first + lane] = parameters_of(self.networks[everyone, 1, lane])
                    if traced:
                        self.trace(lane, &dags[first + lane, 0])
                first += count

    cdef void best_families(self, int child) noexcept nogil:
        cdef Py_ssize_t lane, lanes = self.families.lanes
        cdef const double* other
        cdef double* kept
        cdef double rank
        cdef int candidates, rest
        for candidates in range(1 << (self.families.nodes - 1)):
            kept = &self.within[child, candidates, 0, 0]
            other = &self.families.scores[child, candidates, 0]
            rank = self.ranks[child, candidates]
            for lane in range(lanes):
                kept[lane], kept[lanes + lane] = other[lane], rank
            rest = candidates
            while rest:
                other = &self.within[child, candidates ^ (rest & -rest), 0, 0]
                keep_better(kept, other, &self.families.tolerances[0], lanes)
                rest &= rest - 1

    cdef void best_network(self, int members) noexcept nogil:
        """Every DAG has a sink, whose parents may be any of the other nodes."""
        cdef Py_ssize_t i, lanes = self.families.lanes
        cdef double* kept = &self.networks[members, 0, 0]
        cdef double* joined = kept
        cdef const double* above
        cdef const double* family
        cdef int sink, rest = members
        while rest:
            sink = lowest_bit(rest)
            above = &self.networks[members ^ (1 << sink), 0, 0]
            family = &self.within[sink, without_gap(members, sink), 0, 0]
            for i in range(2 * lanes):
                joined[i] = above[i] + family[i]
            if joined != kept:
                keep_better(kept, joined, &self.families.tolerances[0], lanes)
            joined = &self.rival[0]
            rest &= rest - 1

    cdef void trace(self, Py_ssize_t lane, uint32_t* parents) noexcept nogil:
        """Peel off sinks. Of the choices that have the winning rank, the highest scoring is a tied one."""
        cdef int members = (1 << self.families.nodes) - 1
        cdef int sink, chosen, above, position
        cdef double score, highest
        while members:
            chosen, highest = lowest_bit(members), -INFINITY
            for sink in range(self.families.nodes):
                above, position = members & ~(1 << sink), without_gap(members, sink)
                score = self.networks[above, 0, lane] + self.within[sink, position, 0, lane]
                if above != members and score > highest + self.families.tolerances[lane] and (
                    self.networks[above, 1, lane] + self.within[sink, position, 1, lane]
                    == self.networks[members, 1, lane]
                ):
                    chosen, highest = sink, score
            parents[chosen] = with_gap(self.trace_family(chosen, without_gap(members, chosen), lane), chosen)
            members ^= 1 << chosen

    cdef int trace_family(self, int child, int candidates, Py_ssize_t lane) noexcept nogil:
        cdef double highest = -INFINITY, rank = self.within[child, candidates, 1, lane]
        cdef int chosen = 0, parents = candidates
        while True:
            if self.ranks[child, parents] == rank and (
                self.families.scores[child, parents, lane] > highest + self.families.tolerances[lane]
            ):
                chosen, highest = parents, self.families.scores[child, parents, lane]
            if parents == 0:
                return chosen
            parents = (parents - 1) & candidates


@cython.final
cdef class TableScan:
    """Scores every row of the DAG table twice: for the best score, then for the lowest rank that ties."""

    cdef FamilyScores families
    cdef const uint8_t[:, ::1] table
    cdef double[:, ::1] ranks
    cdef double[::1] totals, highest, lowest_rank
    cdef Py_ssize_t[::1] chosen

    def __init__(self, FamilyScores families, bint simplest, const uint8_t[:, ::1] table):
        self.families, self.table, self.ranks = families, table, family_ranks(families, simplest)
        self.totals, self.highest, self.lowest_rank = np.empty((3, families.lanes))
        self.chosen = np.zeros(families.lanes, dtype=np.intp)

    def run(
        self, const int64_t[:, ::1] counts, int64_t[::1] parameters, uint32_t[:, ::1] dags, int32_t[::1] flag
    ):
        """As `SubsetSearch.run`."""
        cdef Py_ssize_t first = 0, lane, count
        cdef int child, traced = 0 if dags is None else self.families.nodes
        with nogil:
            while first < counts.shape[0]:
                count = min(self.families.lanes, counts.shape[0] - first)
                if not (self.families.fill(&counts[first, 0], count, &flag[0]) and self.scan(&flag[0])):
                    break
                for lane in range(count):
                    parameters[first + lane] = parameters_of(self.lowest_rank[lane])
                    for child in range(traced):
                        dags[first + lane, child] = self.table[self.chosen[lane], child]
                first += count

    cdef bint scan(self, const int32_t* flag) noexcept nogil:
        cdef Py_ssize_t row, lane, lanes = self.families.lanes
        cdef const double* tolerances = &self.families.tolerances[0]
        cdef const double* totals = &self.totals[0]
        cdef double* highest = &self.highest[0]
        cdef double rank
        for lane in range(lanes):
            highest[lane], self.lowest_rank[lane] = -INFINITY, INFINITY
        for row in range(self.table.shape[0]):
            if stopped(flag):
                return False
            self.add_up(row)
            for lane in range(lanes):
                highest[lane] = max(highest[lane], totals[lane])
        for row in range(self.table.shape[0]):
            if stopped(flag):
                return False
            rank = self.add_up(row)
            for lane in range(lanes):
                if totals[lane] >= highest[lane] - tolerances[lane] and rank < self.lowest_rank[lane]:
                    self.lowest_rank[lane], self.chosen[lane] = rank, row
        return True

    cdef double add_up(self, Py_ssize_t row) noexcept nogil:
        """Put the DAG's score for each lane in `totals`, and return its rank."""
        cdef Py_ssize_t lane, lanes = self.families.lanes
        cdef double* totals = &self.totals[0]
        cdef const double* family
        cdef double rank = 0
        cdef int child, position
        for lane in range(lanes):
            totals[lane] = 0
        for child in range(self.families.nodes):
            position = without_gap(self.table[row, child], child)
            family = &self.families.scores[child, position, 0]
            rank += self.ranks[child, position]
            for lane in range(lanes):
                totals[lane] += family[lane]
        return rank
