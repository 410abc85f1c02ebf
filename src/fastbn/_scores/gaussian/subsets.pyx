"""A continuous child's parent sets among continuous variables, by a depth-first walk over their subsets.

Each step takes one variable out of the sums of products (a Schur complement), and keeps only the rows of
those that can still follow it. The subsets of the last few are done side by side, as one block.

Where sums of products are not sound, the walk starts on columns of 32 digits, and takes the troublesome ones
first. Once what is left is sound, it goes on in doubles. It skips the sets that have a parent which adds
nothing, since each of them loses to a subset.
"""

cimport cython
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport calloc, free
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport flag_of
from fastbn._runtime.platform cimport lowest_bit, popcount, stopped
from fastbn._scores.gaussian.elimination cimport eliminate, inflations, is_sound
from fastbn._scores.gaussian.loops cimport BLOCK, LOW, block_residuals, block_rivals
from fastbn._scores.gaussian.precise cimport Columns
from fastbn._scores.gaussian.scorer cimport GaussianScorer
from fastbn._scores.parent_sets.scored_sets cimport ScoredSets, as_arrays, keep


@cython.final
cdef class Subsets:
    """Row 0 of each matrix is the child's, and row i is that of the i-th candidate. Only j <= i is held."""

    cdef GaussianScorer scorer
    cdef object _flag
    cdef const int32_t* flag
    cdef int child, own, width, most_parents
    cdef vector[int] required, path
    cdef vector[vector[int]] variables  # for each depth, that of each row
    cdef vector[vector[double]] matrices
    cdef vector[Columns] tables  # for each depth, with the last row's first; none if all is sound
    cdef bint drops_required  # a set may lose a required parent, and then need not lose to a subset
    cdef vector[double] growth, square, scales, shares
    cdef double* best
    cdef double log_det, margin, leader
    cdef int low  # how many candidates make a block
    cdef vector[double] least
    cdef size_t most_sets
    cdef ScoredSets found

    def __init__(self, GaussianScorer scorer, int child, required, optional, int room, flag):
        self.scorer, self._flag, self.flag = scorer, flag, flag_of(flag)
        self.child, self.own, self.required = child, scorer.column[child], required
        self.most_parents = len(required) + room
        if not scorer.is_bge:
            self.most_parents = <int>min(self.most_parents, max(scorer.rows - 3 + 1e-9, 0))
        self.width = 1 + len(optional) + len(required)
        self.variables.assign(1, [child, *optional, *required])
        self.variables.resize(self.width + 1)
        self.matrices.resize(self.width + 1)
        self.matrices[0].resize(self.width * self.width)
        with nogil:
            if scorer.is_sound_for(child, self.variables[0].data() + 1, self.width - 1):
                self._begin()
            else:
                self._begin_precisely()
        self.variables[0].resize(1 + len(optional))

    def __dealloc__(self):
        free(self.best)

    cdef inline int _column(self, int row) noexcept nogil:
        return self.scorer.column[self.variables[0][row]]

    cdef void _read_scatter(self) noexcept nogil:
        cdef int i, j
        for i in range(self.width):
            for j in range(i + 1):
                self.matrices[0][i * self.width + j] = self.scorer.scatter[
                    <size_t>self._column(i) * self.scorer.columns + self._column(j)
                ]

    cdef void _begin(self) noexcept nogil:
        cdef int row
        cdef double* matrix = self.matrices[0].data()
        self._read_scatter()
        for row in reversed(range(self.width - <int>self.required.size(), self.width)):
            self.log_det += self._take_out(matrix, matrix, row, self.variables[0][row])

    cdef int _begin_precisely(self) except -1 nogil:
        cdef vector[int] members, others
        cdef int row, candidates = self.width - 1 - self.required.size()
        cdef double pivot
        self._put_trouble_last(candidates)
        for row in reversed(range(self.width)):
            members.push_back(self._column(row))
        self.tables.resize(self.width + 1)
        self.scorer.precise.of_all(members, &self.tables[0])
        self.tables[0].take_out(0, self.tables[0].height)
        for row in reversed(range(candidates + 1, self.width)):
            pivot = self.tables[0].take_out(self.width - row, self.tables[0].height)
            if self.scorer.is_bge:
                self.log_det += log(pivot) + self.scorer.log_scales[self._column(row)]
                continue
            others.assign(self.variables[0].begin() + 1, self.variables[0].end())
            others.erase(others.begin() + row - 1)
            pivot = self.scorer.free_residual(self.variables[0][row], others.data(), others.size())
            self.drops_required |= self._adds_nothing(row, pivot)
        return 0

    cdef int _put_trouble_last(self, int candidates) except -1 nogil:
        """Move the candidate that the others give best to the end, until the rest are sound."""
        cdef int row, worst
        while candidates > LOW and not stopped(self.flag):
            self._read_scatter()
            for row in range(candidates + 1):
                self.matrices[0][row * (self.width + 1)] *= 1 + 1e-13
            if self._is_sound(0, candidates):
                break
            inflations(self.square.data(), candidates + 1, self.scales.data(), self.shares.data())
            worst = candidates
            for row in range(1, candidates):
                if self.shares[candidates - row] > self.shares[candidates - worst]:
                    worst = row
            row = self.variables[0][worst]
            self.variables[0][worst] = self.variables[0][candidates]
            self.variables[0][candidates] = row
            candidates -= 1
        return 0

    cdef bint _is_sound(self, int depth, int candidates) except -1 nogil:
        """Whether doubles are enough for the rows up to `candidates`. They are eliminated in `square`."""
        cdef int i, j, count = candidates + 1
        cdef const double* matrix = self.matrices[depth].data()
        self.square.resize(count * count)
        self.scales.resize(count)
        self.shares.resize(count)
        for i in range(count):
            for j in range(i + 1):
                self.square[i * count + j] = matrix[(candidates - j) * self.width + candidates - i]
            self.scales[i] = self.square[i * count + i]
        cdef double floor = self.scorer.least_residual(self.own, self.scorer.rows)
        return eliminate(self.square.data(), count, self.scales.data()) and is_sound(
            self.square.data(), count, self.scales.data(), floor, self.scorer.limit, self.shares.data()
        )

    cdef inline bint _adds_nothing(self, int row, double left) noexcept nogil:
        if self.scorer.is_bge or self.drops_required:
            return False
        return left <= self.scorer.precise.roundings[self._column(row)] * self.scorer.rows

    cdef bint _fill(self, int depth, int candidates) except -1 nogil:
        """Fill the matrix's rows up to `candidates` from the table, and say whether they are sound."""
        cdef Columns* table = &self.tables[depth]
        cdef int i, j, width = self.width
        self.matrices[depth].resize(width * width)
        cdef double* matrix = self.matrices[depth].data()
        for i in range(candidates + 1):
            matrix[i * width + i] = table.product(width - i, width - i, 0, table.height)
            if i and self._adds_nothing(i, matrix[i * width + i]):
                matrix[i * width + i] = 0
            for j in range(i):
                matrix[i * width + j] = 0
                if matrix[i * width + i] and matrix[j * width + j]:
                    matrix[i * width + j] = table.product(width - i, width - j, 0, table.height)
        return self._is_sound(depth, candidates)

    cdef double _step(self, int depth, int row) except -1 nogil:
        """Fill the next table with the residuals on this row's column, whose sum of squares it returns."""
        self.tables[depth + 1] = self.tables[depth]
        return self.tables[depth + 1].take_out(self.width - row, self.tables[depth].height)

    cdef inline double _take_out(self, const double* old, double* new, int row, int v) noexcept nogil:
        """Fill the rows before `row`. Returns what the log-determinant gains, if the score needs that."""
        cdef int i, j, width = self.width
        cdef const double* taken = old + row * width
        cdef double factor, pivot = taken[row], inverse = 1 / pivot if pivot > 0 else 0
        for i in range(row):
            factor = taken[i] * inverse
            for j in range(i + 1):
                new[i * width + j] = old[i * width + j] - factor * taken[j]
        return log(pivot) + self.scorer.log_scales[self.scorer.column[v]] if self.scorer.is_bge else 0

    cdef double _score(self, vector[int]& parents) except? -1 nogil:
        """The scorer's own, so that a family has one value wherever it is met. It sorts the parents."""
        sort(parents.begin(), parents.end())
        return self.scorer.family(self.child, parents.data(), parents.size())

    def undominated(self, size_t most_sets):
        """Every set that beats all its subsets. The list is cut off when it passes `most_sets`."""
        cdef int size, row, candidates = self.variables[0].size() - 1
        cdef double step = 2 * (self.scorer.parameter_price + self.scorer.edge_price) / self.scorer.rows
        self.most_sets, self.low = most_sets, min(candidates, <int>LOW)
        for size in range(self.width + 1):
            self.matrices[size].resize(self.width * self.width)
            for row in range(BLOCK):
                self.growth.push_back(exp(min(step * (size + popcount(row)), 600)))
        for row in range(self.low + 1):
            self.least.push_back(self.scorer.floors[self._column(row)] if self.scorer.is_bge else 0)
        self.margin = 2 * self.scorer.tolerance / self.scorer.rows
        # Pages are cleared as they are first used. No merit of a likelihood beats the 0 of a skipped set.
        self.best = <double*>calloc(<size_t>BLOCK << (candidates - self.low), sizeof(double))
        if self.best == NULL:
            raise MemoryError
        with nogil:
            if self.tables.empty():
                self._walk(0, candidates, 0, self.log_det)
            else:
                self._walk_precisely(0, candidates, 0, self.log_det)
        return as_arrays(&self.found)

    cdef int _walk_precisely(self, int depth, int candidates, uint64_t high, double log_det) except -1 nogil:
        cdef int row
        cdef double pivot
        if not self.drops_required and self._fill(depth, candidates):
            return self._walk(depth, candidates, high, log_det)
        if not self.drops_required and self._is_sound(depth, self.low):
            self._judge(depth, high, log_det)
        else:
            self._judge_singly(depth, high)
        if <int>self.required.size() + depth == self.most_parents:
            return 0
        for row in range(self.low + 1, candidates + 1):
            if stopped(self.flag) or self.found.scores.size() > self.most_sets:
                break
            pivot = self._step(depth, row)
            if not self._adds_nothing(row, pivot):
                pivot = log(pivot) + self.scorer.log_scales[self._column(row)] if self.scorer.is_bge else 0
                self._walk_precisely(depth + 1, row - 1, high | 1ULL << (row - self.low - 1), log_det + pivot)
        return 0

    cdef int _walk(self, int depth, int candidates, uint64_t high, double log_det) except -1 nogil:
        """`high` has a bit for each candidate past the block's. It rises, so subsets come first."""
        cdef int row
        cdef double gain
        self._judge(depth, high, log_det)
        if <int>self.required.size() + depth == self.most_parents:
            return 0
        for row in range(self.low + 1, candidates + 1):
            if stopped(self.flag) or self.found.scores.size() > self.most_sets:
                break
            gain = self._take_out(
                self.matrices[depth].data(), self.matrices[depth + 1].data(), row, self.variables[0][row]
            )
            self._walk(depth + 1, row - 1, high | 1ULL << (row - self.low - 1), log_det + gain)
        return 0

    cdef int _judge(self, int depth, uint64_t high, double log_det) except -1 nogil:
        """Keep the sets of one block that beat their subsets."""
        cdef double[BLOCK] merits, pivots, log_dets
        cdef const double* growth = &self.growth[depth * BLOCK]
        cdef const int* variables = self.variables[0].data()
        cdef int s, bit, sets = 1 << self.low, size = self.required.size() + depth
        cdef double floor = self.scorer.floors[self.own] * self.scorer.rows
        for s in range(sets, BLOCK):
            merits[s] = -INFINITY
        block_residuals(
            self.matrices[depth].data(), self.width, self.low, self.least.data(), self.scorer.is_bge, merits,
            pivots,
        )
        if self.scorer.is_bge:
            log_dets[0] = log_det
            for bit in range(self.low):
                log_det = self.scorer.log_scales[self.scorer.column[variables[self.low - bit]]]
                for s in range(1 << bit):
                    log_dets[s | 1 << bit] = log_dets[s] + log(pivots[s | 1 << bit]) + log_det
            for s in range(sets):
                merits[s] = self.scorer.of_residual(self.own, size + popcount(s), merits[s], log_dets[s])
        else:  # this ranks the sets as their scores do, and needs no logarithm
            for s in range(sets):
                merits[s] = -(merits[s] if merits[s] > floor else floor) * growth[s]
        return self._keep_winners(depth, high, merits)

    cdef int _judge_singly(self, int depth, uint64_t high) except -1 nogil:
        """As `_judge`, from the scorer's own scores."""
        cdef double[BLOCK] merits
        cdef int s, size = self.required.size()
        cdef double rows = self.scorer.rows, residual = rows * max(self.scorer.floors[self.own], 1)
        cdef double start = self.scorer.of_residual(self.own, size, residual, 0)
        for s in range(BLOCK):
            merits[s] = -INFINITY
            if s < 1 << self.low and size + depth + popcount(s) <= self.most_parents:
                self._list_path(high, s)
                merits[s] = self._score(self.path)
                if not self.scorer.is_bge:
                    merits[s] = -residual * exp(min(2 * (start - merits[s]) / rows, 600))
        return self._keep_winners(depth, high, merits)

    cdef int _keep_winners(self, int depth, uint64_t high, const double* merits) except -1 nogil:
        cdef double[BLOCK] rivals
        cdef int s, size = self.required.size() + depth
        cdef double score, scale = 1 - self.margin, shift = 0
        if self.scorer.is_bge:
            scale, shift = 1, self.scorer.tolerance
        block_rivals(self.best, high, merits, rivals)
        for s in range(1 << self.low):
            if merits[s] > rivals[s] * scale + shift and size + popcount(s) <= self.most_parents:
                self._list_path(high, s)
                score = self._score(self.path)
                keep(&self.found, score, self.path.data(), self.path.size())
        return 0

    cdef int _list_path(self, uint64_t high, int low) except -1 nogil:
        cdef uint64_t rest = high << LOW | low
        cdef int bit
        self.path.assign(self.required.begin(), self.required.end())
        while rest:
            bit = lowest_bit(rest)
            self.path.push_back(self.variables[0][self.low - bit if bit < LOW else bit + 1])
            rest &= rest - 1
        return 0

    def best_of_all(self):
        """The required set, and each that led in turn, up to the best. The score is a penalised likelihood.

        No set fits better than all the candidates that are left: Furnival and Wilson, "Regressions by leaps
        and bounds" (1974).
        """
        with nogil:
            self.path, self.leader = self.required, -INFINITY
            self._offer(0)
            if self.tables.empty():
                self._branch(0)
            else:
                self._branch_precisely(0, self.variables[0].size() - 1)
        return as_arrays(&self.found)

    cdef int _offer(self, double residual) except -1 nogil:
        """The path, which leaves that `residual` or more."""
        cdef vector[int] parents
        if self.leader > -INFINITY and not self._may_lead(self.path.size(), residual):
            return 0
        parents = self.path
        cdef double score = self._score(parents), margin = self.scorer.tolerance
        if score > self.leader + margin or (
            score > self.leader - margin and <int>parents.size() < self.found.sizes.back()
        ):
            self.leader = max(score, self.leader)
            keep(&self.found, score, parents.data(), parents.size())
        return 0

    cdef int _branch_precisely(self, int depth, int candidates) except -1 nogil:
        """With and without the last candidate, until the others are sound."""
        cdef int row, size = self.path.size() + 1
        cdef vector[int] rows
        if size > self.most_parents:
            return 0
        self.tables[depth + 1] = self.tables[depth]
        cdef Columns* left = &self.tables[depth + 1]
        for row in reversed(range(1, candidates + 1)):
            left.take_out(self.width - row, left.height)
        cdef double fullest = left.product(self.width, self.width, 0, left.height)
        while candidates and not stopped(self.flag) and self._may_lead(size, fullest):
            if self._fill(depth, candidates):
                rows = self.variables[0]
                self.variables[depth].assign(rows.begin(), rows.begin() + candidates + 1)
                self._branch(depth)
                self.variables[0] = rows
                break
            if not self._adds_nothing(candidates, self._step(depth, candidates)):
                self.path.push_back(self.variables[0][candidates])
                self._offer(left.product(self.width, self.width, 0, left.height))
                self._branch_precisely(depth + 1, candidates - 1)
                self.path.pop_back()
            candidates -= 1
        return 0

    cdef int _branch(self, int depth) except -1 nogil:
        """The strongest candidate is tried first. Each later one goes without those tried before it."""
        cdef int row, count = self.variables[depth].size(), size = self.path.size() + 1
        cdef vector[double] fullest
        cdef double* new
        if size > self.most_parents or count == 1:
            return 0
        self.matrices[depth + 1].resize(self.width * self.width)
        cdef double* old = self.matrices[depth].data()
        cdef const int* rows = self.variables[depth].data()
        new = self.matrices[depth + 1].data()
        # With the weakest in the last row, taking rows out from the end gives the fit of the weakest i.
        self._reorder(depth, True)
        fullest.resize(count)
        for row in reversed(range(1, count)):
            self._take_out(new if row < count - 1 else old, new, row, rows[row])
            fullest[count - row] = new[0]
        self._reorder(depth, False)
        for row in reversed(range(1, count)):
            if stopped(self.flag) or not self._may_lead(size, fullest[row]):
                break
            self._take_out(old, new, row, rows[row])
            self.path.push_back(rows[row])
            self._offer(new[0])
            if self._may_lead(size + 1, fullest[row]):
                self.variables[depth + 1].assign(rows, rows + row)
                self._branch(depth + 1)
            self.path.pop_back()
        return 0

    cdef inline bint _may_lead(self, int size, double residual) noexcept nogil:
        cdef double bound = self.scorer.of_residual(self.own, size, residual, 0)
        cdef double margin = self.scorer.tolerance
        return bound > self.leader + (-margin if size < self.found.sizes.back() else margin)

    cdef int _reorder(self, int depth, bint by_gain) except -1 nogil:
        """Sort the candidates by falling gain on their own, or else turn their order round."""
        cdef vector[int] variables = self.variables[depth]
        cdef vector[pair[double, int]] ranked
        cdef vector[double] old
        cdef double* matrix = self.matrices[depth].data()
        cdef int i, j, a, b, width = self.width, count = variables.size()
        old.assign(matrix, matrix + count * width)
        ranked.push_back(pair[double, int](-INFINITY, 0))
        for i in range(1, count):
            ranked.push_back(pair[double, int](
                -old[i * width] * old[i * width] / max(old[i * width + i], 1e-300) if by_gain else -i, i
            ))
        sort(ranked.begin(), ranked.end())
        for i in range(count):
            a = ranked[i].second
            self.variables[depth][i] = variables[a]
            for j in range(i + 1):
                b = ranked[j].second
                matrix[i * width + j] = old[max(a, b) * width + min(a, b)]
        return 0
