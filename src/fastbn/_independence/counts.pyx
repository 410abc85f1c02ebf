"""G-squared, for labels. Rows in which any variable of a test is blank are left out of it."""

cimport cython
from libc.stdint cimport int64_t, uint16_t
from libcpp.vector cimport vector

from fastbn._independence.tester cimport Outcome, Question, Tester
from fastbn._runtime.platform cimport stopped
from fastbn._scores.counting.records cimport GROUP_LANES, Records
from fastbn._scores.counting.tally cimport Tally


cdef extern from "fastbn/_independence/strata.h" namespace "independence" nogil:
    cdef cppclass Strata:
        double unit
        bint is_plain
        void clear()
        void add_cell(int64_t count, int64_t row, int64_t column, int64_t total)
        bint add_margins(const int64_t* rows, int height, const int64_t* columns, int width, int64_t total)
        void add_table(
            const int64_t* counts, Py_ssize_t slots, const int* slot_of, int height, int width, int blank_row,
            int blank_column,
        )
        Outcome outcome(double nats, double full_df)


cdef enum:
    MOST_CELLS = 1024  # of the given variables and `x`, for a tally; beyond, the records are sorted


@cython.final
cdef class CountTester(Tester):
    cdef Records records
    cdef Tally tally
    cdef Strata strata
    cdef vector[int] blanks, base, usable, order, spare, starts, states
    cdef vector[int64_t] row_sums, column_sums, cells, listed

    def __init__(self, Records records, blanks, bint is_plain=False):
        """`blanks` has each variable's state for a gap, or -1. With `is_plain`, df counts every cell."""
        self.records, self.tally, self.blanks = records, Tally(records), blanks
        self.strata.unit, self.strata.is_plain = records.unit, is_plain

    cdef int run(self, Question question, Outcome* outcomes) except -1 nogil:
        cdef const int* lane = self.records.first_lane.data()
        cdef const int* targets = question.targets
        cdef double cells = self.records.arity[question.x], full_df = self._seen_states(question.x) - 1
        cdef int i, end = 0
        for i in range(question.size):
            cells *= self.records.arity[question.given[i]]
            full_df *= self._seen_states(question.given[i])
        self.base.assign(question.given, question.given + question.size)
        self.base.push_back(question.x)
        self.starts.clear()
        if cells <= MOST_CELLS:
            self.tally.begin(self.base.data(), self.base.size())
            self._list_usable()
        for i in range(question.count):
            if stopped(question.flag):
                break
            self.strata.clear()
            if cells > MOST_CELLS or lane[targets[i]] < 0:
                self._add_sorted(question.x, targets[i])
            else:
                if i >= end:
                    end = i + 1
                    while end < question.count and lane[targets[end]] >= 0 and (
                        lane[targets[end]] // GROUP_LANES == lane[targets[i]] // GROUP_LANES
                    ):
                        end += 1
                    self.tally.fill(targets + i, end - i)
                self._add_tallied(question.x, targets[i])
            outcomes[i] = self.strata.outcome(question.nats, full_df * (self._seen_states(targets[i]) - 1))
        return 0

    cdef inline int _seen_states(self, int v) noexcept nogil:
        return self.records.arity[v] - (self.blanks[v] >= 0)

    cdef int _list_usable(self) except -1 nogil:
        """The strata in which no given variable is blank."""
        cdef int i, stratum, state, v
        self.usable.assign(1, 0)
        for i in range(<int>self.base.size() - 1):
            v = self.base[i]
            self.spare.clear()
            for stratum in self.usable:
                for state in range(self.records.arity[v]):
                    if state != self.blanks[v]:
                        self.spare.push_back(stratum * self.records.arity[v] + state)
            self.usable.swap(self.spare)
        return 0

    cdef int _add_tallied(self, int x, int y) except -1 nogil:
        cdef Py_ssize_t length
        cdef const int64_t* counts
        cdef int stratum, height = self.records.arity[x], width = self.records.arity[y]
        if self.tally._slots:
            counts = self.tally.gather(y, &length)
            for stratum in self.usable:
                self.strata.add_table(
                    counts, self.tally._slots, &self.tally._slot_of[stratum * height], height, width,
                    self.blanks[x], self.blanks[y],
                )
        return 0

    cdef int _sort(self) except -1 nogil:
        """Put the records that show all of the base in its order, and find where each stratum starts."""
        cdef const uint16_t* codes
        cdef int i, j, v, record, state, size = self.base.size()
        self.order.resize(self.records.size)
        for i in range(self.records.size):
            self.order[i] = i
        for j in range(size - 1, -1, -1):
            v = self.base[j]
            codes = self.records.column[v]
            self.states.assign(self.records.arity[v] + 1, 0)
            for record in self.order:
                self.states[codes[record] + 1] += codes[record] != self.blanks[v]
            for state in range(self.records.arity[v]):
                self.states[state + 1] += self.states[state]
            self.spare.resize(self.states.back())
            for record in self.order:
                if codes[record] != self.blanks[v]:
                    self.spare[self.states[codes[record]]] = record
                    self.states[codes[record]] += 1
            self.order.swap(self.spare)
        self.starts.push_back(0)
        for i in range(1, <int>self.order.size()):
            for j in range(size - 1):
                codes = self.records.column[self.base[j]]
                if codes[self.order[i]] != codes[self.order[i - 1]]:
                    self.starts.push_back(i)
                    break
        self.starts.push_back(self.order.size())
        return 0

    cdef int _add_sorted(self, int x, int y) except -1 nogil:
        cdef size_t stratum
        if self.starts.empty():
            self._sort()
        self.column_sums.assign(self.records.arity[y], 0)
        self.cells.assign(self.records.arity[y], 0)
        for stratum in range(self.starts.size() - 1):
            self._add_stratum(x, y, self.starts[stratum], self.starts[stratum + 1])
        return 0

    cdef int _add_stratum(self, int x, int y, int first, int end) except -1 nogil:
        """Its cost is that of its records, however many states there are."""
        cdef const uint16_t* rows = self.records.column[x]
        cdef const uint16_t* columns = self.records.column[y]
        cdef const int* order = self.order.data()
        cdef int64_t weight, total = 0
        cdef int i, j, column, row = 0, start = first
        self.row_sums.clear()
        self.states.clear()
        self.listed.clear()
        for i in range(first, end):
            column = columns[order[i]]
            weight = 0 if column == self.blanks[y] else self.records.weight[order[i]]
            if i == first or rows[order[i]] != rows[order[i - 1]]:
                self.row_sums.push_back(0)
            if weight and not self.column_sums[column]:
                self.states.push_back(column)
            self.row_sums[self.row_sums.size() - 1] += weight
            self.column_sums[column] += weight
            total += weight
        for column in self.states:
            self.listed.push_back(self.column_sums[column])
        if self.strata.add_margins(
            self.row_sums.data(), self.row_sums.size(), self.listed.data(), self.listed.size(), total
        ):
            for i in range(first, end):
                self.cells[columns[order[i]]] += self.records.weight[order[i]]
                if i + 1 < end and rows[order[i + 1]] == rows[order[i]]:
                    continue
                for j in range(start, i + 1):
                    column = columns[order[j]]
                    if self.cells[column] and column != self.blanks[y]:
                        self.strata.add_cell(
                            self.cells[column], self.row_sums[row], self.column_sums[column], total
                        )
                    self.cells[column] = 0
                row, start = row + 1, i + 1
        for column in self.states:
            self.column_sums[column] = 0
        return 0
