"""What a kernel may ask of a source of family scores. Each thread has a scorer of its own."""

from libc.stdint cimport int32_t
from libcpp.vector cimport vector


cdef class FamilyScorer:
    def family_score(self, int child, parents):
        cdef vector[int] members = parents
        cdef double score
        with nogil:
            score = self.family(child, members.data(), members.size())
        return score

    def scores_with_one_more(self, int child, parents, candidates):
        cdef vector[int] members = parents, wanted = candidates
        cdef vector[double] scores = [0] * len(candidates)
        cdef int32_t never = 0
        self.add_parent(
            child, members.data(), members.size(), wanted.data(), wanted.size(), scores.data(), &never
        )
        return scores

    cdef double cycles(self) noexcept nogil:
        """The modelled cost of all scoring so far. Unlike a clock, it repeats."""
        return 0

    cdef double price(self, int child, int parent) noexcept nogil:
        """How many parameters one more parent brings, in proportion."""
        return 1

    cdef double family(self, int child, const int* parents, int size) except? -1 nogil:
        raise NotImplementedError

    cdef int first_hopeless(self, int child, const int* parents, int size, double floor) except -1 nogil:
        """No further parent with this number or a higher one can lift the family's score above `floor`."""
        raise NotImplementedError

    cdef int add_parent(
        self, int child, const int* parents, int size, const int* wanted, int count, double* out,
        const int32_t* flag
    ) except -1 nogil:
        """The family's score with each of `wanted`, which rise, as a further parent."""
        raise NotImplementedError
