from libcpp.vector cimport vector

from fastbn._runtime.set_index cimport SetIndex
from fastbn._scores.gaussian.moments cimport Moments, Sample


cdef class Additions:
    cdef Sample sample
    cdef double most_bytes
    cdef vector[int] first_margin  # of each variable, when the states of all are numbered in turn
    cdef vector[double] ones
    # Each key is the discrete parents and then two columns, where -1 is the constant.
    cdef SetIndex keys
    cdef vector[Py_ssize_t] starts, configurations  # of each key
    cdef vector[double] kept  # blocks of configurations x margins x 4 keys
    cdef bint is_torn  # a failed allocation left keys without their sums
    cdef vector[double] joint

    cdef bint gather(
        self, vector[int]& variables, vector[int]& columns, vector[int]& further, vector[Moments]& out
    ) except -1 nogil
    cdef bint _look_up(
        self, vector[int]& variables, vector[int]& columns, vector[Py_ssize_t]& starts, Py_ssize_t* count
    ) except -1 nogil
    cdef int _add_block(self, const double** factors, const int* cells, Py_ssize_t count) except -1 nogil
