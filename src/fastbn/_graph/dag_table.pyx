"""The table of every labelled DAG on a few nodes, and the scan for its best row.

A DAG falls into layers in exactly one way: its sources, then the sources of what is left, and so on. Each
node of a later layer has a parent in the layer just before. Choosing layers and parents under that rule
writes each DAG once, and never a cyclic graph.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from fastbn._graph.ties cimport Size, is_simpler
from fastbn._runtime.platform cimport lowest_bit, popcount


cdef struct Writer:
    int nodes
    uint8_t parents[8]
    uint8_t* table  # NULL only counts the rows
    Py_ssize_t rows


cdef void choose_layer(Writer* writer, int placed, int last_layer) noexcept nogil:
    cdef int rest = ((1 << writer.nodes) - 1) & ~placed
    cdef int layer = rest
    if rest == 0:
        if writer.table != NULL:
            memcpy(writer.table + writer.rows * writer.nodes, writer.parents, writer.nodes)
        writer.rows += 1
    while layer:
        choose_parents(writer, placed, last_layer, layer, layer)
        layer = (layer - 1) & rest


cdef void choose_parents(Writer* writer, int placed, int last_layer, int layer, int waiting) noexcept nogil:
    cdef int parents = placed
    if waiting == 0:
        choose_layer(writer, placed | layer, layer)
        return
    while True:
        if placed == 0 or parents & last_layer:
            writer.parents[lowest_bit(waiting)] = <uint8_t>parents
            choose_parents(writer, placed, last_layer, layer, waiting & (waiting - 1))
        if parents == 0:
            return
        parents = (parents - 1) & placed


def enumerate_dags(int nodes):
    """DAGs x nodes parent masks, for 1 to 6 nodes."""
    cdef Writer writer
    cdef uint8_t[:, ::1] table
    writer.nodes, writer.rows = nodes, 0
    writer.table = NULL
    with nogil:
        choose_layer(&writer, 0, 0)
    table = np.empty((writer.rows, nodes), dtype=np.uint8)
    writer.table, writer.rows = &table[0, 0], 0
    with nogil:
        choose_layer(&writer, 0, 0)
    return np.asarray(table)


cdef inline double total(const double* families, const uint8_t* parents, int nodes) noexcept nogil:
    cdef double value = 0
    cdef int child
    for child in range(nodes):
        value += families[(child << nodes) + parents[child]]
    return value


def best_row(
    const uint8_t[:, ::1] table,
    const double[:, ::1] scores,
    const double[:, ::1] parameters,
    double tolerance,
):
    """The simplest within `tolerance` of the best score; -1 if every DAG scores minus infinity."""
    cdef int nodes = <int>table.shape[1], child
    cdef Py_ssize_t row, chosen = -1
    cdef double best = -INFINITY
    cdef Size size, least = Size(0, 0, 0)
    with nogil:
        for row in range(table.shape[0]):
            best = max(best, total(&scores[0, 0], &table[row, 0], nodes))
        for row in range(table.shape[0] if best > -INFINITY else 0):
            if total(&scores[0, 0], &table[row, 0], nodes) < best - tolerance:
                continue
            size = Size(total(&parameters[0, 0], &table[row, 0], nodes), 0, 0)
            for child in range(nodes):
                size.edges += popcount(table[row, child])
                size.names = size.names * (1 << nodes) + table[row, child]
            if chosen < 0 or is_simpler(size, least):
                chosen, least = row, size
    return chosen
