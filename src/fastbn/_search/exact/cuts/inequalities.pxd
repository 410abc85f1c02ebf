from libc.stdint cimport int64_t, uint8_t, uint64_t
from libcpp.vector cimport vector


cdef extern from "fastbn/_search/exact/cuts/matrix.h" nogil:
    cdef cppclass Row "fbn_row":
        int limit
        vector[int] variables
        vector[uint8_t] coefficients

ctypedef Row* RowPointer


cdef class Inequality:
    cdef Row row
    cdef readonly uint64_t digest
    cdef readonly int k  # of a cluster, and otherwise 0


cdef class Inequalities:
    cdef int n
    cdef object _sets
    cdef const int64_t* first
    cdef const int64_t* starts
    cdef const int* members
    cdef const int* children
    cdef readonly double steps
    cdef vector[vector[int]] selected  # for each variable, its positions in the last selection of sets
    cdef const int* selection

    cdef int select(self, const int* columns, int count) except -1 nogil
    cdef double activity(self, RowPointer row, const double* weights) noexcept nogil


cdef uint64_t digest_of(RowPointer row) noexcept nogil
cdef Inequality taken(Row* row, uint64_t digest)
cdef vector[RowPointer] rows_of(list inequalities) except *
