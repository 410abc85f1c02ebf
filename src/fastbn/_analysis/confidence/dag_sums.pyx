"""The posterior probability of every edge, under a uniform prior over DAGs.

The method is that of Tian and He, "Computing posterior probabilities of structural features in Bayesian
networks" (UAI 2009). With A_v(U) the weight of all parent sets of v within U, the DAGs on S weigh

    H(S) = sum over non-empty T within S of (-1)^(|T| + 1) H(S - T) prod over v in T of A_v(S - T).

The same terms, summed backwards from the full set, give R(U): the weight of all ways to complete a DAG on U.
Times H(S - T) R(S) / H(all), those with v in T add up to the chance that S - T are the non-descendants of v.

Range. Weights such as exp(-1e9) fit no float, so each A has an exponent of its own. H(S) is held relative
to 2^E(S), the weight of the best order of S, and then lies between 1 and 2^|S| |S|!.

Cancellation. A term is the weight of the DAGs on S in which T are sinks, so none exceeds its sum, and an
error in H(S) reaches the answer times the chance that S is closed under parents. So the absolute error is
of the order of 3^n roundings at worst, as long as scaling is exact: it is by powers of two, never by exp.
"""

cimport cython
from libc.math cimport exp2, fabs, floor, ldexp, log
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, flag_of
from fastbn._runtime.platform cimport lowest_bit, popcount, stopped
from fastbn._scores.counting.scorer cimport Scorer
from fastbn._scores.family_scorer cimport FamilyScorer

cdef enum:
    HALVINGS = 256  # a weight that is this many powers of two below another adds nothing to it

cdef int64_t NEVER = -(1LL << 56)  # the exponent of a weight of 0
cdef double NEGLIGIBLE = 1e-30  # a term's supersets are at most 2^n times as large, and there are 3^n terms
cdef double[HALVINGS + 1] HALVED
HALVED[:] = [ldexp(1, -k) for k in range(HALVINGS)] + [0]


cdef struct Weight:
    double mantissa  # from 1 up to 2, or 0
    int64_t exponent


cdef struct Term:
    double value
    uint32_t members  # S, with the sinks T in it
    uint32_t source  # the position of the term without the last sink


cdef inline double halved(double value, uint64_t times) noexcept nogil:
    return value * HALVED[min(times, <uint64_t>HALVINGS)]


cdef inline Weight normalised(double mantissa, int64_t exponent) noexcept nogil:
    return Weight(mantissa / 2, exponent + 1) if mantissa >= 2 else Weight(mantissa, exponent)


cdef inline Weight added(Weight a, Weight b) noexcept nogil:
    if a.exponent < b.exponent:
        a, b = b, a
    return normalised(a.mantissa + halved(b.mantissa, a.exponent - b.exponent), a.exponent)


cdef inline uint32_t without(uint32_t members, int v) noexcept nogil:
    """The number of a set among those that lack v."""
    return (members & ((1U << v) - 1)) | (members >> (v + 1) << v)


def score_families(
    FamilyScorer scorer, sums, int child, uint32_t required, uint32_t allowed, int most_parents, scores, flag
):
    """Write the score of each permitted parent set to its place in `scores`, a row of `Posterior.weigh`.

    `sums` are those of `Lattice`, for a `Scorer` of counts; or None to score each family on its own.
    """
    cdef double* out = <double*>address(scores, 8)
    cdef const int64_t* totals = NULL
    cdef const int32_t* stop = flag_of(flag)
    cdef Scorer counts = None
    cdef int constants = 0, column = 0, size
    if sums is not None:
        totals, counts = <const int64_t*>address(sums, 8), scorer
        constants, column = list(counts.records.arity).count(1), counts.configuration_column[child]
    cdef int[32] members
    cdef uint32_t parents, rest, chosen = 0, optional = allowed & ~required
    with nogil:
        while not stopped(stop):
            parents = rest = required | chosen
            if popcount(parents) <= most_parents:
                size = 0
                while rest:
                    members[size] = lowest_bit(rest)
                    rest &= rest - 1
                    size += 1
                if totals == NULL:
                    out[without(parents, child)] = scorer.family(child, members, size)
                else:
                    out[without(parents, child)] = counts.combine(
                        child,
                        size,
                        counts.cells_of(members, size),
                        totals[((parents | 1U << child) >> constants) * counts.columns],
                        totals[(parents >> constants) * counts.columns + column],
                    )
            chosen = (chosen - optional) & optional
            if chosen == 0:
                break


@cython.final
cdef class Posterior:
    """Call `weigh` for each of the n variables, on any threads, and then `edges`."""

    cdef int n
    cdef object _flag
    cdef const int32_t* flag
    cdef vector[vector[Weight]] within  # A
    cdef vector[int64_t] scale  # E
    cdef vector[Term] terms
    cdef vector[size_t] first_term  # for each variable, of those in which it is the last sink

    def __init__(self, int n, flag):
        self.n, self._flag, self.flag = n, flag, flag_of(flag)
        self.within.resize(n)
        self.first_term.resize(n + 1)

    def weigh(self, int child, scores):
        """`scores` has the log weight, or -inf, of each set of the other variables, by bit mask."""
        cdef const double* logs = <const double*>address(scores, 8)
        cdef vector[Weight]* weights = &self.within[child]
        cdef size_t i, bit = 1, size = 1U << (self.n - 1)
        cdef double power, best = scores.max()
        with nogil:
            weights.assign(size, Weight(0, NEVER))
            for i in range(size):
                power = (logs[i] - best) / log(2)
                if power > NEVER:
                    weights[0][i] = normalised(exp2(power - floor(power)), <int64_t>floor(power))
            while bit < size and not stopped(self.flag):
                for i in range(size):
                    if i & bit:
                        weights[0][i] = added(weights[0][i], weights[0][i ^ bit])
                bit *= 2

    def edges(self, probabilities):
        """Add each edge's probability to an n x n array of zeros, at [parent, child]."""
        cdef double* out = <double*>address(probabilities, 8)
        cdef uint32_t members, everything = (1U << self.n) - 1
        cdef vector[double] before, after  # H and R / H(all), scaled
        cdef size_t i
        with nogil:
            self.terms.resize(everything + 1)
            self._find_scales()
            before.resize(everything + 1)
            before[0] = 1
            for members in range(everything):
                if before[members] > 0 and not stopped(self.flag):
                    self._expand(members, before[members])
                    for i in range(1, self.first_term[self.n]):
                        before[self.terms[i].members] += self.terms[i].value
            after.resize(everything + 1)
            after[everything] = 1 / before[everything]
            for members in reversed(range(everything)):
                if before[members] > 0 and not stopped(self.flag):
                    self._expand(members, before[members])
                    after[members] = self._share_out(members, after.data(), out) / before[members]

    cdef int _find_scales(self) except -1 nogil:
        cdef uint32_t members, rest
        cdef int v
        self.scale.assign(1U << self.n, NEVER)
        self.scale[0] = 0
        for members in range(1, self.scale.size()):
            if stopped(self.flag):
                break
            rest = members
            while rest:
                v = lowest_bit(rest)
                rest &= rest - 1
                self.scale[members] = max(
                    self.scale[members],
                    self.scale[members ^ 1U << v] + self.within[v][without(members, v)].exponent,
                )
        return 0

    cdef void _expand(self, uint32_t members, double weight) noexcept nogil:
        """List the terms in which these `members`, whose H is `weight`, get further sinks."""
        cdef Term* terms = self.terms.data()
        cdef const int64_t* scale = self.scale.data()
        cdef size_t i, count = 1
        cdef uint32_t grown
        cdef double value
        cdef Weight own
        cdef int v
        terms[0] = Term(-weight, members, 0)
        for v in range(self.n):
            self.first_term[v] = count
            if members >> v & 1:
                continue
            own = self.within[v][without(members, v)]
            if own.mantissa == 0:
                continue
            for i in range(self.first_term[v]):
                grown = terms[i].members | 1U << v
                value = halved(
                    -own.mantissa * terms[i].value, scale[grown] - scale[terms[i].members] - own.exponent
                )
                terms[count] = Term(value, grown, <uint32_t>i)
                count += fabs(value) > NEGLIGIBLE
        self.first_term[self.n] = count

    cdef double _share_out(self, uint32_t members, const double* after, double* out) noexcept nogil:
        """Credit the edges into each v whose non-descendants are `members`. Returns the sum of all terms."""
        cdef Term* terms = self.terms.data()
        cdef size_t i
        cdef uint32_t rest
        cdef int u, v
        cdef double chance
        cdef Weight whole, part
        terms[0].value = 0
        for i in range(1, self.first_term[self.n]):
            terms[i].value *= after[terms[i].members]
        for v in reversed(range(self.n)):
            chance = 0
            for i in range(self.first_term[v], self.first_term[v + 1]):
                chance += terms[i].value
                terms[terms[i].source].value += terms[i].value
            rest = members if chance != 0 else 0
            whole = self.within[v][without(members, v)]
            while rest:
                u = lowest_bit(rest)
                rest &= rest - 1
                part = self.within[v][without(members ^ 1U << u, v)]
                out[u * self.n + v] += chance * (
                    1 - halved(part.mantissa / whole.mantissa, whole.exponent - part.exponent)
                )
        return terms[0].value
