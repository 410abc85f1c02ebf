# A growing list of one child's scored parent sets.

from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport as_array


cdef cppclass ScoredSets:
    vector[double] scores
    vector[int] sizes
    vector[int] members


cdef inline int keep(ScoredSets* families, double score, const int* parents, int size) except -1 nogil:
    cdef int j
    families.scores.push_back(score)
    families.sizes.push_back(size)
    for j in range(size):
        families.members.push_back(parents[j])
    return 0


cdef inline tuple as_arrays(ScoredSets* families):
    return (
        as_array(families.scores.data(), families.scores.size(), "float64"),
        as_array(families.sizes.data(), families.sizes.size(), "int32"),
        as_array(families.members.data(), families.members.size(), "int32"),
    )
