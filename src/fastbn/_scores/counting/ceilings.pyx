"""How well each variable could be fitted at best: given all the others."""

from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport flag_of
from fastbn._runtime.platform cimport stopped
from fastbn._scores.counting.partition cimport Partition
from fastbn._scores.counting.scorer cimport Scorer


def best_fits(Scorer scorer, flag):
    """Each variable's fit given all the others, on the rows that it is scored on, and the fit of the
    joint table. 0 where stopped.
    """
    cdef const int32_t* stop = flag_of(flag)
    cdef vector[double] fits = [0] * scorer.records.variables
    cdef vector[Partition] stack
    cdef double joint = 0
    cdef int v
    cdef int64_t whole
    with nogil:
        stack.resize(36)
        scorer.splitter.divide(NULL, 0, &stack[0], True)
        stack[1] = stack[0]
        for v in reversed(range(scorer.records.variables)):
            if not stopped(stop):
                scorer.splitter.refine(&stack[1], v, &stack[1], True)
        if not stopped(stop):
            whole = scorer.total_of(0, &stack[1])
            joint = (whole - scorer.total_of(0, &stack[0])) * scorer.grain
            leave_one_out(scorer, stack.data(), 0, scorer.records.variables, whole, fits.data(), stop)
    return fits, joint


cdef int leave_one_out(
    Scorer scorer, Partition* outside, int low, int high, int64_t whole, double* fits, const int32_t* stop
) except -1 nogil:
    """`outside` is the partition by all but variables `low` to `high`; halving needs n log n refinements."""
    cdef int v, half, middle = (low + high) // 2
    cdef Partition* source
    if high - low == 1:
        if scorer.blank[low] >= 0:
            scorer.splitter.drop(outside, low, scorer.blank[low], outside + 1)
            outside += 1
            scorer.splitter.refine(outside, low, outside + 1, False)
            whole = scorer.total_of(0, outside + 1)
        fits[low] = (whole - scorer.total_of(0, outside)) * scorer.grain
        return 0
    for half in range(2):
        source = outside
        for v in range(low if half else middle, middle if half else high):
            if stopped(stop):
                return 0
            scorer.splitter.refine(source, v, outside + 1, True)
            source = outside + 1
        leave_one_out(scorer, source, middle if half else low, high if half else middle, whole, fits, stop)
    return 0
