from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libcpp.vector cimport vector

cdef enum:
    GROUP_LANES = 256
    MOST_LANES_OF_VARIABLE = 63


cdef class Records:
    cdef readonly int variables
    cdef readonly Py_ssize_t size
    cdef readonly double rows  # the total weight
    cdef readonly double most_cells  # no set of variables has more non-empty cells
    cdef readonly double unit  # the weight that a count of 1 stands for
    cdef vector[int] arity
    cdef vector[const uint16_t*] column
    cdef vector[int64_t] weight
    cdef object _codes
    cdef vector[uint16_t] _merged

    # Lanes: one bit of each record for every state but the first.
    cdef readonly int groups
    cdef vector[int] first_lane  # -1 for a variable that has none
    cdef vector[uint8_t] lanes
    cdef vector[uint16_t] capped_weight

    # Planes: one bit vector over the records for every state.
    cdef readonly Py_ssize_t words
    cdef Py_ssize_t light_words
    cdef vector[Py_ssize_t] first_plane
    cdef vector[uint64_t] planes
    cdef vector[uint64_t] shifts

    cdef int _merge(self, const int32_t* flag) except -1 nogil
    cdef int _lay_lanes(self, const int32_t* flag) except -1 nogil
    cdef int _lay_planes(self, const int32_t* flag) except -1 nogil
