"""Sums of products of continuous columns, over all rows or for each configuration of discrete ones.

Each sum runs over the rows in one fixed way, so it has the same bits whichever others are made beside it.
"""

cimport cython
from libc.stdint cimport uint16_t
from libcpp.algorithm cimport lower_bound, sort
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address
from fastbn._runtime.set_index cimport SetIndex

cdef extern from "fastbn/_scores/flexible/loops.h" namespace "flexible" nogil:
    void products(
        const double** a, int a_count, const double** b, int b_count, const double* weights, Py_ssize_t rows,
        double* out, Py_ssize_t stride
    ) noexcept

cdef enum:
    GROUP_STATES = 32  # more would save additions in the pass, but leave the cache and slow the margins
    CHUNK = 136  # rows whose products are summed at once; a power of two would crowd the cache's sets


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
        cdef vector[int] cell, ends, order
        cdef vector[double] origin, block, square
        cdef vector[const double*] rows
        cdef Py_ssize_t record, i, j, own, size, padded, first = 0, width = columns.size() + 1
        cdef Py_ssize_t count = self.divide(variables, cell)
        cdef const double* values
        cdef double* sums
        cdef double* row
        out.configurations, out.stride = count, width * (width + 1) // 2
        out.sums.assign(count * out.stride, 0)
        ends.resize(count + 1)
        order.resize(self.records)
        for record in range(self.records):
            ends[cell[record] + 1] += 1
        for own in range(count):
            ends[own + 1] += ends[own]
        for record in range(self.records):
            order[ends[cell[record]]] = record
            ends[cell[record]] += 1
        origin.resize(width)
        square.resize(width * width)
        block.assign((width + 1) * CHUNK + 8, 1)
        cdef double* weights = block.data() + (-<size_t>block.data() & 63) // 8
        for i in range(width):
            rows.push_back(weights + (i + 1) * CHUNK)
        for own in range(count):
            # Each configuration is measured from its first row, so that centring it cancels few digits.
            sums = &out.sums[own * out.stride]
            for i in range(1, width):
                origin[i] = self.values[columns[i - 1] * self.records + order[first]]
            while first < ends[own]:
                size = min(ends[own] - first, CHUNK)
                padded = (size + 7) // 8 * 8
                for i in range(width):
                    values = self.values + columns[i - 1] * self.records if i else self.weights
                    row = <double*>rows[i] if i else weights
                    for j in range(size):
                        row[j] = values[order[first + j]] - origin[i]
                    for j in range(size, padded):
                        row[j] = 0
                products(rows.data(), width, rows.data(), width, weights, padded, square.data(), width)
                for i in range(width):
                    for j in range(i + 1):
                        sums[packed(i, j)] += square[i * width + j]
                first += size
            centre(sums, width)
            for i in range(1, width):
                sums[packed(i, 0)] += sums[0] * origin[i]
        return 0
