"""The scores of a continuous child: a least-squares line for each configuration of its discrete parents.

With k continuous parents, a configuration of n rows adds -n / 2 (ln 2 pi s^2 + 1), where s^2 is the residual
sum of squares over n, or else the child's floor. The family is excluded if some n is below k + 3.

BGe is that of Kuipers, Moffa and Heckerman, "Addendum on the scoring of Gaussian directed acyclic graphical
models" (2014), with alpha_mu = 1, alpha_w = variables + 2 and the sample's mean as the prior's. Its matrix R
then stands in for the sums of products.

Columns are scaled to about 1, and the scores are put back into the table's units by `log_scales`.
"""

cimport cython
from libc.math cimport INFINITY, M_PI, log, sqrt
from libc.stdint cimport int32_t, uint8_t
from libcpp.algorithm cimport binary_search, lower_bound, sort

from fastbn._runtime.buffers cimport address
from fastbn._runtime.platform cimport lgamma, stopped
from fastbn._scores.gaussian.loops cimport factor_row, take_out_row
from fastbn._scores.gaussian.moments cimport Moments, packed

# A parent adds nothing if the others leave less than this share of its variance: the rest is rounding.
cdef double COLLINEAR = 1e-12
cdef double NEARLY = 1e-9  # for a count of rows that is a sum of fractions


cdef inline Py_ssize_t cycles_of(Py_ssize_t members) noexcept nogil:
    return 80 + members * members * (members + 12) // 6


@cython.final
cdef class GaussianScorer(FamilyScorer):
    """One thread's scratch space. It keeps the moments of the discrete parents that it meets most."""

    def __init__(self, statistics, double most_bytes):
        self._statistics, self.sample, self._most_bytes = statistics, statistics.sample, 0.75 * most_bytes
        if self.sample is not None:
            self._additions = Additions(self.sample, 0.25 * most_bytes)
        self.arity, self.variable = statistics.arities, statistics.continuous
        self.columns = self.variable.size()
        self.column.assign(self.arity.size(), -1)
        for place, v in enumerate(statistics.continuous):
            self.column[v] = place
            self._every_column.push_back(place)
        self.scatter = <const double*>address(statistics.scatter, 8)
        self.diagonal = statistics.scatter.diagonal().tolist()
        self.floors = <const double*>address(statistics.floors, 8)
        self.log_scales = <const double*>address(statistics.log_scales, 8)
        self.rows, self.parameter_price = statistics.rows, statistics.price
        self.edge_price = statistics.edge_price
        self.is_bge, self.tolerance = statistics.is_bge, statistics.tolerance
        cdef int k
        for k in range(self.columns + 1 if self.is_bge else 0):
            self._bge_constants.push_back(
                lgamma((self.rows + 3 + k) / 2) - lgamma((3.0 + k) / 2) + (k + 1.5) * log(0.5)
                - (log(self.rows + 1) + self.rows * log(M_PI)) / 2
            )

    cdef double cycles(self) noexcept nogil:
        return self._cycles

    cdef double price(self, int child, int parent) noexcept nogil:
        return 1 if self.column[parent] >= 0 else 2 * (self.arity[parent] - 1)

    cdef int first_hopeless(self, int child, const int* parents, int size, double floor) except -1 nogil:
        return self.column.size()

    cdef double least_pivot(self, int column) noexcept nogil:
        """The threshold of `usable`, for a parent that is not split by configuration."""
        return self.floors[column] if self.is_bge else COLLINEAR * self.diagonal[column]

    cdef inline double usable(self, int column, double pivot, double diagonal) noexcept nogil:
        """What is left of a parent's sum of squares, or 0 if the parent adds nothing."""
        if self.is_bge:
            return max(pivot, self.floors[column])  # the prior's share, which only rounding can take away
        return pivot if pivot > COLLINEAR * diagonal else 0

    cdef inline double _fit(self, int column, double residual, double rows) noexcept nogil:
        self.was_floored |= residual < self.floors[column] * rows
        cdef double variance = max(residual / rows, self.floors[column])
        return -rows / 2 * (log(2 * M_PI * variance) + self.log_scales[column] + 1)

    cdef double of_residual(self, int column, int size, double residual, double log_det) noexcept nogil:
        """The score with `size` parents, all continuous. Only BGe uses their unscaled `log_det`."""
        if self.is_bge:
            residual = log(max(residual, self.floors[column])) + self.log_scales[column]
            return self._bge_constants[size] - (self.rows + 3 + size) / 2 * residual - log_det / 2
        if self.rows < size + 3 - NEARLY:
            return -INFINITY
        return self._fit(column, residual, self.rows) - self.parameter_price * (size + 2) - self.edge_price * size

    cdef int _sort_out(self, int child, const int* parents, int size) except -1 nogil:
        """List the discrete parents, and the continuous members, child last. Returns how many those are."""
        cdef int i, width
        self._discrete.clear()
        self._members.clear()
        for i in range(size):
            if self.column[parents[i]] < 0:
                self._discrete.push_back(parents[i])
            else:
                self._members.push_back(self.column[parents[i]])
        self._members.push_back(self.column[child])
        width, self.was_floored = self._members.size(), False
        if <int>self._matrix.size() < width * (width + 1):
            self._matrix.resize(width * (width + 1))
        return width

    cdef double family(self, int child, const int* parents, int size) except? -1 nogil:
        cdef int i, j, width = self._sort_out(child, parents, size)
        cdef double log_det, residual
        cdef bint is_whole
        cdef Moments* moments
        if not self._discrete.empty():
            moments = self._moments(1, &is_whole)
            # As if a few families shared each pass. It must not depend on what this thread happens to keep.
            self._cycles += 2 * self.sample.records
            return self._by_configuration(moments, is_whole, 1)
        self._cycles += cycles_of(width)
        for i in range(width):
            for j in range(i + 1):
                self._matrix[i * width + j] = self.scatter[
                    <size_t>self._members[i] * self.columns + self._members[j]
                ]
        residual = self._residual(&log_det)
        return self.of_residual(self.column[child], width - 1, residual, log_det)

    cdef double _residual(self, double* log_det) noexcept nogil:
        """Of the last member on the others, by elimination in the lower triangle of `_matrix`."""
        cdef int i, j, p, width = self._members.size()
        cdef double* matrix = self._matrix.data()
        cdef double* diagonal = matrix + width * width
        cdef double pivot, factor
        log_det[0] = 0
        for i in range(width):
            diagonal[i] = matrix[i * width + i]
        for p in range(width - 1):
            pivot = self.usable(self._members[p], matrix[p * width + p], diagonal[p])
            if pivot == 0:
                continue
            if self.is_bge:
                log_det[0] += log(pivot) + self.log_scales[self._members[p]]
            pivot = 1 / pivot
            for i in range(p + 1, width):
                factor = matrix[i * width + p] * pivot
                for j in range(p + 1, i + 1):
                    matrix[i * width + j] -= factor * matrix[j * width + p]
        return matrix[width * width - 1]

    cdef double _by_configuration(self, Moments* moments, bint is_whole, double q) except? -1 nogil:
        """From the moments of every column, or of the members. `q` is the arity of a further parent."""
        cdef int i, j, v, width = self._members.size()
        cdef Py_ssize_t configuration
        cdef double log_det, total = 0
        cdef const double* sums
        self._cycles += moments.configurations * cycles_of(width)
        if moments.fewest_rows < width + 2 - NEARLY:
            return -INFINITY
        self._places.clear()
        for v in self._members:
            if not is_whole:
                v = lower_bound(self._rising.begin(), self._rising.end(), v) - self._rising.begin()
            self._places.push_back(v + 1)
        for configuration in range(moments.configurations):
            sums = &moments.sums[configuration * moments.stride]
            for i in range(width):
                for j in range(i + 1):
                    self._matrix[i * width + j] = sums[packed(self._places[i], self._places[j])]
            total += self._fit(self._members.back(), self._residual(&log_det), sums[0])
        total -= self.edge_price * (width - 1 + self._discrete.size() + (q > 1))
        for v in self._discrete:
            q *= self.arity[v]
        return total - self.parameter_price * min(q, 1e280) * (width + 1)

    cdef Moments* _moments(self, int families, bint* is_whole) except NULL nogil:
        """Those of the members, or of every column once passes for so many `families` would cost as much."""
        if self._bytes > self._most_bytes:
            self._keys.clear()
            self._kept.clear()
            self._rent.clear()
            self._bytes = 0
        cdef size_t key = self._keys.add(self._discrete.data(), self._discrete.size())
        if key == self._kept.size():
            self._kept.resize(key + 1)
            self._rent.push_back(0)
            self._bytes += 200
        self._rising.assign(self._members.begin(), self._members.end())
        sort(self._rising.begin(), self._rising.end())
        is_whole[0] = self._kept[key].configurations > 0
        if is_whole[0]:
            return &self._kept[key]
        self.sample.gather(self._discrete, self._rising, &self._block)
        self._rent[key] += families * (2 * self._block.stride + 60)
        cdef double stride = (self.columns + 1.0) * (self.columns + 2) / 2
        if self._block.fewest_rows < 2.5:
            self._kept[key].configurations = self._block.configurations
            self._kept[key].fewest_rows = self._block.fewest_rows
        elif self._rent[key] > stride and 32 * stride * self._block.configurations < self._most_bytes:
            self.sample.gather(self._discrete, self._every_column, &self._kept[key])
            self._bytes += 8 * self._kept[key].sums.size()
        return &self._block

    cdef double neighbours(
        self, int child, const int* parents, int size, const uint8_t* optional, bint may_add, double* gains,
        const int32_t* flag
    ) except? -1 nogil:
        cdef int u
        cdef bint is_whole
        cdef double score, log_det
        cdef vector[uint8_t] lines
        cdef vector[int] further
        for u in range(<int>self.column.size() if may_add and self.columns < <int>self.column.size() else 0):
            lines.push_back(<bint>optional[u] & (self.column[u] >= 0))
            if optional[u] and self.column[u] < 0 and not binary_search(parents, parents + size, u):
                further.push_back(u)
        if self._project(self.column[child], parents, size, &log_det):
            score = self._by_factor(self.column[child], parents, size, optional, may_add, log_det, gains)
        else:
            if may_add and self._sort_out(child, parents, size) and not self._discrete.empty():
                self._moments(self.columns, &is_whole)
            optional = optional if lines.empty() else lines.data()
            score = FamilyScorer.neighbours(self, child, parents, size, optional, may_add, gains, flag)
        if not further.empty():
            self._add_discrete(child, parents, size, further, score, gains, flag)
        return score

    cdef int _add_discrete(
        self, int child, const int* parents, int size, vector[int]& further, double score, double* gains,
        const int32_t* flag
    ) except -1 nogil:
        cdef size_t i, width = self._sort_out(child, parents, size)
        self._rising = self._members
        sort(self._rising.begin(), self._rising.end())
        self._cycles += self.sample.records * (further.size() // 3 + 4) * (2 + width * (width + 3) // 8)
        cdef bint is_gathered = self._additions.gather(self._discrete, self._rising, further, self._each)
        for i in range(further.size()):
            if is_gathered:
                gains[further[i]] = self._by_configuration(&self._each[i], False, self.arity[further[i]])
                gains[further[i]] -= score
            elif not stopped(flag):
                self.add_parent(child, parents, size, &further[i], 1, gains + further[i], flag)
                gains[further[i]] -= score
        return 0

    cdef double _by_factor(
        self, int own, const int* parents, int size, const uint8_t* optional, bint may_add, double log_det,
        double* gains
    ) except? -1 nogil:
        """Where the parents are continuous and not collinear, one Cholesky factor serves all such."""
        cdef int j
        cdef double pivot, smaller
        cdef const double* residuals = self._residuals.data()
        cdef const double* covariances = self._covariances.data()
        cdef double residual = residuals[own], score = self.of_residual(own, size, residual, log_det)
        # A likelihood gains at most rows / 2 * (residual / smaller - 1), which spares most logarithms.
        cdef double needed = 0
        if not self.is_bge:
            needed = self.parameter_price + self.edge_price
            needed *= residual / (needed + self.rows / 2)
        for j in range(self.columns if may_add else 0):
            if covariances[j] * covariances[j] < needed * residuals[j] or not optional[self.variable[j]]:
                continue
            pivot = self.usable(j, residuals[j], self.diagonal[j])
            if pivot > 0 and not binary_search(parents, parents + size, self.variable[j]):
                smaller = residual - covariances[j] * covariances[j] / pivot
                pivot = log_det + log(pivot) + self.log_scales[j] if self.is_bge else 0
                gains[self.variable[j]] = self.of_residual(own, size + 1, smaller, pivot) - score
                self._cycles += 40
        self._drops(own, parents, size, log_det, score, gains)
        return score

    cdef bint _project(self, int own, const int* parents, int size, double* log_det) except -1 nogil:
        """Take the parents out of every column's sum of squares, and of its products with the child."""
        cdef int i, p, d = self.columns
        cdef double pivot
        if self._factor.size() < <size_t>size * d:
            self._factor.resize(<size_t>size * d)
        self._residuals = self.diagonal
        self._covariances.assign(self.scatter + <size_t>own * d, self.scatter + <size_t>(own + 1) * d)
        cdef double* residuals = self._residuals.data()
        log_det[0] = 0
        self._cycles += 200 + d * (8 + size * (size + 6) // 4) + size * size * size // 3 + 60 * size
        for i in range(size):
            p = self.column[parents[i]]
            pivot = 0 if p < 0 else self.usable(p, residuals[p], self.diagonal[p])
            if pivot == 0 or pivot != residuals[p]:
                return False
            if self.is_bge:
                log_det[0] += log(pivot) + self.log_scales[p]
            if i >= <int>self._factored.size() or self._factored[i] != p:  # or the last family began alike
                self._factored.resize(i)
                self._factored.push_back(p)
                factor_row(self._factor.data(), self.scatter + <size_t>p * d, p, 1 / sqrt(pivot), i, d)
            take_out_row(residuals, self._covariances.data(), &self._factor[<size_t>i * d], own, d)
        return True

    cdef int _drops(
        self, int own, const int* parents, int size, double log_det, double score, double* gains
    ) except -1 nogil:
        """Dropping a parent adds its squared coefficient, over its entry on the inverse's diagonal."""
        cdef int i, j, m, p
        cdef size_t d = self.columns
        cdef double entry, diagonal, weight, smaller_det = 0
        self._inverse.resize(size)
        cdef double* inverse = self._inverse.data()  # column j of the factor's inverse
        cdef const double* factor = self._factor.data()
        for j in range(size):
            diagonal = weight = 0
            for i in range(j, size):
                p, entry = self.column[parents[i]], i == j
                for m in range(j, i):
                    entry -= factor[m * d + p] * inverse[m]
                inverse[i] = entry / factor[i * d + p]
                diagonal += inverse[i] * inverse[i]
                weight += inverse[i] * factor[i * d + own]
            if self.is_bge:
                smaller_det = log_det + log(diagonal) - self.log_scales[self.column[parents[j]]]
            entry = self._residuals[own] + weight * weight / diagonal
            gains[parents[j]] = self.of_residual(own, size - 1, entry, smaller_det) - score
        return 0
