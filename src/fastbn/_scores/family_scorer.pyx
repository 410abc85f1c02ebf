"""What a kernel may ask of a source of family scores. Each thread has a scorer of its own."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from fastbn._runtime.platform cimport stopped
from fastbn._runtime.set_index cimport insert_sorted, remove_at


cdef class FamilyScorer:
    """On its own it is the scorer of a given variable, which takes no parents and scores 0."""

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

    def neighbour_gains(self, int child, parents, optional):
        cdef vector[int] members = parents
        cdef vector[uint8_t] allowed = optional
        cdef vector[double] gains = [0] * len(optional)
        cdef int32_t never = 0
        self.neighbours(child, members.data(), members.size(), allowed.data(), True, gains.data(), &never)
        return gains

    cdef double cycles(self) noexcept nogil:
        """The modelled cost of all scoring so far. Unlike a clock, it repeats."""
        return 0

    cdef double price(self, int child, int parent) noexcept nogil:
        """How many parameters one more parent brings, in proportion."""
        return 1

    cdef double family(self, int child, const int* parents, int size) except? -1 nogil:
        return 0

    cdef double family_above(
        self, int child, const int* parents, int size, double rival, const int32_t* flag
    ) except? -1 nogil:
        """The family's score if that is above `rival` and the flag is not set; or else it may be lower."""
        return self.family(child, parents, size)

    cdef double reach(self, int child, const int* parents, int size) except? -1 nogil:
        """No family with these parents and more scores above this."""
        return INFINITY

    cdef int first_hopeless(self, int child, const int* parents, int size, double floor) except -1 nogil:
        """No further parent with this number or a higher one can lift the family's score above `floor`."""
        return 0

    cdef int add_parent(
        self, int child, const int* parents, int size, const int* wanted, int count, double* out,
        const int32_t* flag
    ) except -1 nogil:
        """The family's score with each of `wanted`, which rise, as a further parent."""
        cdef vector[int] wider
        cdef int i
        wider.resize(size + 1)
        for i in range(count):
            out[i] = self.family(child, wider.data(), insert_sorted(parents, size, wanted[i], wider.data()))
            if stopped(flag):
                break
        return 0

    cdef double neighbours(
        self, int child, const int* parents, int size, const uint8_t* optional, bint may_add, double* gains,
        const int32_t* flag
    ) except? -1 nogil:
        """The family's score. `gains`, which start at 0, get what it gains by dropping each parent.

        With `may_add`, they also get what adding each other `optional` one gains, where that is above 0.
        A scorer whose families are dear may estimate gains.
        """
        cdef vector[int] smaller, wanted
        cdef vector[double] scores
        cdef int u, j = 0
        cdef double score = self.family(child, parents, size)
        for u in range(self.first_hopeless(child, parents, size, score) if may_add else 0):
            if j < size and parents[j] == u:
                j += 1
            elif optional[u]:
                wanted.push_back(u)
        scores.resize(wanted.size())
        self.add_parent(child, parents, size, wanted.data(), wanted.size(), scores.data(), flag)
        for j in range(0 if stopped(flag) else <int>wanted.size()):
            gains[wanted[j]] = scores[j] - score
        smaller.resize(size)
        for j in range(size):
            remove_at(parents, size, j, smaller.data())
            gains[parents[j]] = self.family(child, smaller.data(), size - 1) - score
        return score
