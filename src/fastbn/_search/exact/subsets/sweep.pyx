"""Exact search over subsets of at most 64 variables.

The best network on a set U that comes first in the order is, for some v in U, the best on U - v plus v's
best parents there (Silander and Myllymaki, UAI 2006). Subsets are visited by size, and dropped when even a
relaxed completion falls short (Malone, Yuan, Hansen and Bridges, UAI 2011). The relaxation is a static
pattern database (Yuan and Malone, UAI 2012): cycles are ruled out only within each group of variables.

The prices of a linear programme give a second bound, which is often far tighter. Each move pays its part at
once, since an order says which members of a cluster come first.
"""

from functools import partial
from operator import itemgetter

cimport cython
from libc.math cimport INFINITY, ldexp
from libc.stdint cimport SIZE_MAX, int32_t, int64_t, uint32_t, uint64_t
from libcpp.algorithm cimport nth_element
from libcpp.vector cimport vector

from fastbn._graph.ties cimport Size, is_simpler
from fastbn._runtime.buffers cimport address, flag_of, mix
from fastbn._runtime.platform cimport lowest_bit, popcount, prefetch, stopped
from fastbn._search.tuning cimport SWEEP_SHARE


@cython.final
cdef class BestParents:
    """Finds a child's best set that avoids some variables, 64 sets at a time."""

    cdef int n, nibbles
    cdef double tolerance
    cdef object _sets
    cdef const double* scores
    cdef const double* parameters
    cdef const int* edges
    cdef const int64_t* first
    cdef const uint64_t* masks
    cdef vector[size_t] first_word
    cdef vector[uint64_t] clear  # by word of sets, nibble of variables and value: the sets that avoid them

    def __init__(self, sets):
        self.n, self.nibbles, self.tolerance = sets.variables, (sets.variables + 3) // 4, sets.tolerance
        self._sets = sets
        self.scores = <const double*>address(sets.scores, 8)
        self.parameters = <const double*>address(sets.parameters, 8)
        self.edges = <const int*>address(sets.edges, 4)
        self.first = <const int64_t*>address(sets.first, 8)
        self.masks = <const uint64_t*>address(sets.masks, 8)
        cdef const int64_t* starts = <const int64_t*>address(sets.starts, 8)
        cdef const int* members = <const int*>address(sets.members, 4)
        cdef int64_t i, j, word
        cdef int v, nibble, value
        cdef uint64_t[64] holders
        cdef uint64_t present
        with nogil:
            for v in range(self.n):
                self.first_word.push_back(self.clear.size())
                for word in range(self.first[v], self.first[v + 1], 64):
                    present = 0
                    for j in range(64):
                        holders[j] = 0
                    for i in range(word, min(word + 64, self.first[v + 1])):
                        present |= 1ULL << (i - word)
                        for j in range(starts[i], starts[i + 1]):
                            holders[members[j]] |= 1ULL << (i - word)
                    for nibble in range(self.nibbles):
                        self.clear.push_back(present)
                        for value in range(1, 16):
                            self.clear.push_back(
                                self.clear[self.clear.size() - (value & -value)]
                                & ~holders[4 * nibble + lowest_bit(value)]
                            )

    cdef inline int64_t avoiding(self, int child, uint64_t barred, double floor) noexcept nogil:
        """-1 if there is none, or none near `floor` or above."""
        cdef const uint64_t* clear = self.clear.data() + self.first_word[child]
        cdef int64_t word = self.first[child], end = self.first[child + 1]
        cdef uint64_t left
        cdef int nibble
        while word < end and self.scores[word] >= floor:
            left = clear[barred & 15]
            for nibble in range(1, self.nibbles):
                left &= clear[16 * nibble + (barred >> 4 * nibble & 15)]
            if left:
                return word + lowest_bit(left)
            clear += 16 * self.nibbles
            word += 64
        return -1


cdef struct Table:
    const double* best
    const uint32_t* spread  # by byte of a mask and its value: those variables as bits of the group
    int partition


cdef struct State:
    uint64_t placed
    double score, bound  # of the placed variables; and with the bound on the others
    double priced  # the bound from the prices alone
    Size size
    int previous, chosen


cdef struct Cluster:
    uint64_t members
    int k
    double price


cdef struct Step:
    int previous, chosen


@cython.final
cdef class Sweep:
    """One pass over the subsets. The bound is the least, over `partitions`, of the sum of its patterns."""

    cdef BestParents parents
    cdef object _partitions
    cdef vector[Table] tables
    cdef vector[uint32_t] spreads
    cdef int partitions, bytes
    cdef vector[State] layer, following
    cdef vector[vector[State]] moves  # from each share of a batch of the layer
    cdef vector[int] slots
    cdef vector[vector[Step]] history
    cdef object _extra
    cdef const double* extra
    cdef vector[vector[Cluster]] clusters  # by member, the dearest first
    cdef double floor, start
    cdef readonly double dropped  # the best bound among the subsets that there was no room for
    cdef readonly double expanded  # subsets, in all runs

    def __init__(self, BestParents parents, partitions, prices=None):
        """With `prices`, the sets of `parents` are those that it keeps."""
        cdef uint32_t* spread
        cdef int bit, v, value
        self.parents, self._partitions, self.partitions = parents, partitions, len(partitions)
        self.bytes = (parents.n + 7) // 8
        self.spreads.resize(256 * self.bytes * sum(map(len, partitions)))
        for number, patterns in enumerate(partitions):
            for pattern in patterns:
                spread = &self.spreads[256 * self.bytes * self.tables.size()]
                for bit, v in enumerate(pattern.members):
                    for value in range(256):
                        spread[v // 8 * 256 + value] |= (value >> v % 8 & 1) << bit
                self.tables.push_back(Table(<const double*>address(pattern.best, 8), spread, number))
        self.start = INFINITY
        if prices is not None:
            self.start, self._extra = prices.bound, prices.extra
            self.extra = <const double*>address(prices.extra, 8)
            self.clusters.resize(parents.n)
            for members, k, price in sorted(prices.clusters, key=itemgetter(2), reverse=True):
                mask = 0
                for v in members:
                    mask |= 1ULL << v
                for v in members:
                    self.clusters[v].push_back(Cluster(mask, k, price))

    def run(self, double floor, size_t width, workers, bint gives_up=False):
        """The best network's sets, if it reaches `floor`, keeping at most `width` subsets of each size.

        It is the best of all if nothing was `dropped` with as high a bound. Threads only list the moves,
        which are then taken in order, so their number changes nothing. With `gives_up`, it ends as soon
        as it is short of room.
        """
        cdef const int32_t* stop = flag_of(workers.flag)
        cdef int size
        cdef size_t i, first, end, shares, threads = workers.threads
        self.moves.resize(1 if threads == 1 else 4 * min(threads, <size_t>16))
        self.dropped = -INFINITY
        with nogil:
            self.history.clear()
            self.history.resize(self.parents.n)
            self.layer.assign(1, State(0, 0, INFINITY, self.start, Size(0, 0, 0), -1, -1))
            for size in range(self.parents.n):
                self.floor = floor
                self.following.clear()
                self._index(self.layer.size())
                end = 0
                self.expanded += self.layer.size()
                while end < self.layer.size():
                    first, end = end, min(end + SWEEP_SHARE * self.moves.size(), self.layer.size())
                    shares = (end - first + SWEEP_SHARE - 1) // SWEEP_SHARE
                    if stopped(stop) or (gives_up and self.following.size() > width):
                        self.dropped = INFINITY
                        self.following.clear()
                        break
                    if shares == 1:
                        self._list_moves(first, 0)
                    else:
                        with gil:
                            workers.map(partial(self._list_share, first), range(shares))
                    for i in range(shares):
                        self._take(self.moves[i], SIZE_MAX // 2 if gives_up else width)
                if self.following.size() > width and gives_up:
                    self.dropped = INFINITY
                    self.following.clear()
                elif self.following.size() > width:
                    self._narrow(width)
                self.layer.swap(self.following)
                self.history[size].reserve(self.layer.size())
                for i in range(self.layer.size()):
                    self.history[size].push_back(Step(self.layer[i].previous, self.layer[i].chosen))
        if self.layer.empty():
            return None
        chosen, i = [], 0
        for size in reversed(range(self.parents.n)):
            chosen.append(self.history[size][i].chosen)
            i = self.history[size][i].previous
        return sorted(chosen)

    def _list_share(self, size_t first, int share):
        with nogil:
            self._list_moves(first, share)

    cdef int _list_moves(self, size_t first, int share) except -1 nogil:
        cdef vector[State] moves  # its own, since neighbours in `self.moves` share a cache line
        cdef size_t i, start = first + share * SWEEP_SHARE
        moves.swap(self.moves[share])
        moves.clear()
        for i in range(start, min(start + SWEEP_SHARE, self.layer.size())):
            self._expand(i, moves)
        moves.swap(self.moves[share])
        return 0

    cdef int _take(self, vector[State]& moves, size_t width) except -1 nogil:
        cdef size_t i
        for i in range(moves.size()):
            if i + 8 < moves.size():
                prefetch(&self.slots[mix(moves[i + 8].placed) & (self.slots.size() - 1)])
            if moves[i].bound >= self.floor:
                self._offer(&moves[i])
                if self.following.size() >= 2 * width:
                    self._narrow(width)
        return 0

    cdef int _expand(self, int index, vector[State]& listed) except -1 nogil:
        cdef State state = self.layer[index], new
        cdef uint64_t left = ~state.placed & (~0ULL >> (64 - self.parents.n)), moves = left, rest = left
        cdef uint32_t[64] subset
        cdef double[16] sums
        cdef int v, t, byte, tables = self.tables.size()
        cdef int64_t found
        # Rounding must not hide a move that `_take` would accept, or the threads could change the result.
        cdef double ahead, margin = 100 * self.parents.tolerance
        # A variable that can have its very best parents now loses nothing by going next.
        while rest:
            if not self.parents.masks[self.parents.first[lowest_bit(rest)]] & left:
                moves = rest & -rest
                break
            rest &= rest - 1
        for t in range(tables):
            subset[t] = 0
            for byte in range(self.bytes):
                subset[t] |= self.tables[t].spread[256 * byte + (left >> 8 * byte & 255)]
        rest = moves
        while rest:
            v = lowest_bit(rest)
            rest &= rest - 1
            for t in range(tables):
                prefetch(entry_without(&self.tables[t], subset[t], v))
        while moves:
            v = lowest_bit(moves)
            moves &= moves - 1
            for t in range(self.partitions):
                sums[t] = 0
            for t in range(tables):
                sums[self.tables[t].partition] += entry_without(&self.tables[t], subset[t], v)[0]
            ahead = sums[0]
            for t in range(1, self.partitions):
                ahead = min(ahead, sums[t])
            found = self.parents.avoiding(v, left, self.floor - state.score - ahead - margin)
            if found < 0:
                continue
            new.score = state.score + self.parents.scores[found]
            new.bound = new.score + ahead
            if new.bound < self.floor or new.bound == -INFINITY:
                continue
            new.priced = self._priced(&state, v, found) if self.extra else INFINITY
            new.bound = min(new.bound, new.priced)
            if new.bound < self.floor or new.bound == -INFINITY:
                continue
            new.placed = state.placed | 1ULL << v
            new.size.parameters = state.size.parameters + self.parents.parameters[found]
            new.size.edges = state.size.edges + self.parents.edges[found]
            new.size.names = ldexp(<double>self.parents.masks[found], -min(self.parents.n * v, 1000))
            new.size.names += state.size.names
            new.previous, new.chosen = index, found
            listed.push_back(new)
        return 0

    cdef inline double _priced(self, State* state, int v, int64_t found) noexcept nogil:
        """The priced bound after a move, or some number under the floor."""
        cdef double bound = state.priced - self.extra[found]
        cdef uint64_t parents = self.parents.masks[found]
        cdef Cluster* own = self.clusters[v].data()
        cdef Cluster* end = own + self.clusters[v].size()
        while own < end and bound >= self.floor:
            bound -= own.price * (
                (popcount(own.members & parents) < own.k) & (popcount(own.members & state.placed) >= own.k)
            )
            own += 1
        return bound

    cdef inline size_t _slot_of(self, uint64_t placed) noexcept nogil:
        cdef size_t slot = mix(placed) & (self.slots.size() - 1)
        while self.slots[slot] >= 0 and self.following[self.slots[slot]].placed != placed:
            slot = (slot + 1) & (self.slots.size() - 1)
        return slot

    cdef int _offer(self, State* new) except -1 nogil:
        cdef size_t slot = self._slot_of(new.placed)
        if self.slots[slot] >= 0:
            if is_preferred(new, &self.following[self.slots[slot]], self.parents.tolerance):
                self.following[self.slots[slot]] = new[0]
            return 0
        self.slots[slot] = self.following.size()
        self.following.push_back(new[0])
        if 2 * self.following.size() > self.slots.size():
            self._index(self.following.size())
        return 0

    cdef int _index(self, size_t expected) except -1 nogil:
        cdef size_t i, capacity = 64
        while capacity < 3 * expected:
            capacity *= 2
        self.slots.assign(capacity, -1)
        for i in range(self.following.size()):
            self.slots[self._slot_of(self.following[i].placed)] = i
        return 0

    cdef int _narrow(self, size_t width) except -1 nogil:
        """Keep the `width` with the highest bounds, and from now on refuse lower ones."""
        cdef vector[double] bounds
        cdef size_t i, kept = 0, level = width
        for i in range(self.following.size()):
            bounds.push_back(-self.following[i].bound)
        nth_element(bounds.begin(), bounds.begin() + width, bounds.end())
        self.floor = -bounds[width]
        self.dropped = max(self.dropped, self.floor)
        for i in range(width):
            level -= -bounds[i] > self.floor
        for i in range(self.following.size()):
            if self.following[i].bound > self.floor or (self.following[i].bound == self.floor and level):
                level -= self.following[i].bound == self.floor
                self.following[kept] = self.following[i]
                kept += 1
        self.following.resize(kept)
        return self._index(kept)


cdef inline const double* entry_without(Table* table, uint32_t subset, unsigned v) noexcept nogil:
    return table.best + (subset ^ table.spread[v // 8 * 256 + (1 << v % 8)])


cdef inline bint is_preferred(State* new, State* old, double tolerance) noexcept nogil:
    if new.score > old.score + tolerance or new.score < old.score - tolerance:
        return new.score > old.score
    return is_simpler(new.size, old.size)
