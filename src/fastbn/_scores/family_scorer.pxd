from libc.stdint cimport int32_t, uint8_t


cdef class FamilyScorer:
    cdef readonly double tolerance  # scores that are this close tie

    cdef double cycles(self) noexcept nogil
    cdef double price(self, int child, int parent) noexcept nogil
    cdef double family(self, int child, const int* parents, int size) except? -1 nogil
    cdef double family_above(
        self, int child, const int* parents, int size, double rival, const int32_t* flag
    ) except? -1 nogil
    cdef double reach(self, int child, const int* parents, int size) except? -1 nogil
    cdef int first_hopeless(self, int child, const int* parents, int size, double floor) except -1 nogil
    cdef int add_parent(
        self, int child, const int* parents, int size, const int* wanted, int count, double* out,
        const int32_t* flag
    ) except -1 nogil
    cdef double neighbours(
        self, int child, const int* parents, int size, const uint8_t* optional, bint may_add, double* gains,
        const int32_t* flag
    ) except? -1 nogil
