from libc.stdint cimport int64_t, uint16_t, uint32_t
from libcpp.vector cimport vector

from fastbn._scores.counting.records cimport Records


cdef struct Member:
    uint32_t record
    uint32_t cell


cdef cppclass Partition:
    Py_ssize_t size  # the members in use
    Py_ssize_t filled  # the counts in use
    int64_t ones  # cells with a count of 1: they never split again, so they have no member and no count
    double cells  # the product of the arities
    vector[Member] members
    vector[int64_t] counts


cdef class Splitter:
    cdef Records records
    cdef vector[uint16_t] _index
    cdef vector[uint32_t] _keys, _labels
    cdef vector[int64_t] _histogram
    cdef Partition _between

    cdef int divide(self, const int* variables, int size, Partition* out, bint members) except -1 nogil
    cdef int divide_seen(
        self, const int* variables, int size, int child, int blank, Partition* out, bint members
    ) except -1 nogil
    cdef int drop(self, Partition* source, int variable, int state, Partition* out) except -1 nogil
    cdef int refine(self, Partition* source, int variable, Partition* out, bint members) except -1 nogil
    cdef int _split(
        self, Partition* source, int variable, int shift, int radix, Partition* out, bint members
    ) except -1 nogil
    cdef int _collect(self, Py_ssize_t keys, Partition* out) except -1 nogil
