from libc.stdint cimport int64_t, uint8_t, uint16_t, uint64_t
from libcpp.vector cimport vector

from fastbn._scores.counting.records cimport Records

cdef enum:
    MOST_TALLY_CELLS = 16384


cdef class Tally:
    cdef Records records
    cdef double cycles  # the modelled cost of all that was counted: a whole number, so that sums are exact
    cdef vector[int] _base
    cdef Py_ssize_t _cells, _slots
    cdef bint _is_indexed
    cdef int _first_lane, _width
    cdef vector[uint16_t] _index
    cdef vector[uint8_t] _narrow, _loads
    cdef vector[int] _slot_of
    cdef vector[int64_t] _wide, _totals, _spare_wide, _spare_totals, _gathered
    cdef vector[uint64_t] _masks

    cdef int begin(self, const int* base, int size) except -1 nogil
    cdef int fill(self, const int* wanted, int count) except -1 nogil
    cdef const int64_t* gather(self, int variable, Py_ssize_t* length) except NULL nogil
    cdef void drop_last(self, int state) noexcept nogil
    cdef int sum_out_last(self) except -1 nogil
    cdef int _fill_by_lanes(self) except -1 nogil
    cdef void _spill(self, Py_ssize_t cell) noexcept nogil
    cdef void _fill_by_planes(
        self, int depth, Py_ssize_t cell, const uint64_t* mask, const int* wanted, int count
    ) noexcept nogil
