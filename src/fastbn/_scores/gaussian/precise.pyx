"""Least squares from the rows, in 32 digits, for the families whose sums of products cancel.

A table of `Columns` has the constant first, then the members of a family, and the child last.

A parent adds nothing where the others give it to within the rounding of its values. The parent that they give
best is dropped first. So a set that has such a parent scores less than that set without it.
"""

cimport cython
from libc.math cimport log, sqrt
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address
from fastbn._scores.gaussian.elimination cimport inflations

cdef enum:
    ROWS_AT_ONCE = 256


@cython.final
cdef class PreciseRows:
    """The table's own columns, which are not copied. Threads share it."""

    def __init__(self, columns, places, weights, scales, roundings, priors):
        """Record i is at `places[i]` in each column, which is multiplied by its scale.

        On that scale, `roundings` are the variances that rounding can leave. `priors` are empty, or are added
        to the sums of squares, and then no parent is dropped.
        """
        self._arrays, self.records = (columns, places, weights), len(places)
        for column in columns:
            self.values.push_back(<const double*>address(column, 8))
        self.places = <const Py_ssize_t*>address(places, sizeof(Py_ssize_t))
        self.weights = <const double*>address(weights, 8)
        self.scales, self.roundings, self.priors = scales, roundings, priors

    def reduce(self, Py_ssize_t first, Py_ssize_t end):
        """Take these records into one triangle of all columns. Once it has all, it stands in for the rows."""
        cdef vector[int] every = range(self.values.size())
        with nogil:
            self._absorb(every, NULL, first, end, &self._whole)
        self.is_reduced = end == self.records

    cdef int _absorb(
        self, vector[int]& members, const int* records, Py_ssize_t first, Py_ssize_t end, Columns* out
    ) except -1 nogil:
        cdef int j, width = members.size() + 1
        cdef Py_ssize_t i, record, count
        cdef double root, value
        if first == 0:
            out.clear(width + min(end, <Py_ssize_t>ROWS_AT_ONCE), width)
        while first < end:
            count = min(end - first, out.height - width)
            for i in range(count):
                record = first + i if records == NULL else records[first + i]
                root = sqrt(self.weights[record])
                out.set(width + i, 0, 1, 1, root)
                for j in range(width - 1):
                    value = self.values[members[j]][self.places[record]]
                    out.set(width + i, j + 1, value, self.scales[members[j]], root)
            out.reduce()
            first += count
        return 0

    cdef int of_records(
        self, vector[int]& members, const int* records, Py_ssize_t count, Columns* out
    ) except -1 nogil:
        """A triangle that stands in for these records."""
        return self._absorb(members, records, 0, count, out)

    cdef int of_all(self, vector[int]& members, Columns* out) except -1 nogil:
        """A few rows that stand in for all records, and for the priors."""
        cdef Columns own
        cdef Columns* source = &self._whole
        cdef int j, size = members.size()
        if not self.is_reduced:
            self._absorb(members, NULL, 0, self.records, &own)
            source = &own
        out.clear(source.width + (0 if self.priors.empty() else size), size + 1)
        out.copy(0, 0, source[0], 0, source.width)
        for j in range(size):
            out.copy(0, j + 1, source[0], 1 + (members[j] if self.is_reduced else j), source.width)
            if not self.priors.empty():
                out.set(source.width + j, j + 1, sqrt(self.priors[members[j]]), 1, 1)
        return 0

    cdef int fit(
        self, vector[int]& members, Columns* table, Py_ssize_t fitted, double rows, Line* line
    ) except -1 nogil:
        """To the first `fitted` of the table, which stand for so many `rows`. With 0, none is dropped."""
        cdef vector[int] kept
        cdef vector[double] matrix, roundings, shares
        cdef Columns left
        cdef int i, j, size, dropped
        cdef double pivot
        for j in range(<int>members.size()):
            kept.push_back(j)
        while True:
            size, dropped, line.log_det = kept.size() - 1, -1, 0
            left.clear(table.height, size + 2)
            for j in range(size + 2):
                left.copy(0, j, table[0], kept[j - 1] + 1 if j else 0, table.height)
            left.take_out(0, fitted)
            matrix.resize(size * size)
            roundings.resize(size)
            shares.resize(size)
            for j in range(size):
                pivot = left.take_out(j + 1, fitted)
                roundings[j] = self.roundings[members[kept[j]]] * rows
                if pivot < 1e-20 * roundings[j]:  # it is given exactly, and an inverse could overflow
                    dropped = j
                    break
                for i in range(j, size):
                    matrix[i * size + j] = pivot * (left.factor(i + 1) if i > j else 1)
                if not self.priors.empty():
                    line.log_det += log(pivot) - 2 * log(self.scales[members[kept[j]]])
            if dropped < 0 and rows and self.priors.empty():
                inflations(matrix.data(), size, roundings.data(), shares.data())
                for j in range(size):
                    if shares[j] >= (1 if dropped < 0 else shares[dropped]):
                        dropped = j
            if dropped < 0:
                line.residual = left.product(size + 1, size + 1, 0, fitted)
                line.beyond = left.product(size + 1, size + 1, fitted, left.height)
                return 0
            kept.erase(kept.begin() + dropped)
