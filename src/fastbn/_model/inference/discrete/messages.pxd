cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

from fastbn._model.inference.discrete.arithmetic cimport Arithmetic
from fastbn._model.inference.discrete.buckets cimport Bucket, Factors, BucketPlan
from fastbn._model.inference.discrete.walk cimport Cursor, Digit, Walk

# Where the downward pass adds `weight` times its results. Any may be NULL; counts and derivatives not both.
cdef struct Sums:
    double weight
    double* marginals  # each unknown variable's posterior, from its `first_state` on
    double* counts  # each family's posterior, laid out like the tables
    double* derivatives  # by each entry of the tables


@cython.final
cdef class Messages:
    cdef BucketPlan plan
    cdef Factors families
    cdef const int32_t* stop
    cdef Arithmetic arithmetic
    cdef vector[int] state  # the row
    cdef vector[double] upward  # every bucket's message
    cdef vector[double] downward  # the derivative by each entry of every message
    # Work space for the open bucket.
    cdef vector[Cursor] cursors
    cdef vector[Digit] digits
    cdef vector[double] weights, partials

    cdef double sum_out(self) except? 1 nogil
    cdef double collect(self, Arithmetic arithmetic) except? 1 nogil
    cdef void joint(self, double* posterior) noexcept nogil
    cdef int distribute(self, Sums sums) except -1 nogil
    cdef int differentiate(self, int chosen, double* derivatives) except -1 nogil
    cdef int descend(self, Sums sums) except -1 nogil
    cdef void spread(self, const Bucket* bucket, Walk walk, Sums sums, Arithmetic arithmetic) noexcept nogil
    cdef int decode(self, int* chosen, uint64_t* random) except -1 nogil
    cdef int open(self, const Bucket* bucket, Walk* walk) except -1 nogil
    cdef const double* table_entries(self) noexcept nogil
    cdef int64_t observed_entry(self, int family) noexcept nogil
