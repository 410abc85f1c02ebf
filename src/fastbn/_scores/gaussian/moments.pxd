from libc.stdint cimport uint16_t
from libcpp.vector cimport vector


cdef cppclass Moments:
    # For each configuration that occurs, a packed triangle. Index 0 is the constant, so that entry 0 is the
    # count of rows, entry (i, 0) is a column's sum, and the others are sums of products about the means.
    vector[double] sums
    Py_ssize_t configurations, stride


cdef class Sample:
    cdef readonly Py_ssize_t records
    cdef readonly int columns
    cdef object _arrays
    cdef const double* values
    cdef const double* weights
    cdef vector[const uint16_t*] codes  # NULL for a continuous variable
    cdef vector[int] arity
    cdef vector[vector[double]] state_rows  # of each variable, rising
    # Discrete variables are packed into groups, whose joint states are numbered one group after another.
    cdef vector[int] group, divisor, first_state, states

    cdef int _pack(self) except -1 nogil
    cdef int states_with(self, int variable, double rows) noexcept nogil
    cdef Py_ssize_t divide(self, vector[int]& variables, vector[int]& cell) except -1 nogil
    cdef int gather(self, vector[int]& variables, vector[int]& columns, Moments* out) except -1 nogil


cdef inline Py_ssize_t packed(Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return i * (i + 1) // 2 + j if i >= j else j * (j + 1) // 2 + i


cdef inline void centre(double* sums, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(1, width):
        for j in range(1, i + 1):
            sums[packed(i, j)] -= sums[packed(i, 0)] / sums[0] * sums[packed(j, 0)]
