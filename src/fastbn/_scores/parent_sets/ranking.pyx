"""The order of a child's parent sets, and the sets that it makes useless."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from fastbn._graph.ties cimport Size, is_simpler
from fastbn._runtime.buffers cimport address, as_array

cdef enum:
    MOST_RIVALS = 1000  # keeping a dominated set costs time but never the answer, so the check is bounded


cdef struct Ranked:
    int64_t level, index
    Size size


cdef bint goes_first(const Ranked& a, const Ranked& b) noexcept nogil:
    if a.level != b.level:
        return a.level < b.level
    return is_simpler(a.size, b.size) or (not is_simpler(b.size, a.size) and a.index < b.index)


def by_tie_rule(
    const int64_t[::1] levels, const double[::1] parameters, const int64_t[::1] sizes, const double[::1] names
):
    """The sets' numbers by rising level, and the simplest first within each."""
    cdef vector[Ranked] ranked
    cdef vector[int64_t] order
    cdef int64_t i
    with nogil:
        for i in range(levels.shape[0]):
            ranked.push_back(Ranked(levels[i], i, Size(parameters[i], sizes[i], names[i])))
        sort(ranked.begin(), ranked.end(), goes_first)
        for i in range(levels.shape[0]):
            order.push_back(ranked[i].index)
    return as_array(order.data(), order.size(), "int64")


def undominated(sets):
    """Whether each set lacks a subset among the child's sets that rank above it."""
    cdef const int64_t* first = <const int64_t*>address(sets.first, 8)
    cdef const int64_t* starts = <const int64_t*>address(sets.starts, 8)
    cdef const int* members = <const int*>address(sets.members, 4)
    cdef int v, n = sets.variables
    cdef int64_t i, j, k, rival
    cdef size_t r
    cdef uint64_t signature
    cdef vector[uint8_t] is_kept
    cdef vector[int64_t] rivals
    cdef vector[uint64_t] signatures
    with nogil:
        is_kept.resize(first[n])
        for v in range(n):
            rivals.clear()
            signatures.clear()
            for i in range(first[v], first[v + 1]):
                signature = 0
                for j in range(starts[i], starts[i + 1]):
                    signature |= 1ULL << (members[j] & 63)
                is_kept[i] = True
                for r in range(rivals.size()):
                    if signatures[r] & ~signature:
                        continue
                    rival = rivals[r]
                    k = starts[rival]
                    for j in range(starts[i], starts[i + 1]):
                        k += k < starts[rival + 1] and members[k] == members[j]
                    if k == starts[rival + 1]:
                        is_kept[i] = False
                        break
                if signature == 0:
                    break
                if is_kept[i] and rivals.size() < MOST_RIVALS:
                    rivals.push_back(i)
                    signatures.push_back(signature)
    return as_array(is_kept.data(), is_kept.size(), "bool")
