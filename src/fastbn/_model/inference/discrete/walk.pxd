# A walk over the configurations of a bucket's separator, with a cursor into each of its inputs.

from libc.stdint cimport int64_t

from fastbn._model.inference.discrete.arithmetic cimport Arithmetic, times, unit

ctypedef const double* Cursor


cdef struct Digit:
    int state, arity


# It is passed by value, so that the compiler keeps its fields in registers.
cdef struct Walk:
    int width, inputs
    Digit* digits  # one for each variable of the separator
    Cursor* cursors
    const int64_t* strides  # a row for each of those variables, and a column for each input
    const int64_t* steps  # the same along the bucket's own variable


cdef inline void advance(Walk walk) noexcept nogil:
    """Move the cursors to the next configuration, like an odometer."""
    cdef const int64_t* strides = walk.steps
    cdef int place, column
    cdef int64_t back
    for place in reversed(range(walk.width)):
        strides -= walk.inputs
        back = walk.digits[place].state
        if back + 1 < walk.digits[place].arity:
            walk.digits[place].state += 1
            for column in range(walk.inputs):
                walk.cursors[column] += strides[column]
            return
        walk.digits[place].state = 0
        for column in range(walk.inputs):
            walk.cursors[column] -= back * strides[column]


cdef inline double product_at(Walk walk, int state, Arithmetic arithmetic) noexcept nogil:
    """Of the inputs, at one state of the bucket's variable."""
    cdef double product = unit(arithmetic)
    cdef int column
    for column in range(walk.inputs):
        product = times(product, walk.cursors[column][state * walk.steps[column]], arithmetic)
    return product
