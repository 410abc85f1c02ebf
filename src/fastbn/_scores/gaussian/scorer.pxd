from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from fastbn._runtime.set_index cimport SetIndex
from fastbn._scores.family_scorer cimport FamilyScorer
from fastbn._scores.gaussian.additions cimport Additions
from fastbn._scores.gaussian.moments cimport Moments, Sample
from fastbn._scores.gaussian.precise cimport Line, PreciseRows


cdef class GaussianScorer(FamilyScorer):
    cdef object _arrays
    cdef Sample sample  # None where every variable is continuous
    cdef PreciseRows precise
    cdef int columns
    cdef vector[int] column, variable, arity  # `column` is -1 for a discrete variable
    cdef const double* scatter
    cdef const double* floors
    cdef const double* log_scales
    cdef const double* ceilings
    cdef vector[double] diagonal, margins
    cdef double rows, parameter_price, edge_price, limit
    cdef bint is_bge, has_scatter
    cdef bint is_sound  # doubles are enough for every family that has no discrete parent
    cdef double _cycles
    cdef readonly bint was_floored  # in the last family scored
    cdef double _few_rows  # of that family, in configurations that are too small for a line

    cdef vector[int] _discrete, _members, _rising, _places, _factored, _every_column
    cdef vector[double] _matrix, _scales, _scratch, _few
    cdef vector[double] _factor, _residuals, _covariances, _inverse, _bge_constants
    cdef Additions _additions
    cdef Moments _block
    cdef SetIndex _keys
    cdef vector[Moments] _kept, _each
    cdef vector[double] _rent
    cdef double _bytes, _most_bytes

    cdef double least_residual(self, int column, double rows) noexcept nogil
    cdef double of_residual(self, int column, int size, double residual, double log_det) noexcept nogil
    cdef bint is_sound_for(self, int child, const int* parents, int size) except -1 nogil
    cdef double free_residual(self, int child, const int* parents, int size) except? -1 nogil
    cdef double _fit(self, int column, double residual, double rows) noexcept nogil
    cdef double _pooled_fit(self, int column, double residual, double errors) noexcept nogil
    cdef double _configurations(self, int lines) noexcept nogil
    cdef double _charge(self, int further) noexcept nogil
    cdef int _sort_out(self, int child, const int* parents, int size) except -1 nogil
    cdef double _whole_residual(self) noexcept nogil
    cdef double _residual(self, double rows, bint is_part) noexcept nogil
    cdef int _precise_line(self, double rows, Line* line) except -1 nogil
    cdef double _by_configuration(self, Moments* moments, bint is_whole) except? -1 nogil
    cdef double _by_rows(self) except? -1 nogil
    cdef Moments* _moments(self, int families, bint* is_whole) except NULL nogil
    cdef int _add_discrete(
        self, int child, const int* parents, int size, vector[int]& further, double score, double* gains,
        const int32_t* flag
    ) except -1 nogil
    cdef double _by_factor(
        self, int child, const int* parents, int size, const uint8_t* optional, bint may_add, double log_det,
        double* gains, const int32_t* flag
    ) except? -1 nogil
    cdef bint _project(self, int own, const int* parents, int size, double* log_det) except -1 nogil
    cdef double _drops(
        self, int own, const int* parents, int size, double log_det, double score, double* gains
    ) except? -1 nogil
