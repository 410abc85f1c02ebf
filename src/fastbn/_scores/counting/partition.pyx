"""Counting for sets with many cells: refine a partition of the records by one column at a time."""

cimport cython
from libc.stdint cimport int64_t, uint16_t, uint32_t

from fastbn._scores.counting.loops cimport add_digit
from fastbn._scores.counting.records cimport Records

cdef enum:
    MOST_DIRECT_CELLS = 16384
    DIGIT_BITS = 4  # a column is split by 16 states at a time, which bounds the histogram

cdef uint32_t ALONE = 0xffffffff


@cython.final
cdef class Splitter:
    """One thread's scratch space. With `members` false, a partition has its counts but cannot be refined."""

    def __init__(self, Records records):
        self.records = records

    cdef int divide(self, const int* variables, int size, Partition* out, bint members) except -1 nogil:
        return self.divide_seen(variables, size, 0, -1, out, members)

    cdef int divide_seen(
        self, const int* variables, int size, int child, int blank, Partition* out, bint members
    ) except -1 nogil:
        """The partition by `variables` of the records in which `child` is not `blank`.

        As many variables as fit are counted at once, by their joint index.
        """
        cdef Py_ssize_t i, kept = 0, records = self.records.size, cells = 1
        cdef Py_ssize_t most = min(MOST_DIRECT_CELLS, 4 * records)
        cdef int j, direct = 0
        self._index.assign(records, 0)
        cdef uint16_t* index = self._index.data()
        while direct < size and cells * self.records.arity[variables[direct]] <= most:
            j = variables[direct]
            add_digit(index, self.records.column[j], self.records.arity[j], records)
            cells *= self.records.arity[j]
            direct += 1
        cdef const uint16_t* codes = self.records.column[child]
        for i in range(records if blank >= 0 else 0):
            index[i] = cells if codes[i] == blank else index[i]  # one more cell, which is emptied
        if <Py_ssize_t>self._histogram.size() <= cells:
            self._histogram.resize(cells + 1)
        cdef int64_t* histogram = self._histogram.data()
        cdef const int64_t* weight = self.records.weight.data()
        for i in range(records):
            histogram[index[i]] += weight[i]
        out.ones, out.cells, histogram[cells] = 0, cells, 0
        self._collect(cells + 1, out)
        if direct == size and not members:
            return 0
        if <Py_ssize_t>out.members.size() < records:
            out.members.resize(records)
        cdef Member* member = out.members.data()
        cdef const uint32_t* labels = self._labels.data()
        for i in range(records):
            member[kept] = Member(i, labels[index[i]])
            kept += labels[index[i]] != ALONE
        out.size = kept
        for j in range(direct, size):
            self.refine(out, variables[j], out, members or j < size - 1)
        return 0

    cdef int drop(self, Partition* source, int variable, int state, Partition* out) except -1 nogil:
        """Less the members that have this state. Cells that had a count of 1 stay, whatever their state."""
        cdef Py_ssize_t i, kept = 0
        cdef Member member
        out[0] = source[0]
        out.counts.assign(source.counts.size(), 0)
        for i in range(source.size):
            member = source.members[i]
            if self.records.column[variable][member.record] != state:
                out.counts[member.cell] += self.records.weight[member.record]
                out.members[kept] = member
                kept += 1
        out.size = kept
        return 0

    cdef int refine(self, Partition* source, int variable, Partition* out, bint members) except -1 nogil:
        """`out` may be `source`."""
        cdef int shift = 0, top = self.records.arity[variable] - 1
        cdef double cells = source.cells * (top + 1)
        while top >> shift >> DIGIT_BITS:
            self._split(source, variable, shift, 1 << DIGIT_BITS, &self._between, True)
            source = &self._between
            shift += DIGIT_BITS
        self._split(source, variable, shift, (top >> shift) + 1, out, members)
        out.cells = cells
        return 0

    cdef int _split(
        self, Partition* source, int variable, int shift, int radix, Partition* out, bint members
    ) except -1 nogil:
        cdef Py_ssize_t i, kept = 0, size = source.size, span = source.filled * radix
        if <Py_ssize_t>self._histogram.size() < span:
            self._histogram.resize(span)
        if <Py_ssize_t>self._keys.size() < size:
            self._keys.resize(size)
        if members and <Py_ssize_t>out.members.size() < size:
            out.members.resize(size)
        cdef int64_t* histogram = self._histogram.data()
        cdef uint32_t* keys = self._keys.data()
        cdef const uint16_t* codes = self.records.column[variable]
        cdef const int64_t* weight = self.records.weight.data()
        cdef const Member* old = source.members.data()
        cdef uint32_t key, record
        for i in range(size):
            record = old[i].record
            key = old[i].cell * radix + (codes[record] >> shift & ((1 << DIGIT_BITS) - 1))
            keys[i] = key
            histogram[key] += weight[record]
        out.ones = source.ones
        self._collect(span, out)
        cdef Member* member = out.members.data()
        cdef const uint32_t* labels = self._labels.data()
        if members:
            for i in range(size):
                key = labels[keys[i]]
                member[kept] = Member(old[i].record, key)
                kept += key != ALONE
        out.size = kept
        return 0

    cdef int _collect(self, Py_ssize_t keys, Partition* out) except -1 nogil:
        """Empty the histogram into `out`, and number the cells that can still split."""
        cdef Py_ssize_t key, filled = 0, ones = 0, room = min(keys, self.records.size) + 1
        if <Py_ssize_t>self._labels.size() < keys:
            self._labels.resize(keys)
        if <Py_ssize_t>out.counts.size() < room:
            out.counts.resize(room)
        cdef int64_t* histogram = self._histogram.data()
        cdef int64_t* counts = out.counts.data()
        cdef uint32_t* labels = self._labels.data()
        cdef int64_t count
        for key in range(keys):
            count = histogram[key]
            histogram[key] = 0
            counts[filled] = count
            labels[key] = <uint32_t>filled | -<uint32_t>(count <= 1)
            filled += count > 1
            ones += count == 1
        out.filled = filled
        out.ones += ones
        return 0
