from libc.stdint cimport int32_t, int64_t, uint16_t
from libcpp.vector cimport vector

from fastbn._scores.counting.scorer cimport Scorer


cdef extern from "fastbn/_scores/counting/crosstabs.h" nogil:
    cdef cppclass Columns "fbn_layout":
        vector[int] arity, first_lane
        vector[double] rare_share
        void start(const vector[int64_t]& weights) except +
        void add(const uint16_t* column, int states) except +

    cdef cppclass Crosstabs "fbn_crosstabs":
        void set_root(const int* variables, int size) except +
        void count(const int* base, int size, int first, int last) except +
        void sum_out(int position) except +
        int64_t total(int x, const int64_t* terms) except +
        void gather(int x, vector[int64_t]& counts) except +

    Crosstabs* new_crosstabs "fbn_new_crosstabs"(const Columns& layout, int count_bytes) except +


cdef class Layout:
    cdef Columns columns
    cdef int count_bytes
    cdef double most_cells
    cdef vector[int64_t] terms


cdef class SetSums:
    cdef Scorer scorer
    cdef Layout _layout
    cdef Crosstabs* _tables
    cdef vector[int] _root, _members
    cdef vector[int64_t] _counts
    cdef bint _has_root, _is_tabled
    cdef const int* _base
    cdef int _size
    cdef double _cells
    cdef object _flag
    cdef const int32_t* flag

    cdef int set_root(self, vector[int]& root) except -1 nogil
    cdef int begin(self, const int* base, int size, vector[int]& wanted, int readings) except -1 nogil
    cdef int of_base(self, int64_t* out) except -1 nogil
    cdef int with_each(self, int dropped, vector[int]& wanted, int64_t* out) except -1 nogil
    cdef bint _prefers_tables(self, vector[int]& wanted, int readings) noexcept nogil
    cdef int _list_members(self, int dropped) except -1 nogil
    cdef int _sum_counts(self, double cells, int64_t* out) except -1 nogil
