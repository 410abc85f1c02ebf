# The tie rule. Among equal scores the fewest parameters win, then the fewest edges, then the earliest names.

from libc.math cimport fabs, floor
from libc.stdint cimport int64_t

cdef enum:
    EDGE_ROOM = 256  # more than the edges of any DAG in the study


cdef struct Size:
    double parameters
    int edges
    double names  # the parents' masks, read as one number


cdef inline bint is_simpler(Size a, Size b) noexcept nogil:
    if a.parameters != b.parameters:
        return a.parameters < b.parameters
    if a.edges != b.edges:
        return a.edges < b.edges
    return a.names < b.names


cdef inline double tie_rank(double parameters, int edges, bint simplest) noexcept nogil:
    """The first two steps as one number that adds up over families, and in which lower wins."""
    return edges + (EDGE_ROOM if simplest else -EDGE_ROOM) * parameters


cdef inline int64_t parameters_of(double rank) noexcept nogil:
    return <int64_t>fabs(floor(rank / EDGE_ROOM))
