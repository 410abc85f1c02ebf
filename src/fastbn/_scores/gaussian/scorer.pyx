"""The scores of a continuous child: a least-squares line for each configuration of its discrete parents.

With k continuous parents, a configuration of n rows adds -n / 2 (ln 2 pi s^2 + 1), where s^2 is the residual
sum of squares over n, or else the child's floor. If n is below k + 3, its rows take the line of all the rows,
and a state that is so rare is not charged for. A family is excluded if the whole table has too few rows.

BGe is that of Kuipers, Moffa and Heckerman, "Addendum on the scoring of Gaussian directed acyclic graphical
models" (2014), with alpha_mu = 1, alpha_w = variables + 2 and the sample's mean as the prior's. Its matrix R
then stands in for the sums of products.

Columns are scaled to about 1, and the scores are put back into the table's units by `log_scales`. Sums of
products serve where `elimination.pxd` finds them sound. Every other family is fitted by `precise.pyx`.
"""

cimport cython
from libc.math cimport INFINITY, M_PI, NAN, isnan, log, sqrt
from libc.stdint cimport int32_t, uint8_t
from libcpp.algorithm cimport binary_search, lower_bound, sort

from fastbn._runtime.buffers cimport address
from fastbn._runtime.platform cimport lgamma, stopped
from fastbn._scores.gaussian.elimination cimport eliminate, is_sound
from fastbn._scores.gaussian.loops cimport factor_row, take_out_row
from fastbn._scores.gaussian.moments cimport Moments, packed
from fastbn._scores.gaussian.precise cimport Columns, Line

cdef double NEARLY = 1e-9  # for a count of rows that is a sum of fractions
cdef double ROUGH = 1e12  # the most inflation at which sums of products still give a gain's first digits
cdef double SHIFTED = 1e-6  # of a column's variance: a configuration's sums carry the rounding of its scaling


cdef inline Py_ssize_t cycles_of(Py_ssize_t members) noexcept nogil:
    return 80 + members * members * (members + 12) // 6


@cython.final
cdef class GaussianScorer(FamilyScorer):
    """One thread's scratch space. It keeps the moments of the discrete parents that it meets most."""

    def __init__(self, statistics, double most_bytes, ceilings):
        """`ceilings` has two for each column: the most that a row can add to its log-likelihood, and the most
        where the row's configuration is too small.
        """
        self._arrays, self.ceilings = (statistics, ceilings), <const double*>address(ceilings, 8)
        self.sample, self.precise, self._most_bytes = statistics.sample, statistics.precise, 0.75 * most_bytes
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
        self.is_sound, self.has_scatter = statistics.is_sound, statistics.has_scatter
        self.limit = 1e8 / sqrt(max(self.rows, 1))  # so that a score is right to about the tolerance
        # With these in its scales, a sound family has no parent that is given to within its rounding.
        self.margins = (2 * self.limit * statistics.roundings).tolist()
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

    cdef inline double least_residual(self, int column, double rows) noexcept nogil:
        """Under BGe it is the prior's share, which only rounding can take away."""
        return self.floors[column] * (1 if self.is_bge else rows)

    cdef inline double _fit(self, int column, double residual, double rows) noexcept nogil:
        self.was_floored |= residual <= self.floors[column] * rows
        cdef double variance = max(residual / rows, self.floors[column])
        return -rows / 2 * (log(2 * M_PI * variance) + self.log_scales[column] + 1)

    cdef inline double _pooled_fit(self, int column, double residual, double errors) noexcept nogil:
        """Of the `_few_rows`, whose squared `errors` are part of the `residual` of all rows.

        What a floor adds to that residual, they bear in proportion, as in `_fit`.
        """
        cdef double variance = max(residual / self.rows, self.floors[column])
        errors += self._few_rows * (variance - residual / self.rows)
        cdef double each = log(2 * M_PI * variance) + self.log_scales[column]
        return -(self._few_rows * each + errors / variance) / 2

    cdef double of_residual(self, int column, int size, double residual, double log_det) noexcept nogil:
        """The score with `size` parents, all continuous. Only BGe uses their unscaled `log_det`."""
        if self.is_bge:
            residual = log(max(residual, self.floors[column])) + self.log_scales[column]
            return self._bge_constants[size] - (self.rows + 3 + size) / 2 * residual - log_det / 2
        if size and self.rows < size + 3 - NEARLY:
            return -INFINITY
        cdef double charge = self.parameter_price * (size + 2) + self.edge_price * size
        return self._fit(column, residual, self.rows) - charge

    cdef double _configurations(self, int lines) noexcept nogil:
        """Those of the discrete parents that are charged for, beside so many continuous ones."""
        cdef int v
        cdef double q = 1
        for v in self._discrete:
            q *= max(self.sample.states_with(v, lines + 3 - NEARLY), min(self.arity[v], 2))
        return min(q, 1e280)

    cdef double _charge(self, int further) noexcept nogil:
        """For the family last sorted out, with a `further` discrete parent unless that is -1."""
        cdef int lines = self._members.size() - 1
        cdef double q = self._configurations(lines)
        if further >= 0:
            q *= max(self.sample.states_with(further, lines + 3 - NEARLY), 2)
        cdef double edges = lines + self._discrete.size() + (further >= 0)
        return self.parameter_price * q * (lines + 2) + self.edge_price * edges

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
        width, self.was_floored, self._few_rows = self._members.size(), False, 0
        if <int>self._scales.size() < width:
            self._matrix.resize(<size_t>width * width)
            self._scales.resize(width)
            self._scratch.resize(width)
        return width

    cdef double family(self, int child, const int* parents, int size) except? -1 nogil:
        cdef int p, width = self._sort_out(child, parents, size)
        cdef double fit
        cdef bint is_whole
        cdef Moments* moments
        cdef Line line
        if not self.is_bge and width > 1 and self.rows < width + 2 - NEARLY:
            return -INFINITY
        if not self._discrete.empty():
            moments = self._moments(1, &is_whole)
            # As if a few families shared each pass. It must not depend on what this thread happens to keep.
            self._cycles += 2 * self.sample.records
            fit = self._by_configuration(moments, is_whole)
            return (self._by_rows() if isnan(fit) else fit) - self._charge(-1)
        line.residual, line.log_det = self._whole_residual(), 0
        if isnan(line.residual):
            self._precise_line(self.rows, &line)
        elif self.is_bge:
            for p in range(size):
                line.log_det += log(self._matrix[p * width + p]) + self.log_scales[self._members[p]]
        return self.of_residual(self.column[child], size, line.residual, line.log_det)

    cdef double reach(self, int child, const int* parents, int size) except? -1 nogil:
        """It must be the last family scored. Rows that are too few for a line stay so in every superset."""
        cdef const double* ceiling = self.ceilings + 2 * self.column[child]
        cdef int lines = self._members.size() - 1
        if self.is_bge:
            return INFINITY
        if self.rows < lines + (4 if self.sample is None else 3) - NEARLY and (lines or self.sample is None):
            return -INFINITY
        cdef double fit = self.rows * ceiling[0]
        if self._few_rows:
            fit += self._few_rows * (ceiling[1] - ceiling[0])
        cdef double parameters = self._configurations(self.columns - 1) * (lines + 3)
        return fit - self.parameter_price * parameters - self.edge_price * (size + 1)

    def least_variance(self, int child, parents):
        """No family of some of these continuous parents leaves a smaller one, on the child's scale."""
        cdef vector[int] members = parents
        cdef double residual = 0
        with nogil:
            if self.is_sound_for(child, members.data(), members.size()):
                residual = self._matrix[self._members.size() * self._members.size() - 1]
            elif self.precise.is_reduced:
                residual = self.free_residual(child, members.data(), members.size())
        return max(residual / self.rows, self.floors[self.column[child]])

    def is_sound_table(self):
        """Whether doubles are enough for each column given all the others, whatever its floor."""
        cdef int size = self.columns - 1
        if not self.is_sound_for(self.variable[size], self.variable.data(), size):
            return False
        cdef double residual = self._whole_residual()
        return residual > self.least_residual(size, self.rows) or self.diagonal[size] == 0

    cdef bint is_sound_for(self, int child, const int* parents, int size) except -1 nogil:
        """Whether doubles are enough for these continuous parents, and so for each subset of them."""
        self._sort_out(child, parents, size)
        return not isnan(self._whole_residual())

    cdef double free_residual(self, int child, const int* parents, int size) except? -1 nogil:
        """On continuous parents, of which none is dropped."""
        cdef Line line
        self._sort_out(child, parents, size)
        self._precise_line(0, &line)
        return line.residual

    cdef int _precise_line(self, double rows, Line* line) except -1 nogil:
        cdef Columns table
        cdef double width = self._members.size() + 1
        cdef double height = self.columns if self.precise.is_reduced else self.precise.records
        self._cycles += 2000 + 10 * width * width * height
        self.precise.of_all(self._members, &table)
        return self.precise.fit(self._members, &table, table.height, rows, line)

    cdef double _whole_residual(self) noexcept nogil:
        cdef int i, j, width = self._members.size()
        if not self.has_scatter:
            return NAN
        self._cycles += cycles_of(width)
        for i in range(width):
            for j in range(i + 1):
                self._matrix[i * width + j] = self.scatter[
                    <size_t>self._members[i] * self.columns + self._members[j]
                ]
        return self._residual(self.rows, False)

    cdef double _residual(self, double rows, bint is_part) noexcept nogil:
        """Of the last member on the others, by elimination in `_matrix`. NaN if that is not sound."""
        cdef int i, width = self._members.size()
        cdef double* matrix = self._matrix.data()
        cdef double* scales = self._scales.data()
        for i in range(width):
            scales[i] = matrix[i * width + i]
            if scales[i]:  # or it is constant
                scales[i] += rows * (self.margins[self._members[i]] + is_part * SHIFTED)
        if not eliminate(matrix, width, scales):
            return NAN
        cdef double residual = matrix[width * width - 1]
        cdef double floor = self.least_residual(self._members.back(), rows)
        if self.is_sound and not is_part:
            return residual
        return residual if is_sound(matrix, width, scales, floor, self.limit, self._scratch.data()) else NAN

    cdef double _by_configuration(self, Moments* moments, bint is_whole) except? -1 nogil:
        """The log-likelihood from the moments of every column, or of the members. NaN if it is not sound."""
        cdef int i, j, v, width = self._members.size(), own = self._members.back()
        cdef Py_ssize_t configuration
        cdef double mean, residual, errors = 0, total = 0
        cdef const double* sums
        self._cycles += moments.configurations * cycles_of(width)
        self._places.clear()
        for v in self._members:
            if not is_whole:
                v = lower_bound(self._rising.begin(), self._rising.end(), v) - self._rising.begin()
            self._places.push_back(v + 1)
        cdef const int* places = self._places.data()
        self._few.assign(width * width, 0)
        self._few_rows = 0
        for configuration in range(moments.configurations):
            sums = &moments.sums[configuration * moments.stride]
            for i in range(width):
                for j in range(i + 1):
                    self._matrix[i * width + j] = sums[packed(places[i], places[j])]
            if sums[0] >= width + 2 - NEARLY:
                residual = self._residual(sums[0], True)
                if isnan(residual):
                    return NAN
                total += self._fit(own, residual, sums[0])
                continue
            self._few_rows += sums[0]
            for i in range(width):
                mean = sums[packed(places[i], 0)] / sums[0]
                for j in range(i + 1):  # about the table's means, which are 0
                    self._few[i * width + j] += self._matrix[i * width + j]
                    self._few[i * width + j] += mean * sums[packed(places[j], 0)]
        if not self._few_rows:
            return total
        residual = self._whole_residual()
        if isnan(residual):
            return NAN
        cdef double* line = self._scratch.data()  # each member's weight in a row's error
        for j in reversed(range(width)):
            line[j] = j == width - 1
            for i in range(j + 1, width):
                line[j] -= line[i] * self._matrix[i * width + j] / self._matrix[j * width + j]
            for i in range(j, width):
                errors += (1 + (i > j)) * line[i] * line[j] * self._few[i * width + j]
        return total + self._pooled_fit(own, residual, errors)

    cdef double _by_rows(self) except? -1 nogil:
        """As `_by_configuration`, in 32 digits."""
        cdef vector[int] cell, few
        cdef vector[vector[int]] groups
        cdef Columns table, whole, both
        cdef Line line
        cdef int j, record, width = self._members.size(), own = self._members.back()
        cdef size_t group
        cdef double rows, total = 0
        self._cycles += (10.0 * width * width + 100) * self.sample.records
        self.was_floored, self._few_rows = False, 0
        groups.resize(self.sample.divide(self._discrete, cell))
        for record in range(<int>self.sample.records):
            groups[cell[record]].push_back(record)
        for group in range(groups.size()):
            rows = 0
            for record in groups[group]:
                rows += self.sample.weights[record]
            if rows < width + 2 - NEARLY:
                self._few_rows += rows
                few.insert(few.end(), groups[group].begin(), groups[group].end())
                continue
            self.precise.of_records(self._members, groups[group].data(), groups[group].size(), &table)
            self.precise.fit(self._members, &table, table.height, rows, &line)
            total += self._fit(own, line.residual, rows)
        if few.empty():
            return total
        self.precise.of_all(self._members, &whole)
        self.precise.of_records(self._members, few.data(), few.size(), &table)
        both.clear(whole.height + width + 1, width + 1)
        for j in range(width + 1):
            both.copy(0, j, whole, j, whole.height)
            both.copy(whole.height, j, table, j, width + 1)
        self.precise.fit(self._members, &both, whole.height, self.rows, &line)
        return total + self._pooled_fit(own, line.residual, line.beyond)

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
        if self._rent[key] > stride and 32 * stride * self._block.configurations < self._most_bytes:
            self.sample.gather(self._discrete, self._every_column, &self._kept[key])
            self._bytes += 8 * self._kept[key].sums.size()
        return &self._block

    cdef double neighbours(
        self, int child, const int* parents, int size, const uint8_t* optional, bint may_add, double* gains,
        const int32_t* flag
    ) except? -1 nogil:
        cdef int u
        cdef bint is_whole
        cdef double log_det, score = NAN
        cdef vector[uint8_t] lines
        cdef vector[int] further
        for u in range(<int>self.column.size() if may_add and self.columns < <int>self.column.size() else 0):
            lines.push_back(<bint>optional[u] & (self.column[u] >= 0))
            if optional[u] and self.column[u] < 0 and not binary_search(parents, parents + size, u):
                further.push_back(u)
        if self.has_scatter and self._project(self.column[child], parents, size, &log_det):
            score = self._by_factor(child, parents, size, optional, may_add, log_det, gains, flag)
        if isnan(score):
            if may_add and self._sort_out(child, parents, size) and not self._discrete.empty():
                self._moments(self.columns, &is_whole)
            elif may_add:
                self.family(child, parents, size)
                may_add = not self.was_floored
            optional = optional if lines.empty() else lines.data()
            score = FamilyScorer.neighbours(self, child, parents, size, optional, may_add, gains, flag)
        if not further.empty() and score > -INFINITY:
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
            gains[further[i]] = NAN
            if is_gathered:
                gains[further[i]] = self._by_configuration(&self._each[i], False) - self._charge(further[i])
        for i in range(further.size()):
            if isnan(gains[further[i]]):
                gains[further[i]] = score
                if not stopped(flag):
                    self.add_parent(child, parents, size, &further[i], 1, gains + further[i], flag)
            gains[further[i]] -= score
        return 0

    cdef double _by_factor(
        self, int child, const int* parents, int size, const uint8_t* optional, bint may_add, double log_det,
        double* gains, const int32_t* flag
    ) except? -1 nogil:
        """Where the parents are continuous, one Cholesky factor serves all such. NaN if it is too rough."""
        cdef int j, v, own = self.column[child]
        cdef double pivot, smaller
        cdef const double* residuals = self._residuals.data()
        cdef const double* covariances = self._covariances.data()
        cdef double residual = residuals[own], score = self.of_residual(own, size, residual, log_det)
        cdef double inflation = self._drops(own, parents, size, log_det, score, gains)
        if not inflation < ROUGH:
            return NAN
        cdef double exact = score if inflation < self.limit else self.family(child, parents, size)
        cdef double floor = self.least_residual(own, self.rows)
        # A likelihood gains at most rows / 2 * (residual / smaller - 1), which spares most logarithms.
        cdef double needed = 0
        if not self.is_bge:
            needed = self.parameter_price + self.edge_price
            needed *= residual / (needed + self.rows / 2)
        for j in range(self.columns if may_add and (self.is_bge or residual > floor) else 0):
            v, pivot = self.variable[j], residuals[j]
            if covariances[j] * covariances[j] < needed * pivot and pivot * ROUGH > self.diagonal[j]:
                continue
            if not optional[v] or not self.diagonal[j] or binary_search(parents, parents + size, v):
                continue
            smaller = residual - covariances[j] * covariances[j] / pivot
            if pivot * ROUGH > self.diagonal[j] and max(smaller, floor) * ROUGH > self.diagonal[own]:
                pivot = log_det + log(pivot) + self.log_scales[j] if self.is_bge else 0
                gains[v] = self.of_residual(own, size + 1, smaller, pivot) - score
                self._cycles += 40
            elif not stopped(flag):
                self.add_parent(child, parents, size, &v, 1, gains + v, flag)
                gains[v] -= exact
        return exact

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
            if p < 0 or not residuals[p] * ROUGH > self.diagonal[p]:
                return False
            pivot = residuals[p]
            if self.is_bge:
                log_det[0] += log(pivot) + self.log_scales[p]
            if i >= <int>self._factored.size() or self._factored[i] != p:  # or the last family began alike
                self._factored.resize(i)
                self._factored.push_back(p)
                factor_row(self._factor.data(), self.scatter + <size_t>p * d, p, 1 / sqrt(pivot), i, d)
            take_out_row(residuals, self._covariances.data(), &self._factor[<size_t>i * d], own, d)
        return True

    cdef double _drops(
        self, int own, const int* parents, int size, double log_det, double score, double* gains
    ) except? -1 nogil:
        """Dropping a parent adds its squared coefficient, over its entry on the inverse's diagonal.

        Returns the trace of the family's scaled inverse.
        """
        cdef int i, j, m, p
        cdef size_t d = self.columns
        cdef double entry, diagonal, weight, smaller_det = 0
        cdef double residual = max(self._residuals[own], self.least_residual(own, self.rows))
        cdef double inflation = (self.diagonal[own] + self.rows * self.margins[own]) / residual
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
            p = self.column[parents[j]]
            entry = diagonal + weight * weight / residual
            inflation += (self.diagonal[p] + self.rows * self.margins[p]) * entry
            if self.is_bge:
                smaller_det = log_det + log(diagonal) - self.log_scales[p]
            entry = self._residuals[own] + weight * weight / diagonal
            gains[parents[j]] = self.of_residual(own, size - 1, entry, smaller_det) - score
        return inflation
