"""Family scores from sums of terms over the cells of variable sets.

A set has one sum in each column. Column 0 holds the cell terms. K2 and fNML add a column of configuration
terms for each arity; in the other scores the two terms are the same. BDeu's column 1 counts non-empty cells.

Terms are rounded to 64-bit fixed point, so a sum is exact: a set has the same value however it was
counted, whatever the order of the rows and states.
"""

cimport cython
from libc.math cimport fabs, frexp, ldexp, llrint, log
from libc.stdint cimport INT64_MIN, int32_t, int64_t
from libcpp.utility cimport pair

from fastbn._scores.counting.partition cimport Partition, Splitter
from fastbn._runtime.platform cimport stopped
from fastbn._scores.counting.records cimport GROUP_LANES, Records
from fastbn._scores.counting.tally cimport MOST_TALLY_CELLS, Tally
from fastbn._scores.terms cimport BDEU, FNML, K2, REGRET, Formula, cell_term, configuration_term, regret
from fastbn._scores.terms cimport penalty as formula_penalty

cdef enum:
    MOST_MEMOS = 2048


@cython.final
cdef class Scorer(FamilyScorer):
    """One thread's scratch space and look-up tables."""

    def __init__(self, Records records, Formula formula, blanks):
        """A child is scored on the records in which it is not in its state of `blanks`, which may be -1."""
        self.records = records
        self.formula = formula
        self._parameter_cost = formula_penalty(self.formula, records.rows, 1, 2)  # all but qNML's are linear
        self.splitter = Splitter(records)
        self.tally = Tally(records)
        cdef int kind = formula.terms
        arities = [arity - (blank >= 0) for arity, blank in zip(records.arity, blanks)]
        self.states, self.blank = arities, blanks
        cdef int v
        cdef Py_ssize_t i
        cdef int64_t seen
        self._rows.assign(records.variables, records.rows)
        for v in range(records.variables if formula.penalty == REGRET else 0):
            if self.blank[v] >= 0:
                seen = 0
                for i in range(records.size):
                    seen += records.weight[i] * (records.column[v][i] != self.blank[v])
                self._rows[v] = seen * records.unit
        if kind == K2 or kind == FNML:
            distinct = sorted(set(arities))
            self._column_arity = [0, *distinct]
            self.configuration_column = [1 + distinct.index(arity) for arity in arities]
        else:
            self._column_arity = [0, 0] if kind == BDEU else [0]
            self.configuration_column = [0] * records.variables
        self.columns = self._column_arity.size()

        # No sum can pass `largest`. In BDeu, each cell can also add the log of the smallest double.
        cdef double largest = 2 * records.most_cells * (1 + log(records.rows + formula.ess + max(arities)))
        cdef int exponent
        frexp(largest + (750 * records.most_cells if kind == BDEU else 0), &exponent)
        self.grain = ldexp(1, exponent - 61)
        self.tolerance = max(1e-9, 1e-14 * records.variables * records.rows * fabs(log(records.rows)))
        self._memo_size = <Py_ssize_t>min(records.rows / records.unit + 1, 1024 if kind == BDEU else 65536)
        self._memos.resize(self.columns)

    cdef int64_t _term(self, int column, double cells, int64_t count) noexcept nogil:
        cdef double n = count * self.records.unit
        if column == 0:
            return llrint(cell_term(self.formula, n, min(cells, 1e300)) / self.grain)
        if self.formula.terms == BDEU:
            return count > 0
        return llrint(configuration_term(self.formula, n, cells, self._column_arity[column]) / self.grain)

    cdef int64_t total(
        self, int column, double cells, const int64_t* counts, Py_ssize_t length
    ) except? -1 nogil:
        """A column's sum over `counts`, for a set with `cells` cells. Terms are remembered on first use."""
        cdef vector[int64_t]* memo = &self._memos[column]
        cdef int64_t count, term, total = 0, size = self._memo_size
        if self.formula.terms == BDEU and column == 0:
            if self._memo_of_cells.size() > MOST_MEMOS:
                self._memo_of_cells.clear()
            memo = &self._memo_of_cells[cells]
        if memo.empty():
            memo.assign(size + 1, INT64_MIN)
        cdef int64_t* terms = memo.data()
        cdef Py_ssize_t i
        for i in range(length):
            count = counts[i]
            term = terms[min(count, size)]
            if term == INT64_MIN:
                term = self._term(column, cells, count)
                if count < size:
                    terms[count] = term
            total += term
        return total

    cdef int64_t total_of(self, int column, Partition* partition) except? -1 nogil:
        cdef int64_t one = 1
        return (
            self.total(column, partition.cells, partition.counts.data(), partition.filled)
            + partition.ones * self.total(column, partition.cells, &one, 1)
        )

    cdef double _regret(self, double rows, double cells) except? -1 nogil:
        cdef double* known = &self._regrets[pair[double, double](rows, cells)]
        if known[0] == 0:
            known[0] = regret(rows, min(cells, 1e290))
        return known[0]

    cdef double penalty(self, double q, int child) except? -1 nogil:
        cdef int arity = self.states[child]
        q = min(q, 1e280)
        if self.formula.penalty == REGRET:
            return self._regret(self._rows[child], q * arity) - self._regret(self._rows[child], q)
        return self._parameter_cost * q * (arity - 1)

    cdef double combine(self, int child, int size, double q, int64_t joint, int64_t given) except? -1 nogil:
        """A family's score from the family's cell terms and the configuration terms of `size` parents."""
        return (joint - given) * self.grain - (self.penalty(q, child) + self.formula.edge_price * size)

    cdef double cells_of(self, const int* variables, int size) noexcept nogil:
        cdef double cells = 1
        cdef int j
        for j in range(size):
            cells *= self.records.arity[variables[j]]
        return cells

    cdef double cycles(self) noexcept nogil:
        return self._cycles + self.tally.cycles

    cdef double price(self, int child, int parent) noexcept nogil:
        return self.records.arity[parent] - 1

    cdef double family(self, int child, const int* parents, int size) except? -1 nogil:
        cdef int blank = self.blank[child]
        self._family.assign(parents, parents + size)
        self._family.push_back(child)
        self.splitter.divide_seen(parents, size, child, blank, &self._given, False)
        self.splitter.divide_seen(self._family.data(), size + 1, child, blank, &self._joint, False)
        self._joint.cells = self._given.cells * self.states[child]
        self._cycles += 8 * self.records.size
        return self.combine(
            child, size, self._given.cells, self.total_of(0, &self._joint),
            self.total_of(self.configuration_column[child], &self._given),
        )

    cdef int first_hopeless(self, int child, const int* parents, int size, double floor) except -1 nogil:
        """No score passes minus its penalty, and arities only rise."""
        cdef double q = self.cells_of(parents, size)
        cdef int x, arity = 0
        floor += self.formula.edge_price * (size + 1)
        for x in range(self.records.variables):
            if self.records.arity[x] != arity:
                arity = self.records.arity[x]
                if arity > 1 and (-self.penalty(q * arity, child) <= floor or q > 1e200):
                    return x
        return self.records.variables

    cdef int _run_in_one_group(self, const int* wanted, int count, double cells) noexcept nogil:
        """How many of the first `wanted` one tally can count; 0 if the first needs a partition."""
        cdef int run = 0, lane = self.records.first_lane[wanted[0]]
        if cells > MOST_TALLY_CELLS or lane < 0:
            return 0
        while run < count and self.records.first_lane[wanted[run]] >= 0:
            if self.records.first_lane[wanted[run]] // GROUP_LANES != lane // GROUP_LANES:
                break
            run += 1
        return run

    cdef int extend(
        self, const int* base, int size, const int* wanted, int count, int columns, int64_t* out,
        const int32_t* flag
    ) except -1 nogil:
        """The first `columns` sums of the base with each of `wanted`, which rise."""
        cdef double cells = self.cells_of(base, size)
        cdef bint is_divided = False
        cdef int i, column, run, start = 0
        cdef Py_ssize_t length
        cdef const int64_t* counts
        if cells <= MOST_TALLY_CELLS:
            self.tally.begin(base, size)
        while start < count and not stopped(flag):
            run = self._run_in_one_group(wanted + start, count - start, cells) if size else 0
            if run:
                self.tally.fill(wanted + start, run)
                for i in range(start, start + run):
                    counts = self.tally.gather(wanted[i], &length)
                    for column in range(columns):
                        out[i * columns + column] = self.total(
                            column, cells * self.records.arity[wanted[i]], counts, length
                        )
            else:
                if not is_divided:
                    self.splitter.divide(base, size, &self._joint, True)
                    is_divided = True
                self.splitter.refine(&self._joint, wanted[start], &self._refined, False)
                for column in range(columns):
                    out[start * columns + column] = self.total_of(column, &self._refined)
            start += max(run, 1)
        return 0

    cdef int add_parent(
        self, int child, const int* parents, int size, const int* wanted, int count, double* out,
        const int32_t* flag
    ) except -1 nogil:
        return self.widen(child, parents, size, wanted, count, out, NULL, flag)

    cdef int widen(
        self, int child, const int* parents, int size, const int* wanted, int count, double* out,
        int64_t* others, const int32_t* flag
    ) except -1 nogil:
        """As `add_parent`. Unless NULL, `others` get what a bound needs of each family.

        That is its non-empty cells under BDeu, and else what its parents' configuration terms have over
        their cell terms.
        """
        cdef int i, run, start = 0, states = self.states[child], blank = self.blank[child]
        cdef int arity = self.records.arity[child], column = self.configuration_column[child]
        cdef double wider, q = self.cells_of(parents, size)
        cdef bint is_divided = False, counts_cells = others != NULL and self.formula.terms == BDEU
        cdef Py_ssize_t length
        cdef const int64_t* counts
        cdef int64_t joint, given
        self._family.assign(parents, parents + size)
        self._family.push_back(child)
        self._sums.resize(count)
        if q * arity <= MOST_TALLY_CELLS:
            self.tally.begin(self._family.data(), size + 1)
        while start < count and not stopped(flag):
            run = self._run_in_one_group(wanted + start, count - start, q * arity)
            if run:
                self.tally.fill(wanted + start, run)
                if blank >= 0:
                    self.tally.drop_last(blank)
                for i in range(start, start + run):
                    counts = self.tally.gather(wanted[i], &length)
                    self._sums[i] = self.total(0, q * self.records.arity[wanted[i]] * states, counts, length)
                    if counts_cells:
                        others[i] = self.total(1, 0, counts, length)
                self.tally.sum_out_last()
                for i in range(start, start + run):
                    wider = q * self.records.arity[wanted[i]]
                    counts = self.tally.gather(wanted[i], &length)
                    given = self.total(column, wider, counts, length)
                    out[i] = self.combine(child, size + 1, wider, self._sums[i], given)
                    if others != NULL and not counts_cells:
                        others[i] = given - self.total(0, wider, counts, length) if column else 0
            else:
                if not is_divided:
                    self.splitter.divide_seen(parents, size, child, blank, &self._given, True)
                    self.splitter.refine(&self._given, child, &self._joint, True)
                    self._joint.cells = q * states
                    self._cycles += 8.0 * self.records.size * (size + 1)
                    is_divided = True
                self.splitter.refine(&self._joint, wanted[start], &self._refined, False)
                joint = self.total_of(0, &self._refined)
                if counts_cells:
                    others[start] = self.total_of(1, &self._refined)
                self.splitter.refine(&self._given, wanted[start], &self._refined, False)
                given = self.total_of(column, &self._refined)
                out[start] = self.combine(child, size + 1, self._refined.cells, joint, given)
                if others != NULL and not counts_cells:
                    others[start] = given - self.total_of(0, &self._refined) if column else 0
                self._cycles += 8.0 * (self._given.size + self._joint.size) + 100
            start += max(run, 1)
        return 0
