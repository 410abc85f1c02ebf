"""Counting for sets with few cells: one base set against many other variables at once.

The table has a row (a slot) for each non-empty cell of the base, and a column (a lane) for each state but
the first of each other variable; the first comes by subtraction. It is filled in the cheaper of two ways:

- lanes: one pass over the records, adding 32 byte counters to the record's cell with each instruction.
  The cost does not grow with the cells.
- planes: AND and popcount for each cell and lane. It wins while there are only a few of either.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from fastbn._scores.counting.loops cimport LanePass, add_digit, add_lanes, overlap, widen
from fastbn._scores.counting.records cimport GROUP_LANES, Records


@cython.final
cdef class Tally:
    """One thread's scratch space."""

    def __init__(self, Records records):
        self.records = records

    cdef int begin(self, const int* base, int size) except -1 nogil:
        """`base` is not empty, and has at most MOST_TALLY_CELLS cells."""
        cdef int j
        self._base.assign(base, base + size)
        self._is_indexed = False
        self._cells = 1
        for j in range(size):
            self._cells *= self.records.arity[base[j]]
        return 0

    cdef int fill(self, const int* wanted, int count) except -1 nogil:
        """`wanted` is in rising order, and its lanes lie in one group."""
        cdef int j, lanes = 0, last = wanted[count - 1]
        self._first_lane = self.records.first_lane[wanted[0]] // 32 * 32
        self._width = (self.records.first_lane[last] + self.records.arity[last] + 30) // 32 * 32
        self._width -= self._first_lane
        self._slots = 0
        self._slot_of.assign(self._cells, -1)
        cdef size_t most_slots = min(self._cells, self.records.size)
        if self._wide.size() < most_slots * self._width:
            self._wide.resize(most_slots * self._width)
        if self._totals.size() < most_slots:
            self._totals.resize(most_slots)

        cdef bint has_planes = self.records.words > 0
        for j in range(<int>self._base.size()):
            has_planes = has_planes and self.records.first_plane[self._base[j]] >= 0
        for j in range(count):
            lanes += self.records.arity[wanted[j]] - 1
        cdef double by_planes = self._cells * (lanes + 3.0) * (0.6 * self.records.words + 15)
        cdef double by_lanes = self.records.size * (4 + self._width / 20.0)
        if has_planes and by_planes < by_lanes:
            self.cycles += <int64_t>by_planes
            self._masks.resize(self._base.size() * self.records.words)
            self._fill_by_planes(0, 0, NULL, wanted, count)
        else:
            self.cycles += <int64_t>by_lanes
            self._fill_by_lanes()
        return 0

    cdef const int64_t* gather(self, int variable, Py_ssize_t* length) except NULL nogil:
        """The counts of the base and `variable` together, in no order. Some may be 0."""
        cdef Py_ssize_t slot, slots = self._slots, width = self._width
        cdef int state, arity = self.records.arity[variable]
        length[0] = slots * arity
        self.cycles += 4 * length[0] + 30
        if <Py_ssize_t>self._gathered.size() < length[0]:
            self._gathered.resize(length[0])
        cdef int64_t* rest = self._gathered.data()
        cdef int64_t* counts
        cdef const int64_t* lane = &self._wide[self.records.first_lane[variable] - self._first_lane]
        memcpy(rest, self._totals.data(), 8 * slots)
        for state in range(1, arity):
            counts = rest + state * slots
            for slot in range(slots):
                counts[slot] = lane[slot * width]
                rest[slot] -= lane[slot * width]
            lane += 1
        return rest

    cdef void drop_last(self, int state) noexcept nogil:
        """Empty the cells of the filled table in which the base's last variable has this state."""
        cdef Py_ssize_t slot, cell = state
        while cell < self._cells:
            slot = self._slot_of[cell]
            if slot >= 0:
                self._totals[slot] = 0
                memset(&self._wide[slot * self._width], 0, 8 * self._width)
            cell += self.records.arity[self._base.back()]

    cdef int sum_out_last(self) except -1 nogil:
        """Drop the base's last variable from the filled table."""
        cdef Py_ssize_t cell, slots = 0, configuration = -1
        cdef int lane, slot, width = self._width, arity = self.records.arity[self._base.back()]
        cdef int64_t* sums = NULL
        cdef const int64_t* counts
        self._spare_wide.resize(self._wide.size())
        self._spare_totals.resize(self._totals.size())
        for cell in range(self._cells):
            slot = self._slot_of[cell]
            if slot < 0:
                continue
            counts = &self._wide[slot * width]
            if cell // arity != configuration:
                configuration = cell // arity
                sums = &self._spare_wide[slots * width]
                memcpy(sums, counts, 8 * width)
                self._spare_totals[slots] = self._totals[slot]
                slots += 1
            else:
                for lane in range(width):
                    sums[lane] += counts[lane]
                self._spare_totals[slots - 1] += self._totals[slot]
        self._wide.swap(self._spare_wide)
        self._totals.swap(self._spare_totals)
        self._slots = slots
        return 0

    cdef int _fill_by_lanes(self) except -1 nogil:
        cdef Py_ssize_t cell, record = 0, records = self.records.size
        cdef int j, v, lane
        if not self._is_indexed:
            v = self._base[0]
            self._index.assign(self.records.column[v], self.records.column[v] + records)
            for j in range(1, <int>self._base.size()):
                v = self._base[j]
                add_digit(self._index.data(), self.records.column[v], self.records.arity[v], records)
            self._is_indexed = True
        if <Py_ssize_t>self._narrow.size() < self._cells * self._width + 64:
            self._narrow.resize(self._cells * self._width + 64)
        self._loads.resize(self._cells)

        cdef LanePass lanes
        lanes.bits = &self.records.lanes[32 * records * (self._first_lane // GROUP_LANES)]
        lanes.cells, lanes.weights = self._index.data(), self.records.capped_weight.data()
        lanes.records = records
        lanes.first, lanes.vectors = self._first_lane % GROUP_LANES // 32, self._width // 32
        lanes.counts, lanes.loads = aligned(self._narrow.data()), self._loads.data()
        cdef int64_t weight
        cdef const uint8_t* bits
        cdef int64_t* counts
        while True:
            record = add_lanes(lanes, record)
            if record == records:
                break
            cell, weight = self._index[record], self.records.weight[record]
            self._spill(cell)
            if weight > 255:
                counts = &self._wide[self._slot_of[cell] * self._width]
                bits = lanes.bits + 32 * record
                for j in range(lanes.vectors):
                    for lane in range(32):
                        counts[32 * j + lane] += weight * (bits[lane] >> (lanes.first + j) & 1)
                self._totals[self._slot_of[cell]] += weight
                record += 1
        for cell in range(self._cells):
            if lanes.loads[cell]:
                self._spill(cell)
        return 0

    cdef void _spill(self, Py_ssize_t cell) noexcept nogil:
        """Move a cell's byte counters to its slot, and leave them at 0."""
        cdef bint fresh = self._slot_of[cell] < 0
        if fresh:
            self._slot_of[cell] = self._slots
            self._totals[self._slots] = 0
            self._slots += 1
        cdef Py_ssize_t slot = self._slot_of[cell]
        cdef uint8_t* narrow = aligned(self._narrow.data()) + cell * self._width
        widen(&self._wide[slot * self._width], narrow, self._width, fresh)
        self._totals[slot] += self._loads[cell]
        self._loads[cell] = 0

    cdef void _fill_by_planes(
        self, int depth, Py_ssize_t cell, const uint64_t* mask, const int* wanted, int count
    ) noexcept nogil:
        cdef Py_ssize_t w, words = self.records.words, light = self.records.light_words
        cdef const uint64_t* shifts = self.records.shifts.data()
        cdef const uint64_t* plane
        cdef uint64_t* narrowed
        cdef int j, v, state
        if depth < <int>self._base.size():
            v = self._base[depth]
            narrowed = &self._masks[depth * words]
            for state in range(self.records.arity[v]):
                plane = &self.records.planes[self.records.first_plane[v] + state * words]
                if mask != NULL:
                    for w in range(words):
                        narrowed[w] = mask[w] & plane[w]
                    plane = narrowed
                self._fill_by_planes(depth + 1, cell * self.records.arity[v] + state, plane, wanted, count)
            return
        cdef int64_t total = overlap(mask, mask, shifts, light, words)
        if total == 0:
            return
        cdef int64_t* counts = &self._wide[self._slots * self._width]
        self._slot_of[cell] = self._slots
        self._totals[self._slots] = total
        self._slots += 1
        for j in range(count):
            v = wanted[j]
            for state in range(1, self.records.arity[v]):
                plane = &self.records.planes[self.records.first_plane[v] + state * words]
                counts[self.records.first_lane[v] - self._first_lane + state - 1] = overlap(
                    mask, plane, shifts, light, words
                )


cdef inline uint8_t* aligned(uint8_t* data) noexcept nogil:
    """The next cache line: a store that straddles two costs several times more."""
    return data + (-<size_t>data & 63)
