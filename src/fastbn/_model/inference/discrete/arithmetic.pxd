# Sums and products of probabilities, which are held as they are or in logs.

from libc.math cimport INFINITY, exp, log, log1p
from libc.stdint cimport int64_t

cdef enum Arithmetic:
    SUM  # of products of probabilities
    LOG_SUM  # the same, with tables and messages in logs
    LOG_MAX  # the largest product, in logs


cdef inline double nothing(Arithmetic arithmetic) noexcept nogil:
    return 0 if arithmetic == SUM else -INFINITY


cdef inline double unit(Arithmetic arithmetic) noexcept nogil:
    return 1 if arithmetic == SUM else 0


cdef inline double plain(double a, Arithmetic arithmetic) noexcept nogil:
    return a if arithmetic == SUM else exp(a)


cdef inline double inverse(double a, Arithmetic arithmetic) noexcept nogil:
    return 1 / a if arithmetic == SUM else -a


cdef inline double times(double a, double b, Arithmetic arithmetic) noexcept nogil:
    return a * b if arithmetic == SUM else a + b


cdef inline double plus(double a, double b, Arithmetic arithmetic) noexcept nogil:
    if arithmetic == SUM:
        return a + b
    return a if b == -INFINITY else max(a, b) + log1p(exp(min(a, b) - max(a, b)))


cdef inline double total(const double* weights, int64_t count, Arithmetic arithmetic) noexcept nogil:
    cdef double added = 0, largest = -INFINITY
    cdef int64_t i
    if arithmetic == SUM:
        for i in range(count):
            added += weights[i]
        return added
    for i in range(count):
        largest = max(largest, weights[i])
    if arithmetic == LOG_MAX or largest == -INFINITY:
        return largest
    for i in range(count):
        added += exp(weights[i] - largest)
    return largest + log(added)


cdef inline int first_largest(const double* weights, int count) noexcept nogil:
    cdef int x, best = 0
    for x in range(1, count):
        if weights[x] > weights[best]:
            best = x
    return best
