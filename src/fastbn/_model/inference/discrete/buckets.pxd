cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._model.inference.discrete.elimination cimport Eliminator

cdef enum:
    UNKNOWN = 65535  # the state of a variable that is not observed
    NOBODY = -1


cdef struct Bucket:
    int variable  # the one that is summed out; NOBODY in the bucket that joins the targets
    int arity
    int width  # of the separator: the variables that the message is a table over
    int inputs
    size_t first_variable, first_input, first_stride  # where its parts start in the BucketPlan's vectors
    int64_t message, size  # where its message starts among all messages, and its length


cdef struct Input:
    int family  # the variable whose table this is; NOBODY for a message
    int sender  # the bucket whose message this is


@cython.final
cdef class Factors:
    cdef int count
    cdef vector[int] arity
    cdef vector[vector[int]] members  # the parents, then the variable
    cdef vector[vector[int64_t]] strides  # of each member in the variable's table
    cdef vector[vector[int]] holders  # the families that the variable is a member of
    cdef vector[int64_t] start  # of each table among all entries
    cdef vector[int64_t] first_state  # of each variable among all variables' states
    cdef vector[char] has_zero
    cdef const double[::1] entries
    cdef const double[::1] logs


@cython.final
cdef class BucketPlan:
    cdef Factors families
    # The question.
    cdef vector[int] targets
    cdef vector[uint8_t] is_target, wanted, forced
    cdef bint needs_likelihood
    # The answer.
    cdef vector[Bucket] buckets
    cdef vector[int] separators
    cdef vector[Input] inputs
    cdef vector[int64_t] strides
    cdef vector[int] observed_families
    cdef int target_bucket
    cdef double cells, message_cells
    # Work space.
    cdef Eliminator eliminator
    cdef vector[char] is_relevant, is_gathered
    cdef vector[int] vertex_of, bucket_of, place_of
    cdef vector[int] variables, component, pending, scope
    cdef vector[pair[int, int]] ranking
    cdef vector[vector[Input]] mail

    cpdef ask(self, targets, wanted, forced, bint needs_likelihood)
    cdef int build(self, const int* state, double ceiling, const int32_t* stop) except -1 nogil
    cdef int find_relevant(self, const int* state) except -1 nogil
    cdef int add_component(
        self, const int* state, int seed, double ceiling, const int32_t* stop
    ) except -1 nogil
    cdef int gather(self, const int* state, int seed) except -1 nogil
    cdef int visit(self, int variable) except -1 nogil
    cdef int list_separator(self, int vertex) except -1 nogil
    cdef int post(self, Input table, int last) except -1 nogil
    cdef int add_bucket(self, int variable) except -1 nogil
    cdef int unknown_members(self, const int* state, int family) except -1 nogil
