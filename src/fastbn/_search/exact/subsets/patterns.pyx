"""Static pattern databases (Yuan and Malone, UAI 2012), at a cost that hardly depends on the parent sets.

A subset of the group is split into high and low bits, and those with the same high bits make a block. For
one block and one child, the sets that avoid the high bits are scattered into a small table, and a zeta
transform there gives the best set that avoids any low bits. A block needs only those with fewer high bits.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.algorithm cimport fill
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, flag_of
from fastbn._runtime.platform cimport popcount, stopped
from fastbn._search.tuning cimport PATTERN_RIVALS


cdef extern from "fastbn/_search/exact/subsets/blocks.h" nogil:
    ctypedef struct Table "fbn_table":
        double* entries
        size_t size

    ctypedef struct Entry "fbn_entry":
        double score
        uint32_t mask

    void scatter "fbn_scatter"(
        Table table, const Entry* start, const Entry* end, double floor
    ) noexcept
    void spread "fbn_spread"(Table table) noexcept
    void combine "fbn_combine"(
        double* best, const double* rest, Table table, size_t offset, size_t size
    ) noexcept
    void recur "fbn_recur"(double* best, const Table* tables, size_t size) noexcept


cdef struct Bucket:  # one child's sets with the same high bits, by falling score
    uint32_t high, lows  # `lows` has the low bits of any of them
    int64_t start, end
    double top, plain  # the best score, and the best with no low bits


@cython.final
cdef class Pattern:
    """For each subset of a group: its best score when it comes after every other variable.

    Call `fill` for each of `levels` in turn. The shares of one level can run side by side.
    """

    cdef readonly object best  # by the subset's bits, which follow `members`
    cdef readonly tuple members
    cdef readonly int levels
    cdef int size, low
    cdef vector[Entry] entries
    cdef vector[vector[Bucket]] buckets

    def __init__(self, sets, group, int low_bits):
        self.members = tuple(group)
        self.size = len(self.members)
        self.low = max(min(low_bits, self.size), 2)
        self.levels = max(self.size - self.low, 0) + 1
        self.best = np.empty(1 << max(self.size, 2))
        cdef const uint64_t* masks = <const uint64_t*>address(sets.masks, 8)
        cdef const double* scores = <const double*>address(sets.scores, 8)
        cdef const int64_t* first = <const int64_t*>address(sets.first, 8)
        cdef vector[int] members = self.members
        cdef vector[uint32_t] bits  # by byte of a mask and its value: those variables as bits of the group
        cdef int i, v, value
        with nogil:
            bits.resize(8 * 256)
            for i in range(self.size):
                for value in range(256):
                    bits[members[i] // 8 * 256 + value] |= (value >> members[i] % 8 & 1) << i
            self.buckets.resize(max(self.size, 2))
            for i in range(self.size):
                v = members[i]
                self._load(i, masks + first[v], scores + first[v], first[v + 1] - first[v], bits.data())

    @property
    def whole(self):
        return float(self.best[(1 << self.size) - 1])

    cdef int _load(
        self, int child, const uint64_t* masks, const double* scores, int64_t count, const uint32_t* bits
    ) except -1 nogil:
        """Keep the child's sets, cut down to the group, but for those that a better one plainly dominates."""
        cdef vector[Entry] kept
        cdef vector[uint32_t] rivals
        cdef vector[int] bucket_of
        cdef vector[Bucket]* buckets = &self.buckets[child]
        cdef Bucket* bucket
        cdef Entry entry
        cdef int64_t i, end = self.entries.size()
        cdef uint32_t mask, rival, low, below = (1U << child) - 1
        cdef int byte, is_dominated
        bucket_of.assign(1ULL << (self.levels - 1), -1)
        for i in range(count):
            mask, is_dominated = 0, False
            for byte in range(8):
                mask |= bits[256 * byte + (masks[i] >> 8 * byte & 255)]
            for rival in rivals:
                is_dominated |= rival & ~mask == 0
            if is_dominated:
                continue
            if rivals.size() < PATTERN_RIVALS:
                rivals.push_back(mask)
            kept.push_back(Entry(scores[i], mask))
            if bucket_of[mask >> self.low] < 0:
                bucket_of[mask >> self.low] = buckets.size()
                buckets.push_back(Bucket(mask >> self.low, 0, 0, 0, scores[i], -INFINITY))
            buckets[0][bucket_of[mask >> self.low]].end += 1
            if mask == 0:
                break
        for i in range(<int64_t>buckets.size()):
            bucket = &buckets[0][i]
            bucket.start, bucket.end, end = end, end, end + bucket.end
        self.entries.resize(end)
        for entry in kept:
            bucket, low = &buckets[0][bucket_of[entry.mask >> self.low]], entry.mask & ((1U << self.low) - 1)
            if 2 <= child < self.low:
                low = (low & below) | (low >> 1 & ~below)
            self.entries[bucket.end] = Entry(entry.score, low)
            bucket.end += 1
            bucket.lows |= low
            if low == 0:
                bucket.plain = max(bucket.plain, entry.score)
        return 0

    def fill(self, int level, int share, int shares, flag):
        """One of `shares` parts of the blocks that have `level` high bits. Unfinished if stopped."""
        cdef const int32_t* stop = flag_of(flag)
        cdef double* best = <double*>address(self.best, 8)
        cdef size_t size = 1ULL << self.low
        scratch = np.empty((self.low + 3) * size // 2 + 8)
        cdef double* room = <double*>address(scratch, 8)
        cdef uint32_t high, seen = 0
        room += (-<size_t>room & 63) // 8
        with nogil:
            for high in range(1U << (self.levels - 1)):
                if popcount(high) == level:
                    if seen % shares == <uint32_t>share and not stopped(stop):
                        self._fill_block(best + high * size, high, room)
                    seen += 1

    cdef void _fill_block(self, double* block, uint32_t high, double* room) noexcept nogil:
        cdef size_t size = 1ULL << self.low
        cdef Table[32] tables
        cdef int bit
        fill(block, block + size, -INFINITY)
        if high == 0:
            block[0] = 0
        for bit in range(self.levels - 1):
            if high >> bit & 1:
                tables[0] = self._table(self.low + bit, high, room)
                combine(block, block - (size << bit), tables[0], 0, size)
        for bit in range(self.low):
            tables[bit] = self._table(bit, high, room)
            room += tables[bit].size
        recur(block, tables, size)

    cdef Table _table(self, int child, uint32_t high, double* room) noexcept nogil:
        """By low bits: the child's best score without those variables, or those of `high`."""
        cdef const Bucket* buckets = self.buckets[child].data()
        cdef const Entry* entries = self.entries.data()
        cdef Table table = Table(room, 4)
        cdef double floor = -INFINITY
        cdef uint32_t lows = 0
        cdef int64_t b, count = 0
        while count < <int64_t>self.buckets[child].size() and buckets[count].top > floor:
            if not buckets[count].high & high:
                floor = max(floor, buckets[count].plain)
                lows |= buckets[count].lows
            count += 1
        while table.size <= lows:
            table.size *= 2
        fill(room, room + table.size, floor)
        for b in range(count):
            if not buckets[b].high & high:
                scatter(table, entries + buckets[b].start, entries + buckets[b].end, floor)
        spread(table)
        return table
