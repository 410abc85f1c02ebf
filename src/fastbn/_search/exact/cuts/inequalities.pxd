from libc.stdint cimport int64_t, uint8_t, uint64_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector


cdef cppclass Row:  # the sum of coefficient * weight, over all parent sets, is at most `limit`
    int limit
    uint64_t digest
    vector[int] variables  # those whose sets have any coefficient
    vector[uint8_t] coefficients  # for every set of each of them in turn


cdef class Inequalities:
    cdef int n
    cdef object _sets
    cdef const int64_t* first
    cdef const int64_t* starts
    cdef const int* members
    cdef const int* children
    cdef vector[Row] rows
    cdef unordered_map[uint64_t, int] _number_of
    cdef readonly double bytes, steps
    cdef vector[vector[int]] selected  # for each variable, its positions in the last selection of sets
    cdef const int* selection

    cdef int store(self, Row* row) except -1 nogil
    cdef int select(self, const int* columns, int count) except -1 nogil
    cdef double activity(self, int number, const double* weights) noexcept nogil
