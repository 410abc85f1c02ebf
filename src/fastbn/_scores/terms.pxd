# The enumerations of `definitions.py`.
cdef enum:
    LIKELIHOOD, K2, BDEU, FNML
cdef enum:
    NO_PENALTY, HALF_LOG_ROWS, ONE, LOG_LOG_ROWS, REGRET
cdef enum:
    COST_BOUND, ENTROPY_BOUND, CELLS_BOUND


cdef struct Formula:
    int terms, penalty
    double ess
    double multiplier  # of the price of a parameter
    double rows  # the N in that price, where it is not that of the rows counted; else 0
    double edge_price


cdef double cell_term(Formula formula, double n, double cells) noexcept nogil
cdef double configuration_term(Formula formula, double n, double q, double r) noexcept nogil
cdef double penalty(Formula formula, double rows, double q, double r) noexcept nogil
cdef double regret(double n, double r) noexcept nogil
