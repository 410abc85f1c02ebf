"""How far each trial's learned DAG is from the truth. DAGs are rows of parent masks, on up to 32 nodes.

The truth has one row for each trial, or one row for all of them.
"""

import numpy as np

from libc.math cimport log
from libc.stdint cimport int64_t, uint32_t

from fastbn._runtime.platform cimport lowest_bit, popcount


def divergences(
    const int64_t[::1] arities,
    const double[:, ::1] joints,
    const int64_t[:, ::1] counts,
    const uint32_t[:, ::1] dags,
    double ess,
):
    """KL(P || Q) in nats, where Q is the DAG fitted to the counts under the BDeu prior.

    That is sum P ln P, less the sum over families of P(j, k) ln Q(k | j).
    """
    cdef Py_ssize_t states = counts.shape[1], trial, state
    cdef double[::1] answers = np.empty(counts.shape[0])
    cdef double[:, ::1] work = np.empty((2, states))
    cdef const double* joint = &joints[0, 0]
    cdef double negentropy = 0, cross
    cdef int child
    with nogil:
        for trial in range(counts.shape[0]):
            if trial < joints.shape[0]:
                joint, negentropy = &joints[trial, 0], 0
                for state in range(states):
                    if joint[state] > 0:
                        negentropy += joint[state] * log(joint[state])
            cross = 0
            for child in range(<int>arities.shape[0]):
                cross += expected_log(arities, child, dags[trial, child], joint, &counts[trial, 0], ess, work)
            answers[trial] = max(negentropy - cross, 0.0)
    return np.asarray(answers)


cdef double expected_log(
    const int64_t[::1] arities,
    int child,
    uint32_t parents,
    const double* joint,
    const int64_t* counts,
    double ess,
    double[:, ::1] work,
) noexcept nogil:
    """The mean of ln Q(child | parents) under the joint distribution."""
    cdef Py_ssize_t strides[32]
    cdef Py_ssize_t digits[32]
    cdef Py_ssize_t arity = arities[child], cells = arity, cell = 0, state, configuration
    cdef double* mass = &work[0, 0]
    cdef double* fitted = &work[1, 0]
    cdef double total, answer = 0
    cdef int variable, nodes = <int>arities.shape[0]
    for variable in range(nodes):
        digits[variable], strides[variable] = 0, variable == child
        if parents >> variable & 1:
            strides[variable] = cells
            cells *= arities[variable]
    for state in range(cells):
        mass[state], fitted[state] = 0, 0
    for state in range(work.shape[1]):
        mass[cell] += joint[state]
        fitted[cell] += counts[state]
        for variable in range(nodes):  # step to the next joint state, like an odometer
            digits[variable] += 1
            cell += strides[variable]
            if digits[variable] < arities[variable]:
                break
            digits[variable] = 0
            cell -= strides[variable] * arities[variable]
    for configuration in range(cells // arity):
        total = ess / cells * arity
        for cell in range(configuration * arity, (configuration + 1) * arity):
            total += fitted[cell]
        for cell in range(configuration * arity, (configuration + 1) * arity):
            answer += mass[cell] * log((fitted[cell] + ess / cells) / total)
    return answer


def hamming_distances(const uint32_t[:, ::1] truths, const uint32_t[:, ::1] dags):
    """The pairs of nodes that the two CPDAGs join differently."""
    cdef int64_t[::1] answers = np.zeros(dags.shape[0], dtype=np.int64)
    cdef uint32_t true_class[32]
    cdef uint32_t learned_class[32]
    cdef int a, b, nodes = <int>dags.shape[1]
    cdef Py_ssize_t trial
    with nogil:
        for trial in range(dags.shape[0]):
            if trial < truths.shape[0]:
                equivalence_class(&truths[trial, 0], nodes, true_class)
            equivalence_class(&dags[trial, 0], nodes, learned_class)
            for a in range(nodes):
                for b in range(a):
                    answers[trial] += 1 & (
                        (true_class[a] ^ learned_class[a]) >> b | (true_class[b] ^ learned_class[b]) >> a
                    )
    return np.asarray(answers)


cdef void equivalence_class(const uint32_t* parents, int nodes, uint32_t* into) noexcept nogil:
    """Set bit a of `into[b]` if some equivalent DAG has the edge from a to b.

    Edges are labelled parents first, as in Chickering, "A transformational characterization of equivalent
    Bayesian network structures" (UAI 1995): all the edges into a node follow from its latest parent.
    """
    cdef uint32_t compelled[32]
    cdef int position[32]
    cdef uint32_t done = 0, rest
    cdef int node, latest
    for node in range(nodes):
        into[node] = parents[node]
    for _ in range(nodes):
        node = 0
        while done >> node & 1 or parents[node] & ~done:
            node += 1
        position[node], compelled[node] = popcount(done), 0
        done |= (<uint32_t>1) << node
        if parents[node] == 0:
            continue
        latest, rest = lowest_bit(parents[node]), parents[node]
        while rest:
            if position[lowest_bit(rest)] > position[latest]:
                latest = lowest_bit(rest)
            rest &= rest - 1
        if compelled[latest] & ~parents[node] or parents[node] & ~(parents[latest] | (<uint32_t>1) << latest):
            compelled[node] = parents[node]
        else:
            compelled[node] = compelled[latest]
        rest = parents[node] & ~compelled[node]
        while rest:
            into[lowest_bit(rest)] |= (<uint32_t>1) << node
            rest &= rest - 1
