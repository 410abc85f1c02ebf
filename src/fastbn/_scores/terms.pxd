cdef enum Kind:
    LOGLIK, BIC, AIC, K2, BDEU, FNML, QNML


cdef struct Formula:
    Kind kind
    double ess


cdef double cell_term(Formula formula, double n, double cells) noexcept nogil
cdef double configuration_term(Formula formula, double n, double q, double r) noexcept nogil
cdef double penalty(Formula formula, double rows, double q, double r) noexcept nogil
cdef double regret(double n, double r) noexcept nogil
