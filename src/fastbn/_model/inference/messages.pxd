cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

from fastbn._model.inference.buckets cimport Bucket, Factors, Plan

ctypedef const double* Cursor

cdef enum Arithmetic:
    SUM  # of products of probabilities
    LOG_SUM  # the same, with tables and messages in logs
    LOG_MAX  # the largest product, in logs


@cython.final
cdef class Messages:
    cdef Plan plan
    cdef Factors families
    cdef const int32_t* stop
    cdef Arithmetic arithmetic
    cdef vector[int] state  # the row
    cdef vector[double] upward  # every bucket's message
    cdef vector[double] downward  # the posterior of every bucket's separator
    # The open bucket's inputs, at one configuration of its separator.
    cdef vector[Cursor] cursors
    cdef vector[int] digits
    cdef vector[double] weights, marginal

    cdef double sum_out(self) except? 1 nogil
    cdef double collect(self, Arithmetic arithmetic) except? 1 nogil
    cdef void joint(self, double* posterior) noexcept nogil
    cdef int distribute(self, double* counts, double weight, int* modes, const int* banned) except -1 nogil
    cdef int spread(self, const Bucket* bucket, double* counts) except -1 nogil
    cdef int decode(self, int* chosen, uint64_t* random) except -1 nogil
    cdef int open(self, const Bucket* bucket) except -1 nogil
    cdef void advance(self, const Bucket* bucket) noexcept nogil
    cdef void weigh(self, const Bucket* bucket) noexcept nogil
    cdef void condition(self, const Bucket* bucket, double message) noexcept nogil
    cdef const int64_t* strides(self, const Bucket* bucket, int place) noexcept nogil
    cdef const double* table_entries(self) noexcept nogil
    cdef int64_t observed_entry(self, int family) noexcept nogil
