cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.queue cimport priority_queue
from libcpp.utility cimport pair
from libcpp.vector cimport vector

ctypedef pair[pair[double, double], int] Candidate


@cython.final
cdef class Eliminator:
    # The problem: vertices 0 to size - 1, of which the first `kept` stay.
    cdef int size, kept
    cdef vector[double] arity
    cdef vector[vector[int]] graph
    # The answer. Once a vertex is eliminated, its `neighbours` are its separator.
    cdef vector[int] order
    cdef vector[vector[int]] neighbours
    # Work space.
    cdef vector[Candidate] rating
    cdef vector[int] stale
    cdef vector[char] is_stale, is_eliminated
    cdef vector[double] marks  # all 0 between uses
    cdef priority_queue[Candidate] queue
    cdef uint64_t noise

    cdef int clear(self, int kept) except -1 nogil
    cdef int add_vertex(self, int arity) except -1 nogil
    cdef int add_clique(self, const int* members, int count) except -1 nogil
    cdef double solve(self, double ceiling, const int32_t* stop) except -1 nogil
    cdef double attempt(self, int number, double ceiling, const int32_t* stop) except -1 nogil
    cdef int rate(self, int vertex, int number) except -1 nogil
    cdef double fill(self, int vertex, bint weighted) noexcept nogil
    cdef int eliminate(self, int vertex) except -1 nogil
    cdef int mark_stale(self, int vertex) except -1 nogil
    cdef double table_size(self, int vertex) noexcept nogil
