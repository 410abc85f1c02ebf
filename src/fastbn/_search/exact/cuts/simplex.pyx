"""The solver of `simplex.h`, for Python."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, as_array, flag_of
from fastbn._search.exact.cuts.inequalities cimport RowPointer, rows_of


cdef extern from "fastbn/_search/exact/cuts/simplex.h" nogil:
    cdef cppclass Solver "fbn_simplex":
        double value
        vector[double] multipliers
        void start(int variables, const int64_t* first)
        double steps()
        bint is_tight(int inequality)
        vector[int] basic_sets()
        vector[double] weights()
        void load(vector[RowPointer]& rows, vector[int]& sets, const double*, const uint8_t*) except +
        void hold(int inequality, double at)
        void factor(vector[int]& sets, vector[uint8_t]& is_tight, const int32_t* flag) except +
        bint run(double ceiling, double tolerance, double most_steps, const int32_t* flag) except +
        void copy "operator="(Solver& other) except +


@cython.final
cdef class Simplex:
    """Minimises the cost of weights on sets, where each variable's add up to 1, under some inequalities."""

    cdef Solver solver
    cdef object _sets, _flag
    cdef list _rows
    cdef const int32_t* flag

    def __init__(self, sets, flag):
        self._sets, self._flag, self.flag, self._rows = sets, flag, flag_of(flag), []
        self.solver.start(sets.variables, <const int64_t*>address(sets.first, 8))

    @property
    def steps(self):
        return self.solver.steps()

    @property
    def value(self):
        return self.solver.value

    def load(self, rows, int held, columns, costs, is_allowed):
        """Keep the basis, whose sets and tight rows must stay. The first `held` rows are held at 1.

        `columns` are rising set numbers, with `costs` and `is_allowed` beside them.
        """
        cdef list listed = list(rows)
        cdef vector[RowPointer] own = rows_of(listed)
        cdef vector[int] sets = numbers_in(columns)
        cdef const double* cost = <const double*>address(costs, 8)
        cdef const uint8_t* allowed = <const uint8_t*>address(is_allowed, 1)
        cdef int row
        with nogil:
            self.solver.load(own, sets, cost, allowed)
            for row in range(held):
                self.solver.hold(row, 1)
        self._rows = listed

    def basis(self):
        """Its sets, and whether each row is tight."""
        cdef vector[int] sets = self.solver.basic_sets()
        cdef vector[uint8_t] tight
        cdef int row
        for row in range(len(self._rows)):
            tight.push_back(self.solver.is_tight(row))
        return as_array(sets.data(), sets.size(), "int32"), as_array(tight.data(), tight.size(), "bool")

    def start_from(self, columns, vector[uint8_t] is_tight):
        """Take as much of this basis as is not singular."""
        cdef vector[int] sets = numbers_in(columns)
        is_tight.resize(len(self._rows))
        with nogil:
            self.solver.factor(sets, is_tight, self.flag)

    def run(self, double ceiling, double tolerance, double most_steps):
        """Whether it ended: with the best weights, or with a value that has reached `ceiling`."""
        cdef bint is_done
        with nogil:
            is_done = self.solver.run(ceiling, tolerance, most_steps, self.flag)
        return is_done

    def solution(self):
        """After `run`: the columns' weights, and the rows' multipliers."""
        cdef vector[double] weights = self.solver.weights()
        return (
            as_array(weights.data(), weights.size(), "float64"),
            as_array(self.solver.multipliers.data(), self.solver.multipliers.size(), "float64"),
        )

    def trial(self, int row, double at, double ceiling, double tolerance, double most_steps):
        """The value that a `run` would reach with one more row held, and its steps. It changes nothing."""
        cdef Solver other
        with nogil:
            other.copy(self.solver)
            other.hold(row, at)
            other.run(ceiling, tolerance, most_steps, self.flag)
        return other.value, other.steps() - self.solver.steps()


cdef vector[int] numbers_in(array) except *:
    cdef const int* first = <const int*>address(array, 4)
    cdef vector[int] found
    found.assign(first, first + len(array))
    return found
