"""A first network of continuous variables, found from its last variable backwards.

The precision matrix has an entry for each edge, and for each two parents of one child. Summing out a variable
that has no child removes entries, and summing out any other adds some. So the next to go is the one that
leaves the fewest: the removal and fill of Squires, Amaniampong and Uhler, "Efficient permutation discovery in
causal DAGs" (2020). Here an entry too weak to pay for an edge counts in proportion, which needs no test.
"""

cimport cython
from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport int32_t, uint8_t
from libcpp.algorithm cimport min_element, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, flag_of
from fastbn._runtime.platform cimport stopped

cdef double RIDGE = 1e-9  # of a variance, so that copies and totals leave an inverse

cdef enum:
    MOST_NEIGHBOURS = 128


def peel(scatter, double rows, double price, optional, required, int max_parents, flag):
    """An order, and each variable's parents under it, where an edge costs `price`. None if it is stopped."""
    cdef Peeler peeler = Peeler(scatter, rows, price, optional, required, max_parents)
    cdef const int32_t* stop = flag_of(flag)
    with nogil:
        peeler.invert(stop)
        while not peeler.left.empty() and not stopped(stop):
            peeler.take_out(peeler.choose())
    return (peeler.order[::-1], list(map(tuple, peeler.parents))) if peeler.left.empty() else None


@cython.final
@cython.internal
cdef class Peeler:
    cdef Py_ssize_t n
    cdef int max_parents
    cdef double worth, faint  # of a squared partial correlation, in edges; the least that is looked at
    cdef const uint8_t* optional
    cdef vector[double] matrix, roots, fills  # `roots` are the diagonal's, inverted
    cdef vector[int] left, order, children, updated  # the required children that are left; a fill's step
    cdef vector[vector[int]] parents
    cdef vector[pair[double, int]] near
    cdef vector[double] row, shares, shrinks

    def __init__(self, scatter, double rows, double price, optional, required, int max_parents):
        cdef const double* sums = <const double*>address(scatter, 8)
        self.n, self.max_parents, self.parents = len(scatter), max_parents, required
        self.optional, self.worth = <const uint8_t*>address(optional, 1), rows / 2 / price
        self.faint = min(max(log(self.n / 8.0) / price, 0.1), 1)  # chance passes it a few times in a row
        self.matrix.assign(sums, sums + self.n * self.n)
        self.left = range(self.n)
        self.roots.resize(self.n)
        self.fills.assign(self.n, -INFINITY)
        self.updated.assign(self.n, -1)
        self.children.resize(self.n)
        for own in required:
            for parent in own:
                self.children[parent] += 1

    cdef int invert(self, const int32_t* flag) except -1 nogil:
        """By sweeping each pivot in turn, which leaves minus the inverse."""
        cdef Py_ssize_t i, j, n = self.n
        cdef double pivot
        cdef double* matrix = self.matrix.data()
        for i in range(n):
            self.roots[i] = 1 / sqrt(matrix[i * n + i]) if matrix[i * n + i] > 0 else 0
        for i in range(n):
            for j in range(n):
                matrix[i * n + j] *= self.roots[i] * self.roots[j]
            matrix[i * n + i] = 1 + RIDGE
        for i in range(n):
            if stopped(flag):
                break
            pivot = max(matrix[i * n + i], RIDGE)
            self._eliminate(i, pivot)
            for j in range(n):
                matrix[i * n + j] = matrix[j * n + i] = self.row[j] / pivot
            matrix[i * n + i] = -1 / pivot
        for i in range(n * n):
            matrix[i] = -matrix[i]
        self._find_roots()
        return 0

    cdef int _eliminate(self, Py_ssize_t v, double pivot) except -1 nogil:
        cdef Py_ssize_t i, j, n = self.n
        self.row.assign(self.matrix.begin() + v * n, self.matrix.begin() + (v + 1) * n)
        cdef const double* row = self.row.data()
        cdef double* own
        cdef double factor
        for i in self.left:
            own, factor = &self.matrix[i * n], row[i] / pivot
            for j in range(n):
                own[j] -= factor * row[j]
        return 0

    cdef void _find_roots(self) noexcept nogil:
        cdef Py_ssize_t v
        for v in self.left:
            self.roots[v] = 1 / sqrt(max(self.matrix[v * self.n + v], 0.5))  # only rounding takes it below 1

    cdef inline double _partial(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return self.matrix[a * self.n + b] * self.roots[a] * self.roots[b]

    cdef int _find_near(self, int v) except -1 nogil:
        """List the neighbours of v, strongest first, each after minus its worth."""
        cdef int u
        cdef double worth
        self.near.clear()
        for u in self.left:
            worth = self.worth * self._partial(v, u) * self._partial(v, u)
            if worth > self.faint and u != v:
                self.near.push_back(pair[double, int](-worth, u))
        sort(self.near.begin(), self.near.end())
        self.near.resize(min(self.near.size(), <size_t>MOST_NEIGHBOURS))
        return 0

    cdef double _fill(self, int v) except? -1 nogil:
        """The entries that summing out v adds among its neighbours, and the edges that constraints lose."""
        cdef int i, j, u
        cdef double share, before, after, fill = 0
        if self.children[v]:
            return INFINITY
        self._find_near(v)
        self.shares.clear()
        self.shrinks.clear()
        for i in range(<int>self.near.size()):
            u = self.near[i].second
            share = self._partial(v, u)
            self.shares.push_back(share)
            self.shrinks.push_back(1 / max(1 - share * share, RIDGE))
            if self.optional[u * self.n + v] and not self.optional[v * self.n + u]:
                fill -= self.near[i].first
            for j in range(i):
                before = self._partial(u, self.near[j].second)
                after = before - share * self.shares[j]
                fill += min(self.worth * after * after * self.shrinks[i] * self.shrinks[j], 1.0)
                fill -= min(self.worth * before * before, 1.0)
        return fill

    cdef int choose(self) except -1 nogil:
        """Most fills change little in a step, so only the least is brought up to date, until one stays so."""
        cdef int v, step = self.order.size()
        while True:
            v = min_element(self.fills.begin(), self.fills.end()) - self.fills.begin()
            if self.updated[v] == step:
                return v
            self.fills[v], self.updated[v] = self._fill(v), step

    cdef int take_out(self, int v) except -1 nogil:
        cdef vector[int]* parents = &self.parents[v]
        cdef pair[double, int] neighbour
        cdef int u, place = 0
        for u in parents[0]:
            self.children[u] -= 1
            self.fills[u] = -INFINITY
        self._find_near(v)
        for neighbour in self.near:
            if neighbour.first < -1:
                u = neighbour.second
                self.fills[u] = -INFINITY
                if self.optional[v * self.n + u] and <int>parents.size() < self.max_parents:
                    parents.push_back(u)
        sort(parents.begin(), parents.end())
        while self.left[place] != v:
            place += 1
        self.left.erase(self.left.begin() + place)
        self.order.push_back(v)
        self.fills[v] = INFINITY
        self._eliminate(v, max(self.matrix[v * self.n + v], 0.5))
        self._find_roots()
        return 0
