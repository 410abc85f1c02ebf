"""The formulas of the scores of counts.

A child with r states, whose parents have q configurations (seen or not), scores

    sum over j, k of cell_term(N_ijk)  -  sum over j of configuration_term(N_ij)  -  penalty,

less the price of an edge for each parent.

Both terms are 0 for a count of 0, so an empty cell is never visited. Counts may be fractional.

K2: Cooper and Herskovits 1992. BDeu: Heckerman, Geiger and Chickering 1995. fNML: Silander, Roos,
Kontkanen and Myllymaki 2008. qNML: Silander, Leppa-aho, Jaasaari and Roos 2018.
"""

import numpy as np

from libc.math cimport floor, frexp, ldexp, log, log1p, sqrt

from fastbn._runtime.platform cimport lgamma


cdef inline double log_rising(double a, double n) noexcept nogil:
    return lgamma(n + a) - lgamma(a)


cdef double cell_term(Formula formula, double n, double cells) noexcept nogil:
    if n <= 0:
        return 0
    if formula.terms == K2:
        return lgamma(n + 1)
    if formula.terms == BDEU:
        return log_rising(formula.ess / cells, n)
    return n * log(n)


cdef double configuration_term(Formula formula, double n, double q, double r) noexcept nogil:
    if n <= 0:
        return 0
    if formula.terms == K2:
        return log_rising(r, n)
    if formula.terms == FNML:
        return n * log(n) + regret(n, r)
    return cell_term(formula, n, q)


cdef double penalty(Formula formula, double rows, double q, double r) noexcept nogil:
    cdef double price = 0
    if formula.penalty == REGRET:
        return regret(rows, q * r) - regret(rows, q)
    if formula.penalty == HALF_LOG_ROWS:
        price = 0.5 * log(formula.rows or rows)
    elif formula.penalty == ONE:
        price = 1
    elif formula.penalty == LOG_LOG_ROWS:
        price = log(max(log(formula.rows or rows), 1))
    return formula.multiplier * price * q * (r - 1)


cdef double regret(double n, double r) noexcept nogil:
    """The log of the NML normaliser of n draws from r categories, linear between whole values of n."""
    cdef double below = floor(n)
    if n <= 0 or r <= 1:
        return 0
    if n != below:
        return (below + 1 - n) * regret(below, r) + (n - below) * regret(below + 1, r)
    if n > 1e5 and r > 1e4:
        return approximate_regret(n, r)
    return exact_regret(n, r)


cdef double exact_regret(double n, double r) noexcept nogil:
    """The hypergeometric series of Mononen and Myllymaki (PGM 2008): some min(n, sqrt(n r)) terms count."""
    cdef double k = 1, term = 1, total = 1, doublings = 0
    cdef int exponent
    while k <= n and term > 1e-18 * total:
        term *= (n - k + 1) / (n * k) * (r + k - 2)
        total += term
        if total > 1e300 / (r + n):
            total = frexp(total, &exponent)  # exact, where a running sum of logs would drift
            term = ldexp(term, -exponent)
            doublings += exponent
        k += 1
    return doublings * log(2) + log(total)


cdef double approximate_regret(double n, double r) noexcept nogil:
    """Szpankowski and Weinberger 2012, with c = 1 + excess so that a huge r / n loses no digits."""
    cdef double ratio = r / n
    cdef double excess = 2 / (ratio * (sqrt(1 + 4 / ratio) + 1))
    cdef double c = 1 + excess
    return n * (log(ratio) + (ratio + 2) * log1p(excess) - 1 / c) - 0.5 * log(c + 2 / ratio)


def each_term(Formula formula, counts, double q, double r, bint of_configurations):
    cdef double[::1] terms = np.array(counts, dtype=np.float64).ravel()
    cdef Py_ssize_t i
    with nogil:
        for i in range(terms.shape[0]):
            if of_configurations:
                terms[i] = configuration_term(formula, terms[i], q, r)
            else:
                terms[i] = cell_term(formula, terms[i], q * r)
    return np.asarray(terms)


def family_penalty(Formula formula, double rows, double q, double r):
    return penalty(formula, rows, q, r)
