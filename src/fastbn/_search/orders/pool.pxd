from libc.stdint cimport uint8_t, uint64_t
from libcpp.vector cimport vector

from fastbn._scores.parent_sets.scored_sets cimport ScoredSets
from fastbn._runtime.set_index cimport SetIndex


cdef enum:
    DOMINATED = 1  # a subset scores as well
    GROWN = 2  # its neighbours have been scored
    SWAPPED = 4  # and so have those of each set with one parent fewer
    CLIMBED = 8  # greedy steps have been taken from it, though none need be in the pool


cdef cppclass Candidates:  # all that is known of one child
    SetIndex sets
    vector[double] scores
    vector[uint8_t] marks
    vector[int] ranking  # by falling score
    ScoredSets reserve


cdef struct Entry:
    double score
    int start  # of its parents in `members`
    int size
    int number  # among its candidates; -1 for the stand-in that ends each child's entries


cdef struct Watcher:  # the entries of `child` that hold some one parent
    int child
    int start  # in `watched` and `watched_masks`
    int end
    uint64_t bit  # that parent's in the child's masks, or 0


cdef class Pool:
    cdef readonly int variables
    cdef readonly double tolerance
    cdef vector[Candidates] candidates

    # Laid out for the search by `publish`.
    cdef vector[Entry] entries
    cdef vector[int] first_entry, members, watched
    cdef vector[vector[Watcher]] watchers
    # An entry's mask has a bit for each of its child's 63 leading parents, and the top bit for any other.
    cdef vector[uint64_t] masks, watched_masks
    cdef vector[vector[int]] leading

    cdef int add(self, int child, const int* parents, int size, double score) except -1 nogil
    cdef int promote(self, int child, const int* position, double floor) except -1 nogil
    cdef int _publish(self) except -1 nogil
    cdef int _rank(self, Candidates* known) except -1 nogil
    cdef int _watch(self, int child, int* tally, uint64_t* bits) except -1 nogil
