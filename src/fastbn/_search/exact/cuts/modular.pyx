"""Mod-p cuts: Caprara, Fischetti and Letchford, "On the separation of maximally violated mod-k cuts" (2000).

Add whole multiples of rows that the weights meet exactly, and of the equations that give each variable one
set; divide by a prime p, and round down. The result holds for every DAG. It is broken by (p - 1) / p when
no weighted set was rounded and the limit was, and Gaussian elimination modulo p finds such multiples. All
arithmetic on the rows is in integers.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memset
from libcpp.algorithm cimport find, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from fastbn._runtime.buffers cimport address, random_below
from fastbn._search.exact.cuts.inequalities cimport Inequalities, Row, RowPointer, digest_of, rows_of, taken
from fastbn._search.tuning cimport LARGEST_COEFFICIENT

cdef enum:
    MOST_CELLS = 20_000_000


def modular_cuts(
    Inequalities store, list tight, columns, weights, int p, double light, int most, uint64_t seed
):
    """Up to `most` broken inequalities, made from some that the weights meet exactly.

    Sets that weigh less than `light` may be rounded. That finds more cuts, each broken by less.
    """
    cdef vector[RowPointer] offered = rows_of(tight), rows
    cdef vector[int] anchor, pivot_of
    cdef const int* column = <const int*>address(columns, 4)
    cdef const double* weight = <const double*>address(weights, 8)
    cdef int v, i, r, number, scale, total, count = len(columns)
    cdef size_t width
    cdef vector[pair[double, int]] ranked
    cdef vector[uint8_t] system
    cdef vector[pair[int, int]] multiples
    cdef vector[Row] made
    cdef vector[uint64_t] digests
    with nogil:
        store.select(column, count)
        anchor.assign(store.n, -1)
        for i in range(count):
            v = store.children[column[i]]
            anchor[v] = i if anchor[v] < 0 or weight[i] > weight[anchor[v]] else anchor[v]
        for v in range(store.n):
            anchor[v] = store.first[v] if anchor[v] < 0 else column[anchor[v]]
        # Short rows come first, so that they become the pivots that the cuts are made of.
        for r in range(<int>offered.size()):
            ranked.push_back(pair[double, int](
                offered[r].coefficients.size() * (100.0 + random_below(&seed, 100)), r
            ))
        sort(ranked.begin(), ranked.end())
        width = min(ranked.size(), <size_t>(MOST_CELLS // (count + 1)))
        for r in range(<int>width):
            rows.push_back(offered[ranked[r].second])
        fill_system(store, rows, anchor, count, p, system)
        for i in range(count):
            if weight[i] < light:
                memset(system.data() + i * width, 0, width)
        store.steps += eliminate(system, count, width, p, pivot_of)

        ranked.clear()
        for r in range(<int>width):
            if system[count * width + r]:
                total = 0
                for i in range(count):
                    total += system[i * width + r] != 0
                ranked.push_back(pair[double, int](total, r))
        sort(ranked.begin(), ranked.end())
        for number in range(min(<int>ranked.size(), 3 * most)):
            r = ranked[number].second
            scale = (p - 1) * inverse(system[count * width + r], p) % p
            multiples.assign(1, pair[int, int](r, scale))
            for i in range(count):
                if system[i * width + r]:
                    total = scale * (p - system[i * width + r]) % p
                    multiples.push_back(pair[int, int](pivot_of[i], total))
            made.resize(digests.size() + 1)
            if round_sum(store, rows, multiples, anchor, p, &made.back()) and (
                store.activity(&made.back(), weight) > made.back().limit + 0.1
            ):
                digests.push_back(digest_of(&made.back()))
                if find(digests.begin(), digests.end(), digests.back()) + 1 != digests.end():
                    digests.pop_back()
            if <int>digests.size() == most:
                break
    return [taken(&made[i], digests[i]) for i in range(<int>digests.size())]


cdef int inverse(int value, int p) noexcept nogil:
    cdef int found = 1
    while found * value % p != 1:
        found += 1
    return found


cdef int fill_system(
    Inequalities store, vector[RowPointer]& rows, vector[int]& anchor, int count, int p,
    vector[uint8_t]& system,
) except -1 nogil:
    """A line for each weighted set and a last for the limits, each less its variable's anchor set."""
    cdef size_t r, j, width = rows.size()
    cdef const uint8_t* block
    cdef uint8_t[512] residue  # of a difference of coefficients, plus 256
    cdef int v, i, limit, own
    for i in range(512):
        residue[i] = (i + 256 * (p - 1)) % p
    system.assign((count + 1) * width, 0)
    for r in range(width):
        block, limit = rows[r].coefficients.data(), rows[r].limit
        for j in range(rows[r].variables.size()):
            v = rows[r].variables[j]
            own = block[anchor[v] - store.first[v]]
            limit -= own
            for i in store.selected[v]:
                system[i * width + r] = residue[256 + block[store.selection[i] - store.first[v]] - own]
            block += store.first[v + 1] - store.first[v]
        system[count * width + r] = (limit % p + p) % p
        store.steps += 30 * rows[r].variables.size()
    return 0


cdef double eliminate(
    vector[uint8_t]& system, int count, size_t width, int p, vector[int]& pivot_of
) except -1 nogil:
    """Reduced echelon form, with no pivot in the last line. Returns the steps taken."""
    cdef vector[uint8_t] multiples
    cdef uint8_t* line
    cdef const uint8_t* added
    cdef uint8_t total, prime = p
    cdef size_t r, j
    cdef int i, pivot, factor, scale
    cdef double steps = 2.0 * count * width
    pivot_of.assign(count, -1)
    multiples.resize(p * width)
    for r in range(width):
        pivot = 0
        while pivot < count and (pivot_of[pivot] >= 0 or not system[pivot * width + r]):
            pivot += 1
        if pivot == count:
            continue
        pivot_of[pivot] = r
        line = &system[pivot * width]
        scale = inverse(line[r], p)
        for j in range(r, width):
            if line[j]:
                line[j] = line[j] * scale % p
            for factor in range(1, p):
                total = multiples[(factor - 1) * width + j] + line[j]
                multiples[factor * width + j] = total - prime if total >= prime else total
        for i in range(count + 1):
            line = &system[i * width]
            if i != pivot and line[r]:
                added = &multiples[(p - line[r]) * width]
                for j in range(r, width):
                    total = line[j] + added[j]
                    line[j] = min(total, <uint8_t>(total - prime))
                steps += (width - r) / 8.0
        steps += 3.0 * p * (width - r)
    return steps


cdef int round_sum(
    Inequalities store, vector[RowPointer]& rows, vector[pair[int, int]]& multiples, vector[int]& anchor,
    int p, Row* made,
) except -1 nogil:
    """Make the rounded sum of (row, multiple) pairs, and say whether it is of use: not if it is too steep."""
    cdef vector[vector[int]] sums
    cdef pair[int, int] multiple
    cdef RowPointer row
    cdef const uint8_t* block
    cdef uint8_t* out
    cdef int* own
    cdef int v, least, most, offset, reciprocal = 65536 // p + 1  # exact for the small sums that pass
    cdef uint8_t factor
    cdef size_t j
    cdef int64_t i, count, limit = 0
    sums.resize(store.n)
    made.variables.clear()
    made.coefficients.clear()
    for multiple in multiples:
        row, factor = rows[multiple.first], multiple.second
        block = row.coefficients.data()
        limit += factor * row.limit
        store.steps += row.coefficients.size()
        for j in range(row.variables.size()):
            v = row.variables[j]
            count = store.first[v + 1] - store.first[v]
            sums[v].resize(count)
            own = sums[v].data()
            for i in range(count):
                own[i] += factor * block[i]
            block += count
    for v in range(store.n):
        if sums[v].empty():
            continue
        # The variable's equation takes off an amount that leaves its anchor unrounded, and no sum negative.
        own, count = sums[v].data(), sums[v].size()
        least = most = own[0]
        for i in range(count):
            least, most = min(least, own[i]), max(most, own[i])
        offset = own[anchor[v] - store.first[v]]
        offset -= (offset - least + p - 1) // p * p
        limit -= offset
        store.steps += 3 * count
        if (most - offset) // p > LARGEST_COEFFICIENT:
            return False
        if most - offset >= p:
            made.variables.push_back(v)
            made.coefficients.resize(made.coefficients.size() + count)
            out = made.coefficients.data() + made.coefficients.size() - count
            for i in range(count):
                out[i] = (own[i] - offset) * reciprocal >> 16
    made.limit = limit // p
    return limit >= 0 and not made.variables.empty()
