# Small tools shared by the search kernels: array conversion, hashing and random numbers.

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef inline void* address(object array, Py_ssize_t itemsize) except? NULL:
    """The data of a contiguous NumPy array, which the caller keeps alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* data = view.buf
    cdef Py_ssize_t found = view.itemsize
    PyBuffer_Release(&view)
    if found != itemsize:
        raise TypeError(f"expected items of {itemsize} bytes, not {found}")
    return data


cdef inline const int32_t* flag_of(object flag) except NULL:
    return <const int32_t*>address(flag, 4)


cdef inline object as_array(const void* data, Py_ssize_t count, str dtype):
    """A NumPy copy of `count` items."""
    import numpy
    size = count * numpy.dtype(dtype).itemsize
    return numpy.frombuffer(PyByteArray_FromStringAndSize(<const char*>data, size), dtype)


cdef inline uint64_t mix(uint64_t x) noexcept nogil:
    """The finaliser of SplitMix64 (Steele, Lea and Flood 2014)."""
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL
    return x ^ (x >> 31)


cdef inline uint32_t random_below(uint64_t* state, uint32_t bound) noexcept nogil:
    state[0] += 0x9e3779b97f4a7c15ULL
    return <uint32_t>(((mix(state[0]) >> 32) * bound) >> 32)
