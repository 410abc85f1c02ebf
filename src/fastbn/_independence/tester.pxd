from libc.stdint cimport int32_t


cdef extern from "fastbn/_independence/outcome.h" namespace "independence" nogil:
    enum:
        NOT_RUN

    cdef cppclass Outcome:
        int kind
        double statistic, df, p_value, rows, strength
        bint varies_apart


cdef struct Question:  # is `x` independent of each of the `targets`, given the same variables?
    int x
    const int* given
    int size
    const int* targets  # in rising order
    int count
    double nats  # a p-value below exp(-nats) may be given as 0
    const int32_t* flag  # once it is set, the outcomes that are left stay as they are


cdef class Tester:
    cdef int run(self, Question question, Outcome* outcomes) except -1 nogil
