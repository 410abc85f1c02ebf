from libc.stdint cimport int32_t, int64_t

from fastbn._scores.terms cimport Formula


cdef class FamilyScores:
    cdef Formula formula
    cdef int nodes
    cdef Py_ssize_t lanes
    cdef const int64_t[::1] arities, cells, size_of, role_of, role_members, role_arities, sizes
    cdef const int64_t[:, ::1] table_of
    cdef const double[:, ::1] tables
    cdef int32_t[::1] counts
    cdef int64_t[::1] totals
    cdef double[:, :, ::1] sums, penalties, scores
    cdef double[::1] tolerances
    cdef bint tabulated

    cdef bint fill(self, const int64_t* trials, Py_ssize_t count, const int32_t* flag) noexcept nogil
    cdef void load(self, const int64_t* trials, Py_ssize_t count) noexcept nogil
    cdef void set_total(self, Py_ssize_t lane, int64_t total) noexcept nogil
    cdef void visit(self, int members, int first, int32_t* counts, const int32_t* flag) noexcept nogil
    cdef void sum_terms(self, int members, int role, const int32_t* counts) noexcept nogil


cdef inline int without_gap(int parents, int child) noexcept nogil:
    """A parent mask as a position among the child's 2^(n-1) parent sets."""
    return (parents & ((1 << child) - 1)) | ((parents >> (child + 1)) << child)


cdef inline int with_gap(int position, int child) noexcept nogil:
    return (position & ((1 << child) - 1)) | ((position >> child) << (child + 1))
