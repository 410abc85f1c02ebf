"""Inequalities that every DAG obeys, over one weight for each parent set. All coefficients are whole."""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport nth_element, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, as_array, mix


@cython.final
cdef class Inequality:
    """It never changes, so threads share it. One with the same `digest` need not be kept beside it."""

    @property
    def limit(self):
        return self.row.limit

    @property
    def variables(self):
        return self.row.variables

    @property
    def bytes(self):
        return 300 + self.row.coefficients.size() + 4 * self.row.variables.size()


cdef uint64_t digest_of(RowPointer row) noexcept nogil:
    cdef uint64_t word, digest = row.limit
    cdef size_t i, size = row.coefficients.size()
    for i in range(row.variables.size()):
        digest = mix(digest + row.variables[i] + 1)
    for i in range(0, size, 8):
        word = 0
        memcpy(&word, row.coefficients.data() + i, 8 if i + 8 <= size else size - i)
        digest = mix(digest + word + 1)
    return digest


cdef Inequality taken(Row* row, uint64_t digest):
    cdef Inequality made = Inequality.__new__(Inequality)
    made.digest, made.row.limit = digest, row.limit
    made.row.variables.swap(row.variables)
    made.row.coefficients.swap(row.coefficients)
    return made


cdef vector[RowPointer] rows_of(list inequalities) except *:
    cdef vector[RowPointer] rows
    for own in inequalities:
        rows.push_back(&(<Inequality?>own).row)
    return rows


@cython.final
cdef class Inequalities:
    """One thread's means of making and using them. `columns` are int32 set numbers, beside `weights`."""

    def __init__(self, sets):
        self._sets, self.n = sets, sets.variables
        self.first, self.starts = <int64_t*>address(sets.first, 8), <int64_t*>address(sets.starts, 8)
        self.members, self.children = <int*>address(sets.members, 4), <int*>address(sets.children, 4)
        self.selected.resize(self.n)

    def cluster(self, int k, variables):
        """At most len(variables) - k of these have k or more parents among them."""
        cdef Inequality made = self._counting(variables, variables, k, len(variables) - k)
        made.k = k
        return made

    def edge(self, int parent, int child):
        """The weight of one edge is at most 1: no cut, but something to branch on."""
        return self._counting([child], [parent], 1, 1)

    def _counting(self, vector[int] children, vector[int] parents, int k, int limit):
        cdef vector[uint8_t] is_inside
        cdef vector[int] before  # the members inside, among a child's first so many
        cdef const int64_t* starts = self.starts
        cdef Row row
        cdef int v, inside
        cdef int64_t i, start, size = 0
        cdef uint8_t* out
        is_inside.resize(self.n)
        for v in parents:
            is_inside[v] = True
        for v in children:
            size += self.first[v + 1] - self.first[v]
        row.limit, row.variables = limit, children
        row.coefficients.resize(size)
        out = row.coefficients.data()
        for v in children:
            start, inside = starts[self.first[v]], 0
            before.resize(starts[self.first[v + 1]] - start + 1)
            for i in range(<int64_t>before.size() - 1):
                inside += is_inside[self.members[start + i]]
                before[i + 1] = inside
            for i in range(self.first[v], self.first[v + 1]):
                out[0] = before[starts[i + 1] - start] - before[starts[i] - start] >= k
                out += 1
        self.steps += 2000 + 8 * size
        return taken(&row, digest_of(&row))

    cdef int select(self, const int* columns, int count) except -1 nogil:
        cdef int i
        self.selection = columns
        for i in range(self.n):
            self.selected[i].clear()
        for i in range(count):
            self.selected[self.children[columns[i]]].push_back(i)
        return 0

    cdef double activity(self, RowPointer row, const double* weights) noexcept nogil:
        cdef const uint8_t* block = row.coefficients.data()
        cdef double total = 0
        cdef size_t j
        cdef int v, i
        for j in range(row.variables.size()):
            v = row.variables[j]
            for i in self.selected[v]:
                total += weights[i] * block[self.selection[i] - self.first[v]]
            block += self.first[v + 1] - self.first[v]
        self.steps += 30 + 20 * row.variables.size()
        return total

    def broken_and_tight(self, list inequalities, columns, weights):
        """Those that the weights break, most for their number of variables first; and those met exactly."""
        cdef const double* weight = <const double*>address(weights, 8)
        cdef vector[RowPointer] rows = rows_of(inequalities)
        cdef vector[pair[double, int]] broken
        cdef vector[int] tight
        cdef int i
        cdef double excess
        self.select(<const int*>address(columns, 4), len(columns))
        with nogil:
            for i in range(<int>rows.size()):
                excess = self.activity(rows[i], weight) - rows[i].limit
                if excess > 0.005:
                    broken.push_back(pair[double, int](-excess / sqrt(rows[i].variables.size()), i))
                elif -1e-6 < excess < 1e-6:
                    tight.push_back(i)
            sort(broken.begin(), broken.end())
        return [inequalities[own.second] for own in broken], [inequalities[i] for i in tight]

    def coefficients(self, Inequality inequality):
        """One for every set."""
        cdef const uint8_t* block = inequality.row.coefficients.data()
        cdef vector[uint8_t] found
        cdef int v
        found.resize(self.first[self.n])
        for v in inequality.row.variables:
            memcpy(found.data() + self.first[v], block, self.first[v + 1] - self.first[v])
            block += self.first[v + 1] - self.first[v]
        return as_array(found.data(), found.size(), "uint8")

    def cheapest(self, losses, int count):
        """For each variable, the numbers of the `count` sets that lose least, but none that is ruled out."""
        cdef const double* loss = <const double*>address(losses, 8)
        cdef vector[pair[double, int]] own
        cdef vector[int] found
        cdef int v, i
        with nogil:
            for v in range(self.n):
                own.clear()
                for i in range(self.first[v], self.first[v + 1]):
                    if loss[i] < INFINITY:
                        own.push_back(pair[double, int](loss[i], i))
                if <int>own.size() > count:
                    nth_element(own.begin(), own.begin() + count, own.end())
                    self.steps += 20 * own.size()
                for i in range(min(<int>own.size(), count)):
                    found.push_back(own[i].second)
        return as_array(found.data(), found.size(), "int32")

    def price(self, list inequalities, multipliers, losses):
        """The Lagrangian bound on the total loss. `losses` become what each set would add to that bound.

        It holds for any multipliers that are not negative, and for negative ones on rows held at their
        limit. So it rests on this sum alone, and on no tolerance of the solver that proposed them.
        """
        cdef vector[RowPointer] rows = rows_of(inequalities)
        cdef const double* multiplier = <const double*>address(multipliers, 8)
        cdef double* loss = <double*>address(losses, 8)
        cdef const uint8_t* block
        cdef double* own
        cdef double y, least, bound = 0, size = 0
        cdef size_t r, j
        cdef int v
        cdef int64_t i, count
        with nogil:
            for r in range(rows.size()):
                y, block = multiplier[r], rows[r].coefficients.data()
                bound -= y * rows[r].limit
                size += max(y, -y) * (rows[r].limit + 1)
                self.steps += rows[r].coefficients.size()
                for j in range(rows[r].variables.size()):
                    v = rows[r].variables[j]
                    own, count = loss + self.first[v], self.first[v + 1] - self.first[v]
                    for i in range(count):
                        own[i] += y * block[i]
                    block += count
            for v in range(self.n):
                least = INFINITY
                for i in range(self.first[v], self.first[v + 1]):
                    least = min(least, loss[i])
                bound += least
                if least < INFINITY:
                    for i in range(self.first[v], self.first[v + 1]):
                        loss[i] -= least
            self.steps += 8 * self.first[self.n]
        return bound - 1e-14 * size  # for rounding in the sums

    def rounded_order(self, columns, weights):
        """An order that takes next the variable with the most weight on sets that are already possible."""
        cdef const int* column = <const int*>address(columns, 4)
        cdef const double* weight = <const double*>address(weights, 8)
        cdef int i, v, best, count = len(columns)
        cdef int64_t j
        cdef vector[int] order, waiting
        cdef vector[vector[int]] users
        cdef vector[double] possible
        with nogil:
            users.resize(self.n)
            possible.resize(self.n)
            for i in range(count):
                waiting.push_back(self.starts[column[i] + 1] - self.starts[column[i]])
                possible[self.children[column[i]]] += weight[i] * (waiting[i] == 0)
                for j in range(self.starts[column[i]], self.starts[column[i] + 1]):
                    users[self.members[j]].push_back(i)
            while <int>order.size() < self.n:
                best = 0
                for v in range(self.n):
                    if possible[v] > possible[best]:
                        best = v
                order.push_back(best)
                possible[best] = -INFINITY
                for i in users[best]:
                    waiting[i] -= 1
                    possible[self.children[column[i]]] += weight[i] * (waiting[i] == 0)
        return order
