"""Parent sets, a size at a time, pruned by bounds that hold for all supersets.

A score is fit - cost. The fit is the family's cell terms less its parents' cell terms. Both rise as parents
are added, and the fit never passes its `ceiling`, the fit given every other variable. So a set is dead,
with all its supersets, once ceiling - cost cannot beat one of its subsets. For BIC this is the rule of
de Campos, Scanagatta, Corani and Zaffalon (arXiv 1707.06194), whose entropy rule for the added parent is
used too. BDeu's bound is -log(arity) for each non-empty cell (de Campos and Ji, JMLR 2011).

A set of variables is counted once, and then scored with each member as the child. A base of k variables and
a later variable x make a set, and row j holds its family whose child is at position j; x is at position k.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport INT64_MIN, int64_t, uint8_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address
from fastbn._runtime.platform cimport popcount, stopped
from fastbn._runtime.set_index cimport remove_at
from fastbn._scores.counting.level_store cimport Block, Level, Part, Range, Word
from fastbn._scores.counting.scorer cimport Scorer
from fastbn._scores.counting.set_sums cimport SetSums
from fastbn._scores.parent_sets.scored_sets cimport keep
from fastbn._scores.terms cimport CELLS_BOUND, ENTROPY_BOUND

cdef int64_t UNCOUNTED = INT64_MIN

cdef enum:
    MOST_ROWS = 64  # a family is reached through all its subsets, so no set gets this large


cdef inline const Word* row_of(Block* block, int row) noexcept nogil:
    return block.bests + popcount(block.rows & ((1ULL << row) - 1)) * <size_t>(block.end - block.start)


cdef inline uint64_t rows_around(Block* block, int gap) noexcept nogil:
    """The rows that a block allows, in sets with a further member at the position `gap`."""
    cdef uint64_t below = (1ULL << gap) - 1
    return (block.rows & below) | (block.rows & ~below) << 1 | 1ULL << gap


@cython.final
cdef class Extender:
    """One thread's means of building a level. `rooms` are the most optional parents of each child."""

    cdef Scorer scorer
    cdef SetSums sums
    cdef int n, columns, rule, least_arity
    cdef object _arrays
    cdef const int* arity
    cdef const int* rooms
    cdef const uint8_t* optional
    cdef const double* ceilings
    cdef double* open_bounds

    cdef int k
    cdef vector[int] required, wanted, missing, parents
    cdef int[MOST_ROWS] base
    cdef Block[MOST_ROWS] without  # the blocks of the base without each member
    cdef int[MOST_ROWS] places  # in the level, at which each of those was last looked for
    cdef Range[MOST_ROWS] ranges  # of x, in each row
    cdef double[MOST_ROWS] configurations  # of each row's parents, but for x
    cdef uint64_t rows
    cdef vector[double] bests, costs, limits  # by row and x; by row and x; by x
    cdef vector[int64_t] joint, given, counted  # by x; by x; by place in a list
    cdef vector[uint8_t] is_wanted

    def __init__(self, SetSums sums, int rule, optional, rooms, ceilings):
        self.sums, self.scorer, self.rule, self._arrays = sums, sums.scorer, rule, (optional, rooms, ceilings)
        self.n, self.columns, self.arity = len(rooms), self.scorer.columns, self.scorer.records.arity.data()
        self.optional, self.rooms = <const uint8_t*>address(optional, 1), <const int*>address(rooms, 4)
        self.ceilings = <const double*>address(ceilings, 8)
        self.least_arity = min([arity for arity in self.scorer.records.arity if arity > 1], default=2)
        self.joint.resize(self.n * self.columns)
        self.given.resize((self.n + 1) * self.columns)
        self.counted.resize(self.n * self.columns)
        self.limits.resize(self.n)
        self.is_wanted.resize(self.n)

    def first_level(self, required, children, scores):
        """The level of single variables, for `children`, whose `required` parents alone give `scores`."""
        cdef Part part = Part(self.n)
        cdef int x
        self.k, self.rows, self.required = 0, 1, required
        self.bests.assign(self.n, INFINITY)
        for x, score in zip(children, scores):
            self.bests[x] = score
        self.ranges[0] = Range(0, self.n)
        self.wanted = range(self.n)
        self.limits.assign(self.n, INFINITY)
        with nogil:
            self.sums.set_root(self.required)
            self.sums.begin(self.base, 0, self.wanted, 1)
            self.sums.with_each(-1, self.wanted, self.joint.data())
            self._store(part, True)
        return Level(0, required, self.columns, [part])

    def extend(self, Level level, bases, ends, bint scores, double most_bytes, size_t most_sets):
        """The next level's part whose bases are those of `level` in the range `bases`, and one of `ends`.

        Without `scores`, it is only measured. Blocks are kept while they fit `most_bytes`.
        """
        cdef Part part = Part(self.n)
        cdef int j, y, k = level.size + 1, first_end = ends.start, last_end = ends.stop
        cdef int64_t number = bases.start, end = bases.stop, step = bases.step
        cdef bint keeps = most_bytes > 0
        self.k, self.required = k, level.required
        self.open_bounds = <double*>address(part.open_bounds, 8)
        with nogil:
            self.sums.set_root(self.required)
            self.bests.resize((k + 1) * self.n)
            self.costs.resize((k + 1) * self.n)
            while number < end and part.is_whole:
                for j in range(k - 1):
                    self.base[j], self.places[j] = level.bases.members(number)[j], -1
                self.without[k - 1] = level.block(number)
                y = max(first_end, self.base[k - 2] + 1 if k > 1 else 0)
                while y < min(last_end, self.without[k - 1].end) and part.is_whole:
                    self.base[k - 1] = y
                    y += 1
                    if self._find_rows(level) and self._propose(part):
                        if scores:
                            self._score(part, keeps)
                        self._store(part, scores and part.block_bytes < most_bytes)
                    part.is_whole = part.children.size() <= most_sets and not stopped(self.sums.flag)
                number += step
            part.words.shrink_to_fit()
        return part

    cdef bint _find_rows(self, Level level) noexcept nogil:
        """Look up the base's subsets, and say whether they leave any row alive."""
        cdef int j, k = self.k, y = self.base[k - 1]
        cdef int[MOST_ROWS] smaller
        cdef Block* own = &self.without[k - 1]
        self.rows = 1ULL << k
        for j in range(k if y >= own.start else 0):
            if own.rows >> j & 1 and row_of(own, j)[y - own.start].value < INFINITY:
                self.rows |= 1ULL << j
        self.rows &= rows_around(own, k - 1)
        for j in range(k - 1):
            if not self.rows:
                break
            remove_at(self.base, k, j, smaller)
            self.without[j] = level.block(level.find_next(smaller, &self.places[j]))
            self.rows &= rows_around(&self.without[j], j)
        return self.rows != 0

    cdef int _propose(self, Part part) except -1 nogil:
        """List each x that has a family whose subsets all live, and whose cost leaves it a chance."""
        cdef int j, x, start = self.n, end = 0
        cdef double cells = self.scorer.cells_of(self.base, self.k)
        cells *= self.scorer.cells_of(self.required.data(), self.required.size())
        for j in range(self.k + 1):
            if self.rows >> j & 1:
                self.configurations[j] = cells / (self.arity[self.base[j]] if j < self.k else 1)
                self._inherit(j)
                part.families += self._price(j)
                if self.ranges[j].start < self.ranges[j].end:
                    start, end = min(start, self.ranges[j].start), max(end, self.ranges[j].end)
                else:
                    self.rows ^= 1ULL << j
        self.wanted.clear()
        for x in range(start, end):
            if self.is_wanted[x]:
                self.wanted.push_back(x)
                self.is_wanted[x] = False
        return self.wanted.size()

    cdef void _inherit(self, int row) noexcept nogil:
        """Give each family of a row the best score of its subsets."""
        cdef int j, x, k = self.k, y = self.base[k - 1], start = y + 1, end = self.n
        cdef Block* block = &self.without[k - 1]
        cdef double* best = &self.bests[row * self.n]
        cdef double own = row_of(block, row)[y - block.start].value if row < k else -INFINITY
        cdef const Word* other
        for j in range(k):
            if j != row:
                start, end = max(start, self.without[j].start), min(end, self.without[j].end)
        for x in range(start, end):
            best[x] = own
        for j in range(k):
            if j != row:
                block = &self.without[j]
                other = row_of(block, row - (row > j))
                for x in range(start, end):
                    best[x] = max(best[x], other[x - block.start].value)
        for x in range(start, end if k == 1 else 0):
            if not self.optional[<size_t>x * self.n + y if row else <size_t>y * self.n + x]:
                best[x] = INFINITY
        self.ranges[row] = Range(start, end)

    cdef inline double _edges(self, int more) noexcept nogil:
        """The price of the edges of this level's families, and of `more`."""
        return self.scorer.formula.edge_price * (self.required.size() + self.k + more)

    cdef int _price(self, int row) except -1 nogil:
        """Kill the row's families that cost too much, and return how many are left."""
        cdef bint is_last = row == self.k
        cdef Block* parents = &self.without[row - is_last]
        cdef double* best = &self.bests[row * self.n]
        cdef double cost = 0, q = self.configurations[row], edges = self._edges(0)
        cdef int x, child, place, arity = 0, count = 0, start = self.n, end = 0
        for x in range(self.ranges[row].start, self.ranges[row].end):
            if best[x] == INFINITY:
                continue
            child, place = (x, self.base[row - 1]) if is_last else (self.base[row], x)
            if self.arity[x] != arity:
                arity = self.arity[x]
                cost = self.scorer.penalty(q if is_last else q * arity, child)
            if self.ceilings[child] - (cost + edges) <= best[x] + self.scorer.tolerance or (
                parents.start <= place < parents.end and cost >= parents.limits[place - parents.start].value
            ):
                best[x] = INFINITY
            else:
                self.costs[row * self.n + x], self.is_wanted[x] = cost + edges, True
                count, start, end = count + 1, min(start, x), x + 1
        self.ranges[row] = Range(start, end)
        return count

    cdef int _score(self, Part part, bint keeps) except -1 nogil:
        cdef int row, x, k = self.k
        cdef bint has_limits = keeps and self.rule == ENTROPY_BOUND
        self.sums.begin(self.base, k, self.wanted, 1 + (k > 2))
        self._count(-1, self.wanted, self.joint.data())
        for x in self.wanted:
            self.limits[x] = INFINITY
        for row in reversed(range(k + 1)):
            if self.rows >> row & 1 or has_limits:
                self._fetch_parents(row)
            if stopped(self.sums.flag):
                break
            if has_limits:
                self._limit(row)
            if self.rows >> row & 1:
                self._judge(part, row)
        return 0

    cdef int _count(self, int dropped, vector[int]& listed, int64_t* by_variable) except -1 nogil:
        cdef int i, column
        self.sums.with_each(dropped, listed, self.counted.data())
        for i in range(<int>listed.size()):
            for column in range(self.columns):
                by_variable[listed[i] * self.columns + column] = self.counted[i * self.columns + column]
        return 0

    cdef int _fetch_parents(self, int row) except -1 nogil:
        """Fill `given` with the sums of the row's parents: from the last level, or else by counting."""
        cdef bint is_last = row == self.k, is_live = self.rows >> row & 1
        cdef Block* block = &self.without[row - is_last]
        cdef int x, column, place, columns = self.columns
        cdef int64_t* given
        self.missing.clear()
        for x in self.wanted:
            place, given = self.base[row - 1] if is_last else x, &self.given[x * columns]
            given[0] = UNCOUNTED
            for column in range(columns if block.start <= place < block.end else 0):
                given[column] = block.sums[(place - block.start) * columns + column].sum
            if given[0] == UNCOUNTED and is_live and self.ranges[row].start <= x < self.ranges[row].end:
                if self.bests[row * self.n + x] < INFINITY:
                    self.missing.push_back(x)
        if self.missing.empty():
            return 0
        if not is_last:
            return self._count(row, self.missing, self.given.data())
        self.sums.of_base(self.counted.data())
        for x in self.missing:
            for column in range(columns):
                self.given[x * columns + column] = self.counted[column]
        return 0

    cdef void _limit(self, int row) noexcept nogil:
        """As a parent, a variable gains at most its entropy given the others, less what none explain."""
        cdef bint is_last = row == self.k
        cdef Block* block = &self.without[row - is_last]
        cdef int x, member, place
        cdef double gain
        for x in self.wanted:
            member, place = (x, self.base[row - 1]) if is_last else (self.base[row], x)
            if block.start <= place < block.end:
                self.limits[x] = min(self.limits[x], block.limits[place - block.start].value)
            if self.given[x * self.columns] != UNCOUNTED:
                gain = (self.given[x * self.columns] - self.joint[x * self.columns]) * self.scorer.grain
                gain += self.ceilings[member] - self.scorer.tolerance - self.scorer.formula.edge_price
                self.limits[x] = min(self.limits[x], gain * self.arity[member] / (self.arity[member] - 1))

    cdef int _judge(self, Part part, int row) except -1 nogil:
        """Score a row. Families that beat their subsets are found, and those with no hope beyond them die."""
        cdef bint is_last = row == self.k
        cdef double* best = &self.bests[row * self.n]
        cdef const int64_t* joint
        cdef const int64_t* given
        cdef int x, child, column = 0, arity = 0, start = self.n, end = 0
        cdef double cost, score, bound, next_cost = 0, cell_cost = 0, q = self.configurations[row]
        cdef double grain = self.scorer.grain, tolerance = self.scorer.tolerance
        for x in range(self.ranges[row].start, self.ranges[row].end):
            if best[x] == INFINITY:
                continue
            child, cost = x if is_last else self.base[row], self.costs[row * self.n + x]
            if self.arity[x] != arity:
                arity, column = self.arity[x], self.scorer.configuration_column[child]
                next_cost = self.scorer.penalty((q if is_last else q * arity) * self.least_arity, child)
                next_cost += self._edges(1)
                # A cell with less than a whole row in it can cost less than log(arity).
                if self.rule == CELLS_BOUND and self.scorer.records.unit == 1:
                    cell_cost = log(self.arity[child])
            joint, given = &self.joint[x * self.columns], &self.given[x * self.columns]
            score = (joint[0] - given[column]) * grain - cost
            if score > best[x] + tolerance:
                best[x] = score
                self._keep(part, row, x, score)
            if self.rule == CELLS_BOUND:
                bound = min(self.ceilings[child], -cell_cost * joint[1])
            else:
                bound = self.ceilings[child] - (given[column] - given[0]) * grain - next_cost
            if self.k < self.rooms[child] and bound > best[x] + tolerance:
                self.open_bounds[child] = max(self.open_bounds[child], bound)
                start, end = min(start, x), x + 1
            else:
                best[x] = INFINITY
        self.ranges[row] = Range(start, end)
        self.rows ^= <uint64_t>(start >= end) << row
        return 0

    cdef int _keep(self, Part part, int row, int x, double score) except -1 nogil:
        cdef int j
        self.parents, self.base[self.k] = self.required, x
        for j in range(self.k + 1):
            if j != row:
                self.parents.push_back(self.base[j])
        sort(self.parents.begin(), self.parents.end())
        part.children.push_back(self.base[row])
        return keep(&part.found, score, self.parents.data(), self.parents.size())

    cdef int _store(self, Part part, bint keeps) except -1 nogil:
        """Add the base's block to the part, or only its size."""
        cdef int j, x, column, start = self.wanted.front(), end = self.wanted.back() + 1
        cdef size_t length = end - start, size = 2 + length * (self.columns + 1 + popcount(self.rows))
        part.block_bytes += 8 * size + 12 * self.k + 56  # with its place in an index that grows by doubling
        if not keeps:
            return 0
        for j in range(self.k):
            part.bases.push_back(self.base[j])
        part.offsets.push_back(part.words.size())
        part.words.resize(part.words.size() + size)
        cdef Word* words = &part.words[part.offsets.back()]
        words[0].range, words[1].rows = Range(start, end), self.rows
        cdef Word* values = words + 2 + length * self.columns
        for x in range(<int>length):
            words[2 + x * self.columns].sum, values[x].value = UNCOUNTED, INFINITY
        for x in self.wanted:
            values[x - start].value = self.limits[x]
            for column in range(self.columns):
                words[2 + (x - start) * self.columns + column].sum = self.joint[x * self.columns + column]
        for j in range(self.k + 1):
            if self.rows >> j & 1:
                values += length
                for x in range(start, end):
                    values[x - start].value = INFINITY
                for x in range(self.ranges[j].start, self.ranges[j].end):
                    values[x - start].value = self.bests[j * self.n + x]
        return 0
