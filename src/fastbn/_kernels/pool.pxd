from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from fastbn._kernels.families cimport Families
from fastbn._kernels.scorer cimport Scorer
from fastbn._kernels.set_index cimport SetIndex


cdef enum:
    DOMINATED = 1  # a subset scores as well
    GROWN = 2  # its neighbours have been scored
    SWAPPED = 4  # and so have those of each set with one parent fewer


cdef cppclass Shelf:  # all that is known of one child
    SetIndex sets
    vector[double] scores
    vector[uint8_t] marks
    vector[int] ranking  # by falling score
    Families reserve


cdef struct Entry:
    double score
    int start  # of its parents in `members`
    int size
    int number  # on its shelf; -1 for the stand-in that ends each child's entries


cdef struct Watcher:  # the entries of `child` that hold some one parent
    int child
    int start  # in `watched`
    int end


cdef class Pool:
    cdef readonly int variables
    cdef readonly double tolerance
    cdef vector[Shelf] shelves

    # Laid out for the search by `publish`.
    cdef vector[Entry] entries
    cdef vector[int] first_entry, members, watched
    cdef vector[vector[Watcher]] watchers

    cdef int add(self, int child, const int* parents, int size, double score) except -1 nogil
    cdef int promote(self, const int* position, const int* chosen) except -1 nogil
    cdef int _publish(self) except -1 nogil


cdef class Grower:
    cdef Pool pool
    cdef Scorer scorer
    cdef object _optional, _flag
    cdef const uint8_t* optional
    cdef const int32_t* flag
    cdef int max_parents, breadth
    cdef vector[int] _wanted
    cdef vector[double] _scores

    cdef int _add_neighbours(self, int child, int number) except -1 nogil
    cdef int _drop_neighbours(self, int child, int number, bint swaps) except -1 nogil
