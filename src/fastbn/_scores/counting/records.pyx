"""A coded table, laid out for counting. Once prepared, it is read-only and threads share it.

Weights are integers, in multiples of `unit`. Fractional weights are held in fixed point, so that counts
are exact sums and the order of the rows cannot matter.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, flag_of, mix
from fastbn._scores.counting.loops cimport chosen_vectors
from fastbn._runtime.platform cimport lowest_bit, popcount, prefetch, stopped


def vectors():
    """The widest instructions that the kernels use."""
    return ("portable", "avx2", "avx512")[chosen_vectors]


@cython.final
cdef class Records:
    def __init__(self, codes, order, arities, weights, double unit):
        """Variable i is row `order[i]` of `codes`, which is not copied, and has `arities[i]` states."""
        cdef const uint16_t* cells = <const uint16_t*>address(codes, 2)
        cdef const int64_t* counts = <const int64_t*>address(weights, 8)
        cdef Py_ssize_t row
        self._codes = codes
        self.variables = len(order)
        self.size = codes.shape[1]
        self.arity = arities
        self.unit = unit
        self.rows = int(weights.sum()) * unit
        self.most_cells = max(self.rows, self.size)
        self.weight.assign(counts, counts + self.size)
        self.first_lane.assign(self.variables, -1)
        for row in order:
            self.column.push_back(cells + row * self.size)

    def reordered(self, order):
        """The same records, unprepared, whose variable i is `order[i]` here. The columns are shared."""
        cdef Records other = Records.__new__(Records)
        cdef int v
        other._codes, other.variables, other.size, other.weight = self, self.variables, self.size, self.weight
        other.unit, other.rows, other.most_cells = self.unit, self.rows, self.most_cells
        other.first_lane.assign(self.variables, -1)
        for v in order:
            other.arity.push_back(self.arity[v])
            other.column.push_back(self.column[v])
        return other

    def commonest(self, int v):
        """How many records have the variable's commonest state."""
        cdef vector[Py_ssize_t] seen
        cdef Py_ssize_t i
        seen.resize(self.arity[v])
        for i in range(self.size):
            seen[self.column[v][i]] += 1
        return max(seen)

    def prepare(self, flag, bint lanes=True, bint planes=True):
        """Merge equal rows and lay out the bits. Stopped early, it still counts correctly, only slower."""
        cdef const int32_t* stop = flag_of(flag)
        with nogil:
            self._merge(stop)
            if lanes:
                self._lay_lanes(stop)
            if planes:
                self._lay_planes(stop)

    cdef int _merge(self, const int32_t* flag) except -1 nogil:
        # Each row is packed into a few words, which are then hashed and compared whole.
        cdef vector[int] word_of, shift_of
        cdef int v, bits, used = 0, width = 1
        for v in range(self.variables):
            bits = 0
            while (1 << bits) < self.arity[v]:
                bits += 1
            if used + bits > 63:
                width += 1
                used = 0
            word_of.push_back(width - 1)
            shift_of.push_back(used)
            used += bits

        cdef size_t capacity = 16, slot
        while capacity < 2 * <size_t>self.size:
            capacity *= 2
        cdef vector[uint32_t] slots, first
        cdef vector[uint64_t] seen, block, packed, hashes
        cdef vector[int64_t] weight
        cdef Py_ssize_t start = 0, count, i, step = 1024
        cdef uint64_t* words
        cdef const uint16_t* codes
        slots.resize(capacity)
        packed.resize(width)
        while start < self.size:
            if stopped(flag):
                return 0
            count = min(step, self.size - start)
            block.assign(width * step, 0)
            hashes.assign(step, 0)
            for v in range(self.variables):
                words, codes, bits = &block[word_of[v] * step], self.column[v] + start, shift_of[v]
                for i in range(count):
                    words[i] |= <uint64_t>codes[i] << bits
            for i in range(count):
                for v in range(width):
                    hashes[i] = mix(hashes[i] + block[v * step + i])
                prefetch(&slots[hashes[i] & (capacity - 1)])
            for i in range(count):
                for v in range(width):
                    packed[v] = block[v * step + i]
                slot = hashes[i] & (capacity - 1)
                while slots[slot] and memcmp(&seen[<size_t>(slots[slot] - 1) * width], &packed[0], 8 * width):
                    slot = (slot + 1) & (capacity - 1)
                if not slots[slot]:
                    seen.insert(seen.end(), packed.begin(), packed.end())
                    first.push_back(start + i)
                    weight.push_back(0)
                    slots[slot] = first.size()
                weight[slots[slot] - 1] += self.weight[start + i]
            start += step

        count = 0
        for i in range(<Py_ssize_t>first.size()):
            first[count], weight[count] = first[i], weight[i]
            count += weight[i] > 0
        if count == self.size:
            return 0
        cdef vector[uint16_t] merged
        merged.reserve(self.variables * count)
        for v in range(self.variables):
            if stopped(flag):
                return 0
            merged.resize((v + 1) * count)
            for i in range(count):
                merged[v * count + i] = self.column[v][first[i]]
        weight.resize(count)
        self._merged.swap(merged)
        self.weight.swap(weight)
        self.size = count
        for v in range(self.variables):
            self.column[v] = &self._merged[v * count]
        return 0

    cdef int _lay_lanes(self, const int32_t* flag) except -1 nogil:
        cdef vector[int] first_lane
        cdef int v, state, lane = 0, needed
        for v in range(self.variables):
            needed = self.arity[v] - 1
            if needed == 0 or needed > MOST_LANES_OF_VARIABLE:
                first_lane.push_back(-1)
                continue
            if lane % GROUP_LANES + needed > GROUP_LANES:
                lane += GROUP_LANES - lane % GROUP_LANES
            first_lane.push_back(lane)
            lane += needed

        cdef int group, groups = (lane + GROUP_LANES - 1) // GROUP_LANES
        cdef uint8_t[MOST_LANES_OF_VARIABLE + 1] byte_of, bit_of
        cdef uint8_t* bits
        cdef const uint16_t* codes
        cdef Py_ssize_t start, i
        byte_of[0] = bit_of[0] = 0
        self.lanes.reserve(32 * self.size * groups)
        for group in range(groups):
            self.lanes.resize(32 * self.size * (group + 1))
            bits = &self.lanes[32 * self.size * group]
            for start in range(0, self.size, 512):
                if stopped(flag):
                    return 0
                for v in range(self.variables):
                    if first_lane[v] < 0 or first_lane[v] // GROUP_LANES != group:
                        continue
                    for state in range(1, self.arity[v]):
                        lane = first_lane[v] % GROUP_LANES + state - 1
                        byte_of[state], bit_of[state] = lane % 32, 1 << (lane // 32)
                    codes = self.column[v]
                    for i in range(start, min(start + 512, self.size)):
                        bits[32 * i + byte_of[codes[i]]] |= bit_of[codes[i]]
        for i in range(self.size):
            self.capped_weight.push_back(min(self.weight[i], 256))
        self.first_lane.swap(first_lane)
        self.groups = groups
        return 0

    cdef int _lay_planes(self, const int32_t* flag) except -1 nogil:
        # A record has one position for each bit of its weight, and each word holds one power of two.
        cdef Py_ssize_t i, w, positions = 0, planes = 0
        cdef uint64_t powers = 0, word
        for i in range(self.size):
            positions += popcount(self.weight[i])
            powers |= self.weight[i]
        if positions > 3 * self.size:
            return 0
        cdef vector[uint32_t] record_at
        cdef vector[uint64_t] filled
        cdef int v, power, state, bit
        while powers:
            power = lowest_bit(powers)
            powers &= powers - 1
            for i in range(self.size):
                if self.weight[i] >> power & 1:
                    if record_at.size() % 64 == 0:
                        self.shifts.push_back(power)
                        filled.push_back(0)
                    filled[filled.size() - 1] |= 1ULL << (record_at.size() % 64)
                    record_at.push_back(i)
            record_at.resize(64 * filled.size())
            if power == 0:
                self.light_words = filled.size()
        cdef Py_ssize_t words = (filled.size() + 3) // 4 * 4
        self.shifts.resize(words)

        for v in range(self.variables):
            self.first_plane.push_back(planes * words if self.arity[v] <= MOST_LANES_OF_VARIABLE + 1 else -1)
            planes += self.arity[v] if self.first_plane[v] >= 0 else 0
        self.planes.reserve(planes * words)
        cdef uint64_t[6] digits
        cdef uint64_t[8] gathered
        cdef uint8_t* states = <uint8_t*>gathered
        for v in range(self.variables):
            if stopped(flag):
                return 0
            if self.first_plane[v] < 0:
                continue
            self.planes.resize(self.first_plane[v] + self.arity[v] * words)
            power = 0
            while (1 << power) < self.arity[v]:
                power += 1
            for w in range(<Py_ssize_t>filled.size()):
                for i in range(64):
                    states[i] = <uint8_t>self.column[v][record_at[64 * w + i]]
                # The multiplication gathers one bit of each of 8 bytes into the top byte.
                for bit in range(power):
                    digits[bit] = 0
                    for i in range(8):
                        word = (gathered[i] >> bit & 0x0101010101010101ULL) * 0x0102040810204080ULL
                        digits[bit] |= word >> 56 << (8 * i)
                for state in range(self.arity[v]):
                    word = filled[w]
                    for bit in range(power):
                        word &= digits[bit] if state >> bit & 1 else ~digits[bit]
                    self.planes[self.first_plane[v] + state * words + w] = word
        self.words = words
        return 0
