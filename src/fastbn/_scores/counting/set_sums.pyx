"""The sums of a base set with each of many further variables, by the path that should cost least."""

cimport cython
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport flag_of
from fastbn._runtime.platform cimport stopped
from fastbn._scores.counting.records cimport MOST_LANES_OF_VARIABLE, Records
from fastbn._scores.counting.scorer cimport Scorer

cdef enum:
    MOST_CELLS = 32768  # of a base, whose cells are numbered in 16 bits


@cython.final
cdef class Layout:
    """What the threads share, for `crosstabs.h`. Each thread's tables keep to about `table_bytes`."""

    def __init__(self, Scorer scorer, double table_bytes, flag):
        cdef const int32_t* stop = flag_of(flag)
        cdef Records records = scorer.records
        cdef int64_t count, total = 0
        cdef int v
        with nogil:
            for count in records.weight:
                total += count
            self.count_bytes = 2 if total >> 16 == 0 else 4 if total >> 32 == 0 else 8
            if table_bytes > 0:
                self.columns.start(records.weight)
            for v in range(records.variables if table_bytes > 0 else 0):
                if records.arity[v] > MOST_LANES_OF_VARIABLE + 1 or stopped(stop):
                    break
                self.columns.add(records.column[v], records.arity[v])
            if self.count_bytes == 2 and scorer.columns == 1 and table_bytes > 0:
                for count in range(total + 1):
                    self.terms.push_back(scorer.total(0, 1, &count, 1))
        # Each variable has a table for half the lanes, and at most half the cells of a base.
        cdef double lanes = (1.0 + records.variables) * (16 + self.columns.first_lane.back()) / 2
        self.most_cells = min(<double>MOST_CELLS, 2 * table_bytes / lanes / self.count_bytes)


@cython.final
cdef class SetSums:
    """One thread's own. `begin` a base, and then read `of_base` and the whole base before any margin."""

    def __init__(self, Scorer scorer, Layout layout, flag):
        self.scorer, self._layout, self._flag, self.flag = scorer, layout, flag, flag_of(flag)
        self._tables = new_crosstabs(layout.columns, layout.count_bytes)

    def __dealloc__(self):
        del self._tables

    cdef int set_root(self, vector[int]& root) except -1 nogil:
        """These variables, which rise, are in every set."""
        if root != self._root:
            self._root, self._has_root = root, False
        return 0

    cdef int begin(self, const int* base, int size, vector[int]& wanted, int readings) except -1 nogil:
        """`wanted` rise, and come after the base. `readings` is about how many sets of sums will be read."""
        self._base, self._size = base, size
        self._cells = self.scorer.cells_of(base, size)
        self._cells *= self.scorer.cells_of(self._root.data(), self._root.size())
        self._is_tabled = self._prefers_tables(wanted, readings)
        if self._is_tabled:
            if not self._has_root:
                self._tables.set_root(self._root.data(), self._root.size())
                self._has_root = True
            self._tables.count(base, size, wanted.front(), wanted.back())
        return 0

    cdef bint _prefers_tables(self, vector[int]& wanted, int readings) noexcept nogil:
        """Tables read few records, but with many rows and even states the tally is quicker."""
        cdef Columns* columns = &self._layout.columns
        cdef int last = max(wanted.back(), 0 if self._root.empty() else self._root.back())
        if self._size < 2 or self._cells > self._layout.most_cells or last >= <int>columns.arity.size():
            return False
        if self._layout.count_bytes == 2:
            return True
        cdef double lanes = columns.first_lane[wanted.back() + 1] - columns.first_lane[wanted.front()]
        cdef double share = columns.rare_share[self._base[self._size - 1]]
        share *= columns.rare_share[self._base[self._size - 2]]
        cdef double by_tally = 4 + lanes / 20
        if self.scorer.records.words:
            by_tally = min(by_tally, self._cells * (lanes - wanted.size() + 3) / 100)
        return share * (4 + (1 + lanes / 16) * self._layout.count_bytes) < readings * by_tally

    cdef int of_base(self, int64_t* out) except -1 nogil:
        cdef int column
        if self._is_tabled:
            self._tables.gather(-1, self._counts)
            return self._sum_counts(self._cells, out)
        self._list_members(-1)
        self.scorer.splitter.divide(self._members.data(), self._members.size(), &self.scorer._given, False)
        for column in range(self.scorer.columns):
            out[column] = self.scorer.total_of(column, &self.scorer._given)
        return 0

    cdef int with_each(self, int dropped, vector[int]& wanted, int64_t* out) except -1 nogil:
        """The base, less its member at `dropped` unless that is -1, with each of some that were wanted."""
        cdef int columns = self.scorer.columns
        cdef double cells = self._cells
        cdef size_t i
        if not self._is_tabled:
            self._list_members(dropped)
            return self.scorer.extend(
                self._members.data(), self._members.size(), wanted.data(), wanted.size(), columns, out,
                self.flag,
            )
        if dropped >= 0:
            self._tables.sum_out(dropped)
            cells /= self.scorer.records.arity[self._base[dropped]]
        for i in range(wanted.size()):
            if self._layout.terms.empty():
                self._tables.gather(wanted[i], self._counts)
                self._sum_counts(cells * self.scorer.records.arity[wanted[i]], out + i * columns)
            else:
                out[i] = self._tables.total(wanted[i], self._layout.terms.data())
        return 0

    cdef int _list_members(self, int dropped) except -1 nogil:
        cdef int j
        self._members = self._root
        for j in range(self._size):
            if j != dropped:
                self._members.push_back(self._base[j])
        return 0

    cdef int _sum_counts(self, double cells, int64_t* out) except -1 nogil:
        cdef int column
        for column in range(self.scorer.columns):
            out[column] = self.scorer.total(column, cells, self._counts.data(), self._counts.size())
        return 0
