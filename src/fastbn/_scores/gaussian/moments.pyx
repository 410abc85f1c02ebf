"""Sums of products of continuous columns, over all rows or for each configuration of discrete ones.

Each sum runs over the rows in their order, so it has the same bits whichever others are made beside it.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint16_t
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address
from fastbn._runtime.set_index cimport SetIndex
from fastbn._scores.gaussian.loops cimport add_triangle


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
        """`values` is records x continuous columns. `codes` has each variable's states, or None."""
        self._arrays = values, weights, codes
        self.records, self.columns = values.shape
        self.values, self.weights = <const double*>address(values, 8), <const double*>address(weights, 8)
        self.arity = arities
        for own in codes:
            self.codes.push_back(<const uint16_t*>(NULL if own is None else address(own, 2)))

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
        """The moments of `columns`, which rise. There are no sums if a configuration has under 3 rows."""
        cdef vector[int] cell
        cdef vector[double] counts, origins, shifted
        cdef Py_ssize_t record, i, j, begun = 0, width = columns.size() + 1
        cdef Py_ssize_t count = self.divide(variables, cell)
        cdef const int* column = columns.data()
        cdef const double* row
        cdef const double* origin
        cdef double* sums
        cdef double factor
        counts.resize(count)
        for record in range(self.records):
            counts[cell[record]] += self.weights[record]
        out.configurations, out.stride, out.fewest_rows = count, width * (width + 1) // 2, INFINITY
        for factor in counts:
            out.fewest_rows = min(out.fewest_rows, factor)
        if out.fewest_rows < 2.5:
            return 0
        out.sums.assign(count * out.stride, 0)
        origins.resize(count * width)
        shifted.assign(width, 1)
        cdef double* x = shifted.data()
        # Each configuration is measured from its first row, so that centring it later cancels few digits.
        for record in range(self.records):
            row, origin = self.values + record * self.columns, &origins[cell[record] * width]
            if cell[record] == begun:
                for i in range(1, width):
                    origins[begun * width + i] = row[column[i - 1]]
                begun += 1
            for i in range(1, width):
                x[i] = row[column[i - 1]] - origin[i]
            add_triangle(&out.sums[cell[record] * out.stride], x, self.weights[record], width)
        for record in range(count):
            sums = &out.sums[record * out.stride]
            for i in range(1, width):
                factor = sums[packed(i, 0)] / sums[0]
                for j in range(1, i + 1):
                    sums[packed(i, j)] -= factor * sums[packed(j, 0)]
        return 0
