"""What a new thread must allocate while it still can."""

cdef extern from "<exception>" namespace "std" nogil:
    int uncaught_exceptions() noexcept


def claim_thread_state():
    """glibc allocates a library's thread-local data at its first use, and aborts if it cannot.

    For C++ that would be the first `bad_alloc`, when memory has just run out. NumPy has such data too.
    """
    import numpy
    str(numpy.float64(0))
    return uncaught_exceptions()
