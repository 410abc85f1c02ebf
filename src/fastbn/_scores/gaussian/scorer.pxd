from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from fastbn._runtime.set_index cimport SetIndex
from fastbn._scores.family_scorer cimport FamilyScorer
from fastbn._scores.gaussian.additions cimport Additions
from fastbn._scores.gaussian.moments cimport Moments, Sample


cdef class GaussianScorer(FamilyScorer):
    cdef object _statistics
    cdef Sample sample  # None where every variable is continuous
    cdef int columns
    cdef vector[int] column, variable, arity  # `column` is -1 for a discrete variable
    cdef const double* scatter
    cdef vector[double] diagonal
    cdef const double* floors
    cdef const double* log_scales
    cdef double rows, parameter_price, edge_price
    cdef bint is_bge
    cdef double _cycles
    cdef readonly bint was_floored  # in the last family scored

    cdef vector[int] _discrete, _members, _rising, _places, _factored, _every_column
    cdef vector[double] _matrix, _factor, _residuals, _covariances, _inverse, _bge_constants
    cdef Additions _additions
    cdef Moments _block
    cdef SetIndex _keys
    cdef vector[Moments] _kept, _each
    cdef vector[double] _rent
    cdef double _bytes, _most_bytes

    cdef double least_pivot(self, int column) noexcept nogil
    cdef double usable(self, int column, double pivot, double diagonal) noexcept nogil
    cdef double of_residual(self, int column, int size, double residual, double log_det) noexcept nogil
    cdef double _fit(self, int column, double residual, double rows) noexcept nogil
    cdef double _residual(self, double* log_det) noexcept nogil
    cdef int _sort_out(self, int child, const int* parents, int size) except -1 nogil
    cdef double _by_configuration(self, Moments* moments, bint is_whole, double q) except? -1 nogil
    cdef int _add_discrete(
        self, int child, const int* parents, int size, vector[int]& further, double score, double* gains,
        const int32_t* flag
    ) except -1 nogil
    cdef double _by_factor(
        self, int own, const int* parents, int size, const uint8_t* optional, bint may_add, double log_det,
        double* gains
    ) except? -1 nogil
    cdef Moments* _moments(self, int families, bint* is_whole) except NULL nogil
    cdef bint _project(self, int own, const int* parents, int size, double* log_det) except -1 nogil
    cdef int _drops(
        self, int own, const int* parents, int size, double log_det, double score, double* gains
    ) except -1 nogil
