"""A scorer that hands each family to the scorer of its child."""

cimport cython
from cpython.ref cimport PyObject
from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from fastbn._scores.family_scorer cimport FamilyScorer


@cython.final
cdef class ByChild(FamilyScorer):
    cdef object _scorers
    cdef vector[PyObject*] parts, owner

    def __init__(self, scorers, part_of, double tolerance):
        """Child v belongs to `scorers[part_of[v]]`. With None there, it takes no parents and scores 0."""
        self._scorers, self.tolerance = [*scorers, FamilyScorer()], tolerance
        for scorer in self._scorers:
            self.parts.push_back(<PyObject*><FamilyScorer?>scorer)
        for part in part_of:
            self.owner.push_back(self.parts.back() if part is None else self.parts[part])

    cdef double cycles(self) noexcept nogil:
        cdef double total = 0
        cdef size_t i
        for i in range(self.parts.size()):
            total += (<FamilyScorer>self.parts[i]).cycles()
        return total

    cdef double price(self, int child, int parent) noexcept nogil:
        return (<FamilyScorer>self.owner[child]).price(child, parent)

    cdef double family(self, int child, const int* parents, int size) except? -1 nogil:
        return (<FamilyScorer>self.owner[child]).family(child, parents, size)

    cdef int first_hopeless(self, int child, const int* parents, int size, double floor) except -1 nogil:
        return (<FamilyScorer>self.owner[child]).first_hopeless(child, parents, size, floor)

    cdef int add_parent(
        self, int child, const int* parents, int size, const int* wanted, int count, double* out,
        const int32_t* flag
    ) except -1 nogil:
        return (<FamilyScorer>self.owner[child]).add_parent(child, parents, size, wanted, count, out, flag)

    cdef double neighbours(
        self, int child, const int* parents, int size, const uint8_t* optional, bint may_add, double* gains,
        const int32_t* flag
    ) except? -1 nogil:
        return (<FamilyScorer>self.owner[child]).neighbours(
            child, parents, size, optional, may_add, gains, flag
        )
