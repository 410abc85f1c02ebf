"""Every family score of many small joint count tables.

Trials lie side by side in "lanes", the last axis of every array, so that the loops vectorise. A set of
variables is a bit mask, and in its count table the lowest variable changes fastest. Each set's table is its
superset's with one variable summed out, and is visited once for all the families that share it.

A set has one sum for each "role": role 0 is the cell term, for the set as a whole family, and each other
role is the configuration term, for the set as the parents of a child with one arity.
"""

import numpy as np

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from fastbn._runtime.platform cimport popcount, stopped
from fastbn._scores.terms cimport cell_term, configuration_term, penalty

cdef double TIE = 1e-9
# From about 10,000 samples, the rounding error of sums near N ln N could reach TIE, so the tolerance grows.
cdef double RELATIVE_TIE = 1e-14


@cython.final
cdef class FamilyScores:
    """Working memory for one thread. `plan` is an `experiment._plan.Plan`; `lanes` is a multiple of 4."""

    def __init__(self, plan, Py_ssize_t lanes):
        self.formula = plan.formula
        self.arities, self.cells = plan.arities, plan.cells
        self.sizes, self.size_of = plan.sizes, plan.size_of
        self.role_of, self.role_members = plan.role_of, plan.role_members
        self.role_arities = plan.role_arities
        self.tables, self.table_of = plan.tables, plan.table_of
        self.nodes, self.lanes = <int>self.arities.shape[0], lanes
        self.counts = np.empty(plan.stack_cells * lanes, dtype=np.int32)
        self.totals = np.zeros(lanes, dtype=np.int64)
        self.tolerances = np.empty(lanes)
        self.sums = np.empty((self.cells.shape[0], self.role_arities.shape[0], lanes))
        self.penalties = np.empty((self.sizes.shape[0], self.role_arities.shape[0], lanes))
        self.scores = np.empty((self.nodes, self.cells.shape[0] // 2, lanes))

    cdef bint fill(self, const int64_t* trials, Py_ssize_t count, const int32_t* flag) noexcept nogil:
        """Set `scores[child, without_gap(parents, child), lane]` for `count` trials. False once stopped."""
        cdef int child, position, parents
        cdef Py_ssize_t lane, lanes = self.lanes
        cdef const double* family
        cdef const double* given
        cdef const double* cost
        cdef double* score
        cdef double edges
        self.load(trials, count)
        self.visit((1 << self.nodes) - 1, 0, &self.counts[0], flag)
        if stopped(flag):
            return False
        for child in range(self.nodes):
            for position in range(1 << (self.nodes - 1)):
                parents = with_gap(position, child)
                family = &self.sums[parents | (1 << child), 0, 0]
                given = &self.sums[parents, self.role_of[child], 0]
                cost = &self.penalties[self.size_of[parents], self.role_of[child], 0]
                score = &self.scores[child, position, 0]
                edges = self.formula.edge_price * popcount(parents)
                for lane in range(lanes):
                    score[lane] = family[lane] - given[lane] - (cost[lane] + edges)
        return True

    cdef void load(self, const int64_t* trials, Py_ssize_t count) noexcept nogil:
        """Lay the trials side by side. Spare lanes repeat the last one."""
        cdef Py_ssize_t lane, state, lanes = self.lanes, states = self.cells[(1 << self.nodes) - 1]
        cdef int32_t* counts = &self.counts[0]
        cdef const int64_t* trial
        cdef int64_t total
        self.tabulated = True
        for lane in range(lanes):
            trial, total = trials + min(lane, count - 1) * states, 0
            for state in range(states):
                counts[state * lanes + lane] = <int32_t>trial[state]
                total += trial[state]
            if total != self.totals[lane]:
                self.set_total(lane, total)
            if total >= self.tables.shape[1]:
                self.tabulated = False

    cdef void set_total(self, Py_ssize_t lane, int64_t total) noexcept nogil:
        cdef Py_ssize_t size, role
        cdef bint repeated = lane > 0 and self.totals[lane - 1] == total
        cdef double mass = total + self.formula.ess
        self.totals[lane] = total
        self.tolerances[lane] = max(TIE, RELATIVE_TIE * mass * log(mass))
        for size in range(self.sizes.shape[0]):
            for role in range(1, self.role_arities.shape[0]):
                self.penalties[size, role, lane] = (
                    self.penalties[size, role, lane - 1] if repeated
                    else penalty(self.formula, total, self.sizes[size], self.role_arities[role])
                )

    cdef void visit(self, int members, int first, int32_t* counts, const int32_t* flag) noexcept nogil:
        """Sum the terms of this set, and of each subset that lacks only variables from `first` on."""
        cdef const int64_t* table_of = &self.table_of[self.size_of[members], 0]
        cdef int32_t* smaller = counts + self.cells[members] * self.lanes
        cdef int role, variable
        if stopped(flag):
            return
        self.sum_terms(members, 0, counts)
        for role in range(1, <int>self.role_arities.shape[0]):
            if table_of[role] == table_of[0]:
                memcpy(&self.sums[members, role, 0], &self.sums[members, 0, 0], self.lanes * sizeof(double))
            elif self.role_members[role] & ~members:
                self.sum_terms(members, role, counts)
        for variable in range(first, self.nodes):
            sum_out(
                counts,
                smaller,
                self.cells[members & ~((2 << variable) - 1)],
                self.arities[variable],
                self.cells[members & ((1 << variable) - 1)] * self.lanes,
            )
            self.visit(members ^ (1 << variable), variable + 1, smaller, flag)

    cdef void sum_terms(self, int members, int role, const int32_t* counts) noexcept nogil:
        cdef const double* table = &self.tables[self.table_of[self.size_of[members], role], 0]
        cdef double* sums = &self.sums[members, role, 0]
        cdef Py_ssize_t lane, cell, cells = self.cells[members]
        cdef int32_t count
        if self.tabulated:
            look_up(table, counts, cells, self.lanes, sums)
            return
        for lane in range(self.lanes):
            sums[lane] = 0
            for cell in range(cells):
                count = counts[cell * self.lanes + lane]
                if count < self.tables.shape[1]:
                    sums[lane] += table[count]
                elif role == 0:
                    sums[lane] += cell_term(self.formula, count, cells)
                else:
                    sums[lane] += configuration_term(self.formula, count, cells, self.role_arities[role])


cdef inline void sum_out(
    const int32_t* counts, int32_t* smaller, Py_ssize_t outer, Py_ssize_t arity, Py_ssize_t inner
) noexcept nogil:
    """Sum an outer x arity x inner array over its middle axis."""
    cdef Py_ssize_t _, state, i
    for _ in range(outer):
        if arity == 1:
            memcpy(smaller, counts, inner * sizeof(int32_t))
        else:
            for i in range(inner):
                smaller[i] = counts[i] + counts[inner + i]
        for state in range(2, arity):
            for i in range(inner):
                smaller[i] += counts[state * inner + i]
        counts += arity * inner
        smaller += inner


cdef inline void look_up(
    const double* table, const int32_t* counts, Py_ssize_t cells, Py_ssize_t lanes, double* sums
) noexcept nogil:
    """Each lane's sum of table entries. Four running sums at a time stay in registers."""
    cdef Py_ssize_t group, _
    cdef const int32_t* four
    cdef double a, b, c, d
    for group in range(lanes // 4):
        four = counts + 4 * group
        a = b = c = d = 0
        for _ in range(cells):
            a += table[four[0]]
            b += table[four[1]]
            c += table[four[2]]
            d += table[four[3]]
            four += lanes
        sums[0], sums[1], sums[2], sums[3] = a, b, c, d
        sums += 4
