"""Sums of products of continuous columns, over all rows or for each configuration of discrete ones.

Each sum runs over the rows in their order, so it has the same bits whichever others are made beside it.
"""

cimport cython
from libc.stdint cimport uint16_t
from libcpp.algorithm cimport lower_bound, sort
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address
from fastbn._runtime.set_index cimport SetIndex
from fastbn._scores.gaussian.loops cimport add_triangle

cdef enum:
    GROUP_STATES = 32  # more would save additions in the pass, but leave the cache and slow the margins


def add_products(
    const double[:, ::1] values, const double[::1] weights, int first, int end, double[:, ::1] out
):
    """Add the weighted products of columns `first` to `end` with those up to them to the lower triangle."""
    cdef Py_ssize_t record = 0, i, j, records = values.shape[0], width = values.shape[1]
    cdef const double* row
    cdef double* sums
    cdef double a, b, c, d
    with nogil:
        while record + 4 <= records:
            row = &values[record, 0]
            for i in range(first, end):
                a, b = weights[record] * row[i], weights[record + 1] * row[width + i]
                c, d = weights[record + 2] * row[2 * width + i], weights[record + 3] * row[3 * width + i]
                sums = &out[i, 0]
                for j in range(i + 1):
                    sums[j] += (a * row[j] + b * row[width + j]) + (
                        c * row[2 * width + j] + d * row[3 * width + j]
                    )
            record += 4
        for record in range(records - records % 4, records):
            for i in range(first, end):
                for j in range(i + 1):
                    out[i, j] += weights[record] * values[record, i] * values[record, j]


@cython.final
cdef class Sample:
    """The rows of a mixed table. It is read-only, and threads share it."""

    def __init__(self, values, weights, codes, arities):
        """`values` is continuous columns x records. `codes` has each variable's states, or None."""
        self._arrays = values, weights, codes
        self.columns, self.records = values.shape
        self.values, self.weights = <const double*>address(values, 8), <const double*>address(weights, 8)
        self.arity = arities
        for own in codes:
            self.codes.push_back(<const uint16_t*>(NULL if own is None else address(own, 2)))
        with nogil:
            self._pack()

    cdef int _pack(self) except -1 nogil:
        cdef Py_ssize_t record, groups
        cdef int v, span = GROUP_STATES + 1
        self.first_state.push_back(0)
        for v in range(<int>self.codes.size()):
            if self.codes[v] != NULL and span * self.arity[v] > GROUP_STATES:
                self.first_state.push_back(self.first_state.back())
                span = 1
            self.group.push_back(self.first_state.size() - 2)
            self.divisor.push_back(span)
            if self.codes[v] != NULL:
                span *= self.arity[v]
                self.first_state[self.group[v] + 1] = self.first_state[self.group[v]] + span
        groups = self.first_state.size() - 1
        for _ in range(self.records):
            self.states.insert(self.states.end(), self.first_state.begin(), self.first_state.begin() + groups)
        self.state_rows.resize(self.codes.size())
        for v in range(<int>self.codes.size()):
            self.state_rows[v].resize(self.arity[v])
            for record in range(0 if self.codes[v] == NULL else self.records):
                self.states[record * groups + self.group[v]] += self.divisor[v] * self.codes[v][record]
                self.state_rows[v][self.codes[v][record]] += self.weights[record]
            sort(self.state_rows[v].begin(), self.state_rows[v].end())
        return 0

    cdef int states_with(self, int variable, double rows) noexcept nogil:
        """How many of its states have so many rows or more."""
        cdef vector[double]* own = &self.state_rows[variable]
        return own.end() - lower_bound(own.begin(), own.end(), rows)

    cdef Py_ssize_t divide(self, vector[int]& variables, vector[int]& cell) except -1 nogil:
        """Number the configurations as they first occur, and return how many do."""
        cdef Py_ssize_t record, count = 0
        cdef size_t j
        cdef double span = 1
        cdef int v, arity
        cdef const uint16_t* codes
        cdef vector[int] number
        cdef SetIndex seen
        cell.assign(self.records, 0)
        cdef int* cells = cell.data()
        for v in variables:
            span *= self.arity[v]
        if span > 4 * self.records:
            number.resize(variables.size())
            for record in range(self.records):
                for j in range(variables.size()):
                    number[j] = self.codes[variables[j]][record]
                cells[record] = seen.add(number.data(), number.size())
            return seen.size()
        for v in variables:
            arity, codes = self.arity[v], self.codes[v]
            for record in range(self.records):
                cells[record] = cells[record] * arity + codes[record]
        number.assign(<size_t>span, -1)
        for record in range(self.records):
            if number[cells[record]] < 0:
                number[cells[record]] = count
                count += 1
            cells[record] = number[cells[record]]
        return count

    cdef int gather(self, vector[int]& variables, vector[int]& columns, Moments* out) except -1 nogil:
        """The moments of `columns`, which rise."""
        cdef vector[int] cell, seen
        cdef vector[double] origins, waiting, weights  # rows wait until four can be added at once
        cdef Py_ssize_t record, i, own, slot, width = columns.size() + 1
        cdef Py_ssize_t count = self.divide(variables, cell)
        cdef const int* column = columns.data()
        cdef const double* row
        cdef double* origin
        cdef double* x
        out.configurations, out.stride = count, width * (width + 1) // 2
        out.sums.assign(count * out.stride, 0)
        origins.resize(count * width)
        waiting.assign(4 * count * width, 1)
        weights.resize(4 * count)
        seen.resize(count)
        # Each configuration is measured from its first row, so that centring it later cancels few digits.
        for record in range(self.records):
            own, row = cell[record], self.values + record
            origin, slot = &origins[own * width], 4 * own + (seen[own] & 3)
            for i in range(1, 0 if seen[own] else width):
                origin[i] = row[column[i - 1] * self.records]
            x, weights[slot] = &waiting[slot * width], self.weights[record]
            for i in range(1, width):
                x[i] = row[column[i - 1] * self.records] - origin[i]
            seen[own] += 1
            if seen[own] & 3 == 0:
                add_triangle(&out.sums[own * out.stride], &waiting[4 * own * width], &weights[4 * own], width)
        for own in range(count):
            for slot in range(4 * own + (seen[own] & 3), 4 * own + 4):
                weights[slot] = 0
            add_triangle(&out.sums[own * out.stride], &waiting[4 * own * width], &weights[4 * own], width)
            x = &out.sums[own * out.stride]
            centre(x, width)
            for i in range(1, width):
                x[packed(i, 0)] += x[0] * origins[own * width + i]
        return 0
