"""A continuous child's parent sets among continuous variables, by a depth-first walk over their subsets.

Each step takes one variable out of the sums of products (a Schur complement), and keeps only the rows of
those that can still follow it. The subsets of the last few are done side by side, as one block.
"""

cimport cython
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int32_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport flag_of
from fastbn._runtime.platform cimport lowest_bit, popcount, stopped
from fastbn._scores.gaussian.loops cimport BLOCK, LOW, block_residuals, block_rivals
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
    cdef vector[double] growth, best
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
            self.most_parents = <int>min(self.most_parents, scorer.rows - 3 + 1e-9)
        cdef vector[int] rows = [child, *optional, *required]
        cdef int i, j, count = rows.size()
        self.width = count
        self.variables.assign(1, rows)
        self.variables.resize(count + 1)
        self.matrices.resize(count + 1)
        self.matrices[0].resize(count * count)
        for i in range(count):
            for j in range(i + 1):
                self.matrices[0][i * count + j] = scorer.scatter[
                    <size_t>scorer.column[rows[i]] * scorer.columns + scorer.column[rows[j]]
                ]
        for i in reversed(range(count - len(required), count)):
            self.log_det += self._take_out(self.matrices[0].data(), self.matrices[0].data(), i, rows[i])
        self.variables[0].resize(count - len(required))

    cdef inline double _take_out(self, const double* old, double* new, int row, int v) noexcept nogil:
        """Fill the rows before `row`. Returns what the log-determinant gains, if the score needs that."""
        cdef int i, j, width = self.width, column = self.scorer.column[v]
        cdef const double* taken = old + row * width
        cdef double factor, pivot = self.scorer.usable(column, taken[row], self.scorer.diagonal[column])
        cdef double inverse = 1 / pivot if pivot else 0
        for i in range(row):
            factor = taken[i] * inverse
            for j in range(i + 1):
                new[i * width + j] = old[i * width + j] - factor * taken[j]
        return log(pivot) + self.scorer.log_scales[column] if self.scorer.is_bge else 0

    cdef int _keep(self, vector[int]& parents) except -1 nogil:
        """With the scorer's own score, so that a family has one value wherever it is met."""
        sort(parents.begin(), parents.end())
        cdef double score = self.scorer.family(self.child, parents.data(), parents.size())
        return keep(&self.found, score, parents.data(), parents.size())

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
            self.least.push_back(self.scorer.least_pivot(self.scorer.column[self.variables[0][row]]))
        self.margin = 2 * self.scorer.tolerance / self.scorer.rows
        with nogil:
            self.best.resize(<size_t>BLOCK << (candidates - self.low))
            self._walk(0, candidates, 0, self.log_det)
        return as_arrays(&self.found)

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
        cdef double[BLOCK] merits, pivots, rivals, log_dets
        cdef const double* growth = &self.growth[depth * BLOCK]
        cdef const int* variables = self.variables[0].data()
        cdef int s, bit, sets = 1 << self.low, size = self.required.size() + depth
        cdef double floor = self.scorer.floors[self.own] * self.scorer.rows, scale = 1, shift = 0
        cdef uint64_t rest
        for s in range(sets, BLOCK):
            merits[s] = -INFINITY
        block_residuals(
            self.matrices[depth].data(), self.width, self.low, self.least.data(), self.scorer.is_bge, merits,
            pivots,
        )
        if self.scorer.is_bge:
            log_dets[0], shift = log_det, self.scorer.tolerance
            for bit in range(self.low):
                log_det = self.scorer.log_scales[self.scorer.column[variables[self.low - bit]]]
                for s in range(1 << bit):
                    log_dets[s | 1 << bit] = log_dets[s] + log(pivots[s | 1 << bit]) + log_det
            for s in range(sets):
                merits[s] = self.scorer.of_residual(self.own, size + popcount(s), merits[s], log_dets[s])
        else:  # this ranks the sets as their scores do, and needs no logarithm
            scale = 1 - self.margin
            for s in range(sets):
                merits[s] = -(merits[s] if merits[s] > floor else floor) * growth[s]
        block_rivals(self.best.data(), high, merits, rivals)
        for s in range(sets):
            if merits[s] > rivals[s] * scale + shift and size + popcount(s) <= self.most_parents:
                self.path.assign(self.required.begin(), self.required.end())
                rest = high << LOW | s
                while rest:
                    bit = lowest_bit(rest)
                    self.path.push_back(variables[self.low - bit if bit < LOW else bit + 1])
                    rest &= rest - 1
                self._keep(self.path)
        return 0

    def best_of_all(self):
        """The required set, and each that led in turn, up to the best. The score is a penalised likelihood.

        No set fits better than all the candidates that are left: Furnival and Wilson, "Regressions by leaps
        and bounds" (1974).
        """
        with nogil:
            self.path, self.leader = self.required, -INFINITY
            self._offer(self.matrices[0][0])
            self._branch(0)
        return as_arrays(&self.found)

    cdef int _offer(self, double residual) except -1 nogil:
        cdef double score = self.scorer.of_residual(self.own, self.path.size(), residual, 0)
        cdef vector[int] parents
        if score > self.leader + self.scorer.tolerance or (
            score > self.leader - self.scorer.tolerance and <int>self.path.size() < self.found.sizes.back()
        ):
            self.leader, parents = max(score, self.leader), self.path
            self._keep(parents)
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
                -old[i * width] * old[i * width] / max(old[i * width + i], 1e-12) if by_gain else -i, i
            ))
        sort(ranked.begin(), ranked.end())
        for i in range(count):
            a = ranked[i].second
            self.variables[depth][i] = variables[a]
            for j in range(i + 1):
                b = ranked[j].second
                matrix[i * width + j] = old[max(a, b) * width + min(a, b)]
        return 0
