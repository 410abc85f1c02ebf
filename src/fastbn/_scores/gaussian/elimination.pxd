# Elimination in a small matrix of sums of products, and whether doubles are enough for it.
#
# The matrix is a lower triangle with the child last. Its entries are known to about 1e-16 of the roots of
# their two `scales`. So the child's residual is known to about 1e-16 of itself, times the trace of the scaled
# inverse.

from libc.math cimport INFINITY, M_E


cdef inline bint eliminate(double* matrix, int width, const double* scales) noexcept nogil:
    """Leave the pivots on the diagonal, and say whether all parents had one. A scale of 0 skips a parent."""
    cdef int i, j, p
    cdef double factor, inverse
    for p in range(width - 1):
        if scales[p] == 0:
            matrix[p * width + p] = INFINITY
            continue
        if not matrix[p * width + p] > 0:
            return False
        inverse = 1 / matrix[p * width + p]
        for i in range(p + 1, width):
            factor = matrix[i * width + p] * inverse
            for j in range(p + 1, i + 1):
                matrix[i * width + j] -= factor * matrix[j * width + p]
    return True


cdef inline double inflations(
    const double* matrix, int width, const double* scales, double* out
) noexcept nogil:
    """The diagonal of the scaled inverse of an eliminated matrix, and its sum."""
    cdef int i, j, p
    cdef double entry, diagonal, total = 0
    for j in range(width):
        diagonal = 0
        for i in range(j, width):
            entry = i == j
            for p in range(j, i):
                entry -= matrix[i * width + p] * out[p]
            out[i] = entry / matrix[i * width + i]
            diagonal += entry * out[i]
        out[j] = diagonal * scales[j]
        total += out[j]
    return total


cdef inline bint is_sound(
    double* matrix, int width, const double* scales, double floor, double limit, double* scratch
) noexcept nogil:
    """Whether that trace is about `limit` at most. Digits of the residual below its `floor` do not matter.

    The determinant is at most e times the least eigenvalue, which spares most inverses.
    """
    cdef int p
    cdef double determinant = 1
    matrix[width * width - 1] = max(matrix[width * width - 1], floor)
    for p in range(width):
        if scales[p]:
            determinant *= min(matrix[p * width + p] / scales[p], 1)
    return determinant * limit > M_E or inflations(matrix, width, scales, scratch) < limit
