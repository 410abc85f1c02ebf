"""Elimination orders for exact inference, by greedy weighted min-fill.

When the greedy order is costly, randomised repeats look for a cheaper one, for a small share of the time
that using it would take: Kask, Gelfand, Otten and Dechter, "Pushing the power of stochastic greedy ordering
schemes for inference in graphical models" (AAAI 2011). The randomness has a fixed seed.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libcpp.algorithm cimport binary_search, lower_bound
from libcpp.vector cimport vector

from fastbn._runtime.draws cimport next_uniform
from fastbn._runtime.platform cimport stopped

cdef int MOST_ATTEMPTS = 200
cdef double CELLS_PER_ATTEMPT = 2000  # for each vertex: a few times what an attempt takes, in table cells
cdef size_t SCAN_RATIO = 8  # a binary search costs as much as reading this many neighbours
cdef double HOPELESS = 1e15  # a table of this size is never built, so its fill is not worth counting


cdef inline bint link(vector[int]& ascending, int vertex) except -1 nogil:
    """Insert the vertex, and say whether it is new."""
    cdef size_t place = lower_bound(ascending.begin(), ascending.end(), vertex) - ascending.begin()
    if place < ascending.size() and ascending[place] == vertex:
        return False
    ascending.insert(ascending.begin() + place, vertex)
    return True


cdef inline bint holds(vector[int]& ascending, int vertex) noexcept nogil:
    return binary_search(ascending.begin(), ascending.end(), vertex)


@cython.final
cdef class Eliminator:
    """Call `clear`, `add_vertex` and `add_clique`, then `solve`. Memory is reused from problem to problem."""

    cdef int clear(self, int kept) except -1 nogil:
        self.size = 0
        self.kept = kept
        self.arity.clear()
        return 0

    cdef int add_vertex(self, int arity) except -1 nogil:
        if self.graph.size() == <size_t>self.size:
            self.graph.resize(self.size + 1)
            self.neighbours.resize(self.size + 1)
            self.rating.resize(self.size + 1)
            self.marks.push_back(0)
        self.graph[self.size].clear()
        self.arity.push_back(arity)
        self.size += 1
        return self.size - 1

    cdef int add_clique(self, const int* members, int count) except -1 nogil:
        cdef int i, j
        for i in range(count):
            for j in range(i):
                if link(self.graph[members[i]], members[j]):
                    link(self.graph[members[j]], members[i])
        return 0

    cdef double solve(self, double ceiling, const int32_t* stop) except -1 nogil:
        """Fill `order` and `neighbours`, and return the total size of the tables that the order builds.

        That is infinite, and the order incomplete, if the greedy order reaches `ceiling` or `stop` is set.
        """
        cdef double cost, least = self.attempt(0, ceiling, stop)
        cdef int number = 1, best = 0
        while number < MOST_ATTEMPTS and number * self.size * CELLS_PER_ATTEMPT < least < HOPELESS:
            cost = self.attempt(number, least, stop)
            if cost < least:
                least, best = cost, number
            number += 1
        return least if number == 1 else self.attempt(best, INFINITY, stop)

    cdef double attempt(self, int number, double ceiling, const int32_t* stop) except -1 nogil:
        """One greedy order. It is given up, at an infinite cost, when its cost reaches `ceiling`."""
        cdef double cost = 0
        cdef Candidate candidate
        cdef int vertex
        self.noise = number
        self.order.clear()
        self.stale.clear()
        self.is_stale.assign(self.size, False)
        self.is_eliminated.assign(self.size, False)
        while not self.queue.empty():
            self.queue.pop()
        for vertex in range(self.size):
            self.neighbours[vertex] = self.graph[vertex]
            self.mark_stale(vertex)
        while self.order.size() < <size_t>(self.size - self.kept):
            for vertex in self.stale:
                self.rate(vertex, number)
            self.stale.clear()
            candidate = self.queue.top()
            self.queue.pop()
            vertex = -candidate.second
            if self.is_eliminated[vertex] or candidate != self.rating[vertex]:
                continue
            cost += self.table_size(vertex)
            if cost >= ceiling or stopped(stop):
                return INFINITY
            self.eliminate(vertex)
        return cost

    cdef int rate(self, int vertex, int number) except -1 nogil:
        """Queue the vertex by the edges that eliminating it would add, then by the size of its table.

        Even attempts weigh an edge by its ends' arities. The queue gives its largest first, hence the signs.
        """
        cdef double cells = self.table_size(vertex)
        cdef double fill = self.fill(vertex, number % 2 == 0) if cells < HOPELESS else INFINITY
        if number > 1:
            fill *= 1 + next_uniform(&self.noise)
        self.rating[vertex].first.first = -fill
        self.rating[vertex].first.second = -cells
        self.rating[vertex].second = -vertex
        self.queue.push(self.rating[vertex])
        self.is_stale[vertex] = False
        return 0

    cdef double fill(self, int vertex, bint weighted) noexcept nogil:
        """The weight of the edges that are absent among the vertex's neighbours."""
        cdef const int* around = self.neighbours[vertex].data()
        cdef double* marks = self.marks.data()
        cdef double fill = 0, earlier = 0, linked
        cdef size_t i, j, count = self.neighbours[vertex].size()
        cdef int a, b
        for i in range(count):
            a = around[i]
            linked = 0
            if self.neighbours[a].size() > SCAN_RATIO * i:
                for j in range(i):
                    linked += marks[around[j]] * holds(self.neighbours[a], around[j])
            else:
                for b in self.neighbours[a]:
                    linked += marks[b]
            marks[a] = self.arity[a] if weighted else 1
            fill += marks[a] * (earlier - linked)
            earlier += marks[a]
        for i in range(count):
            marks[around[i]] = 0
        return fill

    cdef int eliminate(self, int vertex) except -1 nogil:
        cdef const int* around = self.neighbours[vertex].data()
        cdef int a, b, other
        cdef size_t i, j
        self.is_eliminated[vertex] = True
        self.order.push_back(vertex)
        for i in range(self.neighbours[vertex].size()):
            a = around[i]
            self.neighbours[a].erase(
                lower_bound(self.neighbours[a].begin(), self.neighbours[a].end(), vertex)
            )
            self.mark_stale(a)
            for j in range(i):
                b = around[j]
                if link(self.neighbours[a], b):
                    link(self.neighbours[b], a)
                    for other in self.neighbours[a]:
                        if not self.is_stale[other] and holds(self.neighbours[b], other):
                            self.mark_stale(other)
        return 0

    cdef int mark_stale(self, int vertex) except -1 nogil:
        if vertex >= self.kept and not self.is_stale[vertex]:
            self.is_stale[vertex] = True
            self.stale.push_back(vertex)
        return 0

    cdef double table_size(self, int vertex) noexcept nogil:
        cdef double cells = self.arity[vertex]
        cdef int other
        for other in self.neighbours[vertex]:
            cells *= self.arity[other]
            if cells == INFINITY:
                break
        return cells


def elimination_order(arities, families, int kept, double ceiling):
    """Of all variables but the first `kept`, and the total size of its tables: infinite from `ceiling` on.

    A family is a list of variables.
    """
    cdef Eliminator eliminator = Eliminator()
    cdef vector[int] members
    cdef int32_t never = 0
    eliminator.clear(kept)
    for arity in arities:
        eliminator.add_vertex(arity)
    for family in families:
        members = family
        eliminator.add_clique(members.data(), members.size())
    cells = eliminator.solve(ceiling, &never)
    return eliminator.order, cells


def elimination_cost(arities, families):
    return elimination_order(arities, families, 0, INFINITY)[1]
