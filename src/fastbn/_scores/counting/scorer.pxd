from libc.stdint cimport int32_t, int64_t
from libcpp.map cimport map
from libcpp.unordered_map cimport unordered_map
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._scores.counting.partition cimport Partition, Splitter
from fastbn._scores.counting.records cimport Records
from fastbn._scores.counting.tally cimport Tally
from fastbn._scores.family_scorer cimport FamilyScorer
from fastbn._scores.terms cimport Formula


cdef class Scorer(FamilyScorer):
    cdef readonly Records records
    cdef readonly int columns
    cdef Formula formula
    cdef Splitter splitter
    cdef Tally tally
    cdef double grain  # what 1 is worth in a sum of terms
    cdef vector[int] configuration_column, states, blank  # of each child; `blank` is a state, or -1
    cdef double _cycles, _parameter_cost
    cdef vector[int] _column_arity, _family
    cdef Py_ssize_t _memo_size
    cdef vector[vector[int64_t]] _memos
    cdef unordered_map[double, vector[int64_t]] _memo_of_cells
    cdef vector[double] _rows  # in which each child is seen, where a regret needs them
    cdef map[pair[double, double], double] _regrets
    cdef vector[int64_t] _sums
    cdef Partition _joint, _given, _refined

    cdef int64_t total(
        self, int column, double cells, const int64_t* counts, Py_ssize_t length
    ) except? -1 nogil
    cdef int64_t total_of(self, int column, Partition* partition) except? -1 nogil
    cdef double penalty(self, double q, int child) except? -1 nogil
    cdef double combine(self, int child, int size, double q, int64_t joint, int64_t given) except? -1 nogil
    cdef double cells_of(self, const int* variables, int size) noexcept nogil
    cdef double cycles(self) noexcept nogil
    cdef double price(self, int child, int parent) noexcept nogil
    cdef double family(self, int child, const int* parents, int size) except? -1 nogil
    cdef int first_hopeless(self, int child, const int* parents, int size, double floor) except -1 nogil
    cdef int extend(
        self, const int* base, int size, const int* wanted, int count, int columns, int64_t* out,
        const int32_t* flag
    ) except -1 nogil
    cdef int add_parent(
        self, int child, const int* parents, int size, const int* wanted, int count, double* out,
        const int32_t* flag
    ) except -1 nogil
    cdef int widen(
        self, int child, const int* parents, int size, const int* wanted, int count, double* out,
        int64_t* others, const int32_t* flag
    ) except -1 nogil
    cdef int _run_in_one_group(self, const int* wanted, int count, double cells) noexcept nogil
    cdef int64_t _term(self, int column, double cells, int64_t count) noexcept nogil
    cdef double _regret(self, double rows, double cells) except? -1 nogil
