# What Cython sees of the C++ in this folder.

from libc.stdint cimport int32_t, uint8_t, uint16_t
from libcpp.vector cimport vector


cdef extern from "fastbn/_scores/flexible/families.h" namespace "flexible" nogil:
    cdef cppclass Variable:
        int arity, width, fine, lines, mass_column, blank_column, walk
        const uint16_t* codes
        bint is_series
        const double* columns
        unsigned options[4]
        double rounding
        vector[int] wild
        vector[double] held

    cdef cppclass Numbers:
        int weighting
        double log_jacobian[2]
        double floor[2]
        double grain[2]

    cdef cppclass Classes:
        int weighting, seen, count, rare
        const double* of_row
        vector[double] shares
        double constant

    cdef cppclass Child:
        bint has_numbers, has_classes
        Numbers numbers
        Classes classes

    cdef struct Shape:
        double skew, tail, degrees, shift, stretch, log_constant, log_peak

    cdef cppclass Sample:
        Py_ssize_t records
        const double* ones
        vector[Variable] variables
        vector[Child] children
        vector[const double*] weightings
        vector[double] rows
        double price, edge_price, walk_price, level_discount
        int series
        bint is_linear
        vector[Shape] shapes
        const double* even
        const double* odd

    cdef cppclass Block:
        int id
        const Variable* variable
        vector[int] slots
        vector[double] shares

    cdef cppclass Member:
        const Block* block
        int column
        double coefficient

    cdef struct Separate:
        int row
        double spread
        vector[double] coefficients
        bint is_by_blanks
        int only

    cdef cppclass LeastSquares:
        int target
        vector[Member] members

    cdef cppclass Shaped:
        int shape
        bint is_mirrored

    cdef cppclass RegressionFit:
        double score, parameters, spread, blank_spread, size
        LeastSquares pooled
        vector[Separate] separate
        vector[int] doubted
        Shaped noise
        bint is_floored

    cdef cppclass LogisticFit:
        double parameters
        vector[Member] members
        vector[double] coefficients
        vector[Separate] separate
        bint is_table

    cdef cppclass Regression:
        RegressionFit best
        bint keeps_coefficients

    cdef cppclass Logistic:
        LogisticFit best

    cdef cppclass Families:
        Regression regression
        Logistic logistic
        Families(const Sample& sample, size_t most_bytes) except +
        void watch(const int32_t* flag)
        double cycles()
        double score(int child, const int* parents, int size, double rival) except +
        double reach(int child, const int* parents, int size) except +
        double neighbours(
            int child, const int* parents, int size, const uint8_t* optional, bint may_add, double* gains,
            const int32_t* flag
        ) except +
