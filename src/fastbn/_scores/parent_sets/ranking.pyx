"""Passes over scored parent sets, in time and memory that suit millions of them."""

import numpy as np

from libc.math cimport floor, ldexp
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._graph.ties cimport Size, is_simpler
from fastbn._runtime.buffers cimport address, as_array

cdef enum:
    MOST_RIVALS = 1000  # keeping a dominated set costs time but never the answer, so the check is bounded


cdef struct Tied:
    int64_t index
    Size size


cdef bint goes_first(const Tied& a, const Tied& b) noexcept nogil:
    return is_simpler(a.size, b.size) or (not is_simpler(b.size, a.size) and a.index < b.index)


cdef inline double band(double score, double tolerance) noexcept nogil:
    """A long run of near ties must not let a set outrank one that is plainly better, so ties end here."""
    return floor(score / (64 * tolerance) + 0.3183098861837907)


cdef inline double power_of_two(int exponent) noexcept nogil:
    return <double>(1ULL << exponent) if exponent < 63 else ldexp(1, min(exponent, 1000))


def ranked(
    own, arities, double tolerance, ranked_scores, ranked_configurations, ranked_sizes, ranked_members
):
    """Copy one child's (scores, sizes, members) by falling score, with the simplest first among ties."""
    cdef const double* scores = <const double*>address(own[0], 8)
    cdef const int* sizes = <const int*>address(own[1], 4)
    cdef const int* members = <const int*>address(own[2], 4)
    cdef const double* arity = <const double*>address(arities, 8)
    cdef double* new_scores = <double*>address(ranked_scores, 8)
    cdef double* new_configurations = <double*>address(ranked_configurations, 8)
    cdef int* new_sizes = <int*>address(ranked_sizes, 4)
    cdef int* new_members = <int*>address(ranked_members, 4)
    cdef int64_t i, j, place = 0, count = len(own[0])
    cdef vector[pair[double, int64_t]] by_score
    cdef vector[int64_t] starts
    cdef vector[Tied] ties
    cdef Tied tied
    cdef double score, following
    with nogil:
        starts.push_back(0)
        for i in range(count):
            starts.push_back(starts.back() + sizes[i])
            by_score.push_back(pair[double, int64_t](-scores[i], i))
        sort(by_score.begin(), by_score.end())
        for i in range(count):
            tied = Tied(by_score[i].second, Size(1, sizes[by_score[i].second], 0))
            for j in range(starts[tied.index], starts[tied.index + 1]):
                tied.size.parameters = min(tied.size.parameters * arity[members[j]], 1e300)
                tied.size.names += power_of_two(members[j])
            ties.push_back(tied)
            if i + 1 < count:
                score, following = -by_score[i].first, -by_score[i + 1].first
                if score - following <= tolerance and band(score, tolerance) == band(following, tolerance):
                    continue
            sort(ties.begin(), ties.end(), goes_first)
            for tied in ties:
                new_scores[place], new_sizes[place] = scores[tied.index], tied.size.edges
                new_configurations[place] = tied.size.parameters
                for j in range(tied.size.edges):
                    new_members[j] = members[starts[tied.index] + j]
                new_members += tied.size.edges
                place += 1
            ties.clear()


def members_of(sets, indices, int64_t total):
    """The `total` members of these sets, one set after another."""
    cdef const int64_t* starts = <const int64_t*>address(sets.starts, 8)
    cdef const int* members = <const int*>address(sets.members, 4)
    cdef const int64_t* index = <const int64_t*>address(indices, 8)
    taken = np.empty(total, np.int32)
    cdef int* out = <int*>address(taken, 4)
    cdef int64_t i, j, count = len(indices)
    with nogil:
        for i in range(count):
            for j in range(starts[index[i]], starts[index[i] + 1]):
                out[0] = members[j]
                out += 1
    return taken


def masks_of(sets):
    """Each set's parents as bits, for up to 64 variables."""
    cdef const int64_t* starts = <const int64_t*>address(sets.starts, 8)
    cdef const int* members = <const int*>address(sets.members, 4)
    masks = np.zeros(len(sets), np.uint64)
    cdef uint64_t* mask = <uint64_t*>address(masks, 8)
    cdef int64_t i, j, count = len(sets)
    with nogil:
        for i in range(count):
            for j in range(starts[i], starts[i + 1]):
                mask[i] |= 1ULL << members[j]
    return masks


def first_allowed(sets, order):
    """Each child's first set whose parents come before it. The order must leave every child one."""
    cdef const int64_t* first = <const int64_t*>address(sets.first, 8)
    cdef const int64_t* starts = <const int64_t*>address(sets.starts, 8)
    cdef const int* members = <const int*>address(sets.members, 4)
    cdef vector[int] listed = order
    cdef vector[uint8_t] is_placed
    cdef vector[int64_t] chosen
    cdef int64_t i, j
    cdef int v
    with nogil:
        is_placed.resize(listed.size())
        chosen.resize(listed.size())
        for v in listed:
            for i in range(first[v], first[v + 1]):
                for j in range(starts[i], starts[i + 1]):
                    if not is_placed[members[j]]:
                        break
                else:
                    break
            else:
                raise ValueError("The order leaves a variable no parent set.")
            chosen[v], is_placed[v] = i, True
    return chosen


def undominated(sets, bint by_shrunk=False):
    """Whether each set lacks a subset among the child's sets that rank above it.

    With `by_shrunk`, only subsets that have fewer members than `edges` are looked for.
    """
    cdef const int64_t* first = <const int64_t*>address(sets.first, 8)
    cdef const int64_t* starts = <const int64_t*>address(sets.starts, 8)
    cdef const int* members = <const int*>address(sets.members, 4)
    cdef const int* edges = <const int*>address(sets.edges, 4)
    cdef int v, n = sets.variables
    cdef int64_t i, j, k, rival
    cdef size_t r
    cdef uint64_t signature
    cdef vector[uint8_t] is_kept
    cdef vector[int64_t] rivals
    cdef vector[uint64_t] signatures
    with nogil:
        is_kept.resize(first[n])
        for v in range(n):
            rivals.clear()
            signatures.clear()
            for i in range(first[v], first[v + 1]):
                signature = 0
                for j in range(starts[i], starts[i + 1]):
                    signature |= 1ULL << (members[j] & 63)
                is_kept[i] = True
                for r in range(rivals.size()):
                    if signatures[r] & ~signature:
                        continue
                    rival = rivals[r]
                    k = starts[rival]
                    for j in range(starts[i], starts[i + 1]):
                        k += k < starts[rival + 1] and members[k] == members[j]
                    if k == starts[rival + 1]:
                        is_kept[i] = False
                        break
                if signature == 0:
                    break
                if by_shrunk and edges[i] == starts[i + 1] - starts[i]:
                    continue
                if is_kept[i] and rivals.size() < MOST_RIVALS:
                    rivals.push_back(i)
                    signatures.push_back(signature)
    return as_array(is_kept.data(), is_kept.size(), "bool")


def strong_components(sets):
    """A label for each variable, shared by those on a cycle of possible edges (Tarjan 1972)."""
    cdef const int64_t* first = <const int64_t*>address(sets.first, 8)
    cdef const int64_t* starts = <const int64_t*>address(sets.starts, 8)
    cdef const int* members = <const int*>address(sets.members, 4)
    cdef int root, u, v, count = 0, labelled = 0, n = sets.variables
    cdef vector[int] number, low, labels, stack, path
    cdef vector[int64_t] edge
    with nogil:
        number.resize(n)
        low.resize(n)
        labels.resize(n)
        edge.resize(n)
        for root in range(n):
            if not number[root]:
                path.push_back(root)
            while not path.empty():
                v = path.back()
                if not number[v]:
                    count += 1
                    number[v], low[v], edge[v] = count, count, starts[first[v]]
                    stack.push_back(v)
                while edge[v] < starts[first[v + 1]] and number[members[edge[v]]]:
                    low[v] = min(low[v], low[members[edge[v]]])
                    edge[v] += 1
                if edge[v] < starts[first[v + 1]]:
                    path.push_back(members[edge[v]])
                    continue
                path.pop_back()
                if low[v] == number[v]:
                    u = -1
                    while u != v:
                        u = stack.back()
                        stack.pop_back()
                        labels[u], low[u] = labelled, n + 1
                    labelled += 1
    return as_array(labels.data(), n, "int32")


def inner_members(sets, labels):
    """The starts and members of the sets, without the parents whose label is not their child's."""
    cdef const int64_t* starts = <const int64_t*>address(sets.starts, 8)
    cdef const int* members = <const int*>address(sets.members, 4)
    cdef const int* children = <const int*>address(sets.children, 4)
    cdef const int* label = <const int*>address(labels, 4)
    inner_starts, inner = np.zeros_like(sets.starts), np.empty_like(sets.members)
    cdef int64_t* new_starts = <int64_t*>address(inner_starts, 8)
    cdef int* new_members = <int*>address(inner, 4)
    cdef int64_t i, j, kept = 0, count = len(sets)
    with nogil:
        for i in range(count):
            for j in range(starts[i], starts[i + 1]):
                new_members[kept] = members[j]
                kept += label[members[j]] == label[children[i]]
            new_starts[i + 1] = kept
    return inner_starts, inner[:kept]
