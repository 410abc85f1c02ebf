"""The two steps of EM for classes. Arrays have an axis for the starts, and one for the classes."""

cimport cython
from libc.stdint cimport uint16_t
from libcpp.memory cimport unique_ptr
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address

import numpy as np


cdef extern from "fastbn/_model/classes/families.h" namespace "classes" nogil:
    const int MOST_STARTS "classes::LANES"

    cdef struct Shape:
        double skew, tail, degrees, shift, stretch, log_constant, mode

    cdef cppclass Family:
        const uint16_t* states
        const double* numbers
        vector[int] switches, regressors
        int arity, groups, parameters_at, sums_at
        bint is_pooled, is_shaped, is_held
        double floor
        Shape shape

    cdef cppclass Layout:
        vector[Family] families
        const double* weights
        int parameters, sums
        Py_ssize_t rows
        double completions, most_completions
        void index() except +

cdef extern from "fastbn/_model/classes/expectation.h" namespace "classes" nogil:
    cdef cppclass Pass:
        Pass(const Layout& layout, const double* parameters, int starts, int classes) except +

    void expect(Pass& own, Py_ssize_t first, Py_ssize_t last, const double* given, double* log_likelihoods,
                double* sums, double* posteriors)

cdef extern from "fastbn/_model/classes/maximisation.h" namespace "classes" nogil:
    int maximise(const Layout& layout, int classes, const double* sums, double prior, double* out) except +

LANES = MOST_STARTS


cdef void* address_or_null(array) except? NULL:
    if array is None:
        return NULL
    return address(array, 8)


@cython.final
cdef class Steps:
    """All threads share it."""

    cdef Layout layout
    cdef object kept

    def __init__(self, families, weights, int parameters, int sums):
        cdef Family* own
        self.kept = families, weights
        self.layout.weights, self.layout.rows = <const double*>address(weights, 8), len(weights)
        self.layout.parameters, self.layout.sums = parameters, sums
        self.layout.families.resize(len(families))
        for place, family in enumerate(families):
            own = &self.layout.families[place]
            if family.arity:
                own.states = <const uint16_t*>address(family.cells, 2)
            else:
                own.numbers = <const double*>address(family.cells, 8)
            own.switches, own.regressors = family.switches, family.regressors
            own.arity, own.groups, own.floor = family.arity, family.groups, family.floor
            own.parameters_at, own.sums_at = family.parameters_at, family.sums_at
            own.is_pooled, own.is_held = family.is_pooled, family.is_held
            own.is_shaped = family.shape is not None
            if own.is_shaped:
                own.shape = family.shape
        with nogil:
            self.layout.index()

    @property
    def completions(self):
        """Of unknown labels that one E-step lists: in all, and for the dearest piece."""
        return self.layout.completions, self.layout.most_completions

    def expect(self, parameters, Py_ssize_t first, Py_ssize_t last, given=None, posteriors=None):
        """Of up to `LANES` starts on some rows: log-likelihoods, and sums unless `posteriors` is filled."""
        cdef int starts = parameters.shape[0], classes = parameters.shape[1]
        totals = np.empty(starts)
        sums = np.empty((starts, classes, self.layout.sums if posteriors is None else 0))
        cdef const double* model = <const double*>address(parameters, 8)
        cdef const double* shares = <const double*>address_or_null(given)
        cdef double* found = <double*>address_or_null(posteriors)
        cdef double* added = <double*>address_or_null(sums if posteriors is None else None)
        cdef double* logs = <double*>address(totals, 8)
        cdef unique_ptr[Pass] own
        with nogil:
            own.reset(new Pass(self.layout, model, starts, classes))
            expect(own.get()[0], first, last, shares, logs, added, found)
        return totals, sums

    def maximise(self, const double[:, :, ::1] sums, double prior):
        """The parameters, and for each start a family that has collapsed, or -1."""
        parameters = np.empty((sums.shape[0], sums.shape[1], self.layout.parameters))
        collapsed = np.empty(sums.shape[0], np.intc)
        cdef double[:, :, ::1] out = parameters
        cdef int[::1] places = collapsed
        cdef Py_ssize_t s
        with nogil:
            for s in range(sums.shape[0]):
                places[s] = maximise(self.layout, sums.shape[1], &sums[s, 0, 0], prior, &out[s, 0, 0])
        return parameters, collapsed
