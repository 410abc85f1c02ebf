"""The tests of a table that has numbers. Those among labels alone are passed on to the counts."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libcpp.vector cimport vector

from fastbn._independence.tester cimport Outcome, Question, Tester
from fastbn._runtime.buffers cimport address
from fastbn._runtime.platform cimport stopped


cdef extern from "fastbn/_independence/residuals.h" namespace "independence" nogil:
    cdef cppclass Variable:
        const uint8_t* is_blank
        const double* columns
        vector[double] stretches
        int first_bend, first_fine_bend, width, waves, place
        const uint16_t* codes
        vector[int] states
        int common_states

    cdef cppclass Columns:
        vector[Variable] variables
        const double* weights
        const double* correlations
        Py_ssize_t records, padded, correlated
        double rows
        bint is_linear

    cdef cppclass Residuals:
        const Columns* table
        void begin(int x, const int* given, int size, const int32_t* flag)
        Outcome test(int y, double nats)


@cython.final
cdef class RegressionTester(Tester):
    cdef object _prepared
    cdef Columns table
    cdef Residuals residuals
    cdef Tester counts
    cdef int labels

    def __init__(self, prepared, Tester counts):
        """The labels of `prepared` come first, and have the same numbers in `counts`."""
        cdef Variable* v
        self._prepared, self.counts, self.labels = prepared, counts, len(prepared.labels)
        self.table.weights = <const double*>address(prepared.weights, 8)
        self.table.padded = len(prepared.weights)
        self.table.records, self.table.rows = prepared.records, prepared.weights.sum()
        self.table.is_linear = prepared.is_linear
        if prepared.correlations is not None:
            self.table.correlations = <const double*>address(prepared.correlations, 8)
            self.table.correlated = len(prepared.correlations)
        self.table.variables.resize(self.labels + len(prepared.numbers))
        for place, own in enumerate([*prepared.labels, *prepared.numbers]):
            v = &self.table.variables[place]
            if own.is_blank is not None:
                v.is_blank = <const uint8_t*>address(own.is_blank, 1)
            if place < self.labels:
                v.codes = <const uint16_t*>address(own.codes, 2)
                v.states, v.common_states = own.states, own.common_states
                continue
            v.columns, v.width = <const double*>address(own.columns, 8), len(own.columns)
            v.stretches, v.first_bend, v.first_fine_bend = own.stretches, own.first_bend, own.first_fine_bend
            v.waves = own.waves
            if own.is_blank is None and not own.waves:
                v.place = place - self.labels
        self.residuals.table = &self.table

    cdef int run(self, Question question, Outcome* outcomes) except -1 nogil:
        cdef Question counted = question
        cdef bint is_counted = question.x < self.labels
        cdef int i
        for i in range(question.size):
            is_counted = is_counted and question.given[i] < self.labels
        counted.count = 0
        while is_counted and counted.count < question.count and question.targets[counted.count] < self.labels:
            counted.count += 1
        if counted.count:
            self.counts.run(counted, outcomes)
        self.residuals.begin(question.x, question.given, question.size, question.flag)
        for i in range(counted.count, question.count):
            if not stopped(question.flag):
                outcomes[i] = self.residuals.test(question.targets[i], question.nats)
        return 0
