"""Inequalities that every DAG obeys, over one weight for each parent set. All coefficients are whole."""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcmp
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, as_array, mix


@cython.final
cdef class Inequalities:
    """Rows are known by number. `columns` are int32 set numbers, and `weights` float64 beside them."""

    def __init__(self, sets):
        self._sets, self.n = sets, sets.variables
        self.first, self.starts = <int64_t*>address(sets.first, 8), <int64_t*>address(sets.starts, 8)
        self.members, self.children = <int*>address(sets.members, 4), <int*>address(sets.children, 4)
        self.selected.resize(self.n)

    def __len__(self):
        return self.rows.size()

    def limit(self, int number):
        return self.rows[number].limit

    def cluster(self, int k, variables):
        """At most len(variables) - k of these have k or more parents among them."""
        return self._counting(variables, variables, k, len(variables) - k)

    def edge(self, int parent, int child):
        """The weight of one edge is at most 1: no cut, but something to branch on."""
        return self._counting([child], [parent], 1, 1)

    def _counting(self, vector[int] children, vector[int] parents, int k, int limit):
        cdef vector[uint8_t] is_inside
        cdef Row row
        cdef int v, inside, number
        cdef int64_t i, j
        with nogil:
            is_inside.resize(self.n)
            for v in parents:
                is_inside[v] = True
            row.limit, row.variables = limit, children
            for v in children:
                for i in range(self.first[v], self.first[v + 1]):
                    inside = 0
                    for j in range(self.starts[i], self.starts[i + 1]):
                        inside += is_inside[self.members[j]]
                    row.coefficients.push_back(inside >= k)
            number = self.store(&row)
        return number

    cdef int store(self, Row* row) except -1 nogil:
        """The number of this row, or of an equal one."""
        cdef size_t i
        cdef int v
        cdef Row* old
        row.digest = row.limit
        for v in row.variables:
            row.digest = mix(row.digest + v)
        for i in range(row.coefficients.size()):
            row.digest = row.digest * 0x9e3779b97f4a7c15ULL + row.coefficients[i]
        self.steps += 12 * row.coefficients.size()
        if self._number_of.count(row.digest):
            old = &self.rows[self._number_of[row.digest]]
            if old.limit == row.limit and old.variables == row.variables and not memcmp(
                old.coefficients.data(), row.coefficients.data(), row.coefficients.size()
            ):
                return self._number_of[row.digest]
        self._number_of[row.digest] = self.rows.size()
        self.rows.push_back(row[0])
        self.bytes += row.coefficients.size() + 4 * row.variables.size()
        return self.rows.size() - 1

    def forget(self, numbers):
        """Empty these rows. They keep their numbers, and then hold for every DAG."""
        cdef Row nothing
        cdef Row* row
        for number in numbers:
            row = &self.rows[number]
            self.bytes -= row.coefficients.size() + 4 * row.variables.size()
            if self._number_of.count(row.digest) and self._number_of[row.digest] == <int>number:
                self._number_of.erase(row.digest)
            nothing.variables.swap(row.variables)
            nothing.coefficients.swap(row.coefficients)
            nothing.variables.clear()
            nothing.coefficients.clear()
            nothing.variables.shrink_to_fit()
            nothing.coefficients.shrink_to_fit()

    cdef int select(self, const int* columns, int count) except -1 nogil:
        cdef int i
        self.selection = columns
        for i in range(self.n):
            self.selected[i].clear()
        for i in range(count):
            self.selected[self.children[columns[i]]].push_back(i)
        return 0

    cdef double activity(self, int number, const double* weights) noexcept nogil:
        cdef const uint8_t* block = self.rows[number].coefficients.data()
        cdef double total = 0
        cdef int v, i
        for v in self.rows[number].variables:
            for i in self.selected[v]:
                total += weights[i] * block[self.selection[i] - self.first[v]]
            block += self.first[v + 1] - self.first[v]
        self.steps += 12 * self.rows[number].variables.size()
        return total

    def broken(self, columns, weights):
        """(excess over the square root of its number of variables, number) for each row that is broken."""
        cdef const double* weight = <const double*>address(weights, 8)
        cdef int number
        cdef double excess
        self.select(<const int*>address(columns, 4), len(columns))
        found = []
        for number in range(<int>self.rows.size()):
            excess = self.activity(number, weight) - self.rows[number].limit
            if excess > 0.005:
                found.append((excess / sqrt(self.rows[number].variables.size()), number))
        return found

    def entries(self, numbers, columns):
        """Those rows at those columns, as the starts, positions and values of a compressed-row matrix."""
        cdef vector[int] wanted = numbers, starts, positions
        cdef vector[double] values
        cdef const uint8_t* block
        cdef int number, v, i
        self.select(<const int*>address(columns, 4), len(columns))
        with nogil:
            for number in wanted:
                starts.push_back(positions.size())
                block = self.rows[number].coefficients.data()
                for v in self.rows[number].variables:
                    for i in self.selected[v]:
                        if block[self.selection[i] - self.first[v]]:
                            positions.push_back(i)
                            values.push_back(block[self.selection[i] - self.first[v]])
                    block += self.first[v + 1] - self.first[v]
            starts.push_back(positions.size())
        return (
            as_array(starts.data(), starts.size(), "int32"),
            as_array(positions.data(), positions.size(), "int32"),
            as_array(values.data(), values.size(), "float64"),
        )

    def impose(self, int number, bint value, losses):
        """Give an infinite loss to the sets that a row, whose limit is 1, rules out by having this value."""
        cdef double* loss = <double*>address(losses, 8)
        cdef const uint8_t* block = self.rows[number].coefficients.data()
        cdef int v
        cdef int64_t i
        if value and self.rows[number].variables.size() != 1:
            return
        for v in self.rows[number].variables:
            for i in range(self.first[v], self.first[v + 1]):
                if block[i - self.first[v]] != value:
                    loss[i] = INFINITY
            block += self.first[v + 1] - self.first[v]

    def price(self, numbers, multipliers, losses):
        """The Lagrangian bound on the total loss. `losses` become what each set would add to that bound.

        It holds for any multipliers that are not negative, and for negative ones on rows held at their
        limit. So it rests on this sum alone, and on no tolerance of the solver that proposed them.
        """
        cdef vector[int] wanted = numbers
        cdef const double* multiplier = <const double*>address(multipliers, 8)
        cdef double* loss = <double*>address(losses, 8)
        cdef const uint8_t* block
        cdef double* own
        cdef double y, least, bound = 0, size = 0
        cdef size_t r
        cdef int v
        cdef int64_t i, count
        with nogil:
            for r in range(wanted.size()):
                y, block = multiplier[r], self.rows[wanted[r]].coefficients.data()
                bound -= y * self.rows[wanted[r]].limit
                size += max(y, -y) * (self.rows[wanted[r]].limit + 1)
                self.steps += self.rows[wanted[r]].coefficients.size()
                for v in self.rows[wanted[r]].variables:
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
