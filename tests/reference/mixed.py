"""Random networks with continuous nodes, and their posteriors worked out the slow and obvious way."""

import itertools

import numpy as np
from scipy.stats import multivariate_normal, norm

import fastbn as bn
from fastbn._data.coding import Coding
from fastbn._model.model import Model
from fastbn._model.nodes.regression import RegressionNode
from fastbn._model.nodes.table import TableNode
from fastbn._model.regression import Regression

BINS = Coding(("(-inf, -0.7]", "(-0.7, 0.6]", "(0.6, inf)"), "number", (-0.7, 0.6))


def random_model(rng, discrete, continuous, *, binned=False, zeros=False, density=0.45):
    """Nodes d0, d1... and c0, c1... Only if `binned` can a discrete node have a continuous parent."""
    names = [f"d{k}" for k in rng.permutation(discrete)] + [f"c{k}" for k in rng.permutation(continuous)]
    if binned:
        names = [str(name) for name in rng.permutation(names)]
    edges = [pair for pair in itertools.combinations(names, 2) if rng.random() < density]
    dag = bn.DAG(edges, rng.permutation(names))
    codings = {n: BINS if n[0] == "c" else Coding(tuple("abc"[: rng.choice([1, 2, 2, 2, 3])])) for n in names}
    tables, regressions = {}, {}
    for node in names:
        parents = dag.parents(node)
        if node[0] == "d":
            shape = [len(codings[member].labels) for member in (*parents, node)]
            table = rng.dirichlet(np.ones(shape[-1]), shape[:-1])
            table *= (table == table.max(axis=-1, keepdims=True)) | (rng.random(shape) > 0.3 * zeros)
            tables[node] = table / table.sum(axis=-1, keepdims=True)
        else:
            switches, numbers = (tuple(p for p in parents if p[0] == kind) for kind in "dc")
            shape = [len(codings[parent].labels) for parent in switches]
            weights = rng.uniform(-1, 1, [*shape, len(numbers)])
            intercept, sd = rng.normal(size=shape), rng.uniform(0.6, 1.5, shape)
            regressions[node] = Regression(switches, numbers, intercept, weights, sd)
    return mixed_model(dag, codings, tables, regressions)


def mixed_model(dag, codings, tables, regressions):
    nodes = {node: TableNode(node, dag.parents(node), table) for node, table in tables.items()}
    return Model(
        dag, codings, nodes | {node: RegressionNode.of(node, line) for node, line in regressions.items()}
    )


def random_values(rng, model, nodes):
    """A state for each discrete node, and a number for each continuous one."""
    return {
        n: int(rng.integers(len(model.codings[n].labels))) if n in model.tables else float(rng.normal())
        for n in nodes
    }


def _configurations(model, known):
    choices = [[known[n]] if n in known else range(table.shape[-1]) for n, table in model.tables.items()]
    return (dict(zip(model.tables, states, strict=True)) for states in itertools.product(*choices))


def by_joint_gaussians(model, evidence, forced=()):
    """For each discrete configuration: its states, its density with the evidence, and {node: (mean, sd)}."""
    known = {**evidence, **dict(forced)}
    free = [node for node in model.regressions if node not in forced]
    seen = [k for k, node in enumerate(free) if node in evidence]
    found = []
    for states in _configurations(model, known):
        weight = 1.0
        for node in model.tables.keys() - set(forced):
            weight *= model.tables[node][tuple(states[m] for m in (*model.dag.parents(node), node))]
        slopes, intercepts, sds = np.zeros((len(free), len(free))), np.zeros(len(free)), np.zeros(len(free))
        for k, node in enumerate(free):
            line = model.regressions[node]
            at = tuple(states[parent] for parent in line.discrete_parents)
            intercepts[k], sds[k] = line.intercept[at], line.sd[at]
            for parent, slope in zip(line.continuous_parents, line.weights[at], strict=True):
                if parent in forced:
                    intercepts[k] += slope * known[parent]
                else:
                    slopes[k, free.index(parent)] = slope
        inverse = np.linalg.inv(np.eye(len(free)) - slopes)
        mean, covariance = inverse @ intercepts, (inverse * sds**2) @ inverse.T
        if seen:
            values, block = np.array([evidence[free[k]] for k in seen]), covariance[np.ix_(seen, seen)]
            weight *= multivariate_normal.pdf(values, mean[seen], block)
            gain = covariance[:, seen] @ np.linalg.inv(block)
            mean, covariance = mean + gain @ (values - mean[seen]), covariance - gain @ covariance[seen]
        normals = {n: (mean[k], covariance[k, k] ** 0.5) for k, n in enumerate(free) if n not in evidence}
        found.append((states, weight, normals))
    return found


def by_quadrature(model, evidence):
    """Points that cover the hidden values: {node: its value at each}, and their masses with the evidence."""
    hidden = [node for node in model.regressions if node not in evidence]
    roots, masses = np.polynomial.legendre.leggauss(10)
    pieces = list(itertools.pairwise([-20, -12, -8, -5, -2.5, *BINS.cuts, 2.5, 5, 8, 12, 20]))
    axis = np.concatenate([(low + high + (high - low) * roots) / 2 for low, high in pieces])
    widths = np.concatenate([(high - low) * masses / 2 for low, high in pieces])
    index = np.indices([len(axis)] * len(hidden)).reshape(len(hidden), len(axis) ** len(hidden))
    points, weights = [], []
    for states in _configurations(model, evidence):
        values = {**evidence, **states, **dict(zip(hidden, axis[index], strict=True))}
        weight = widths[index].prod(axis=0)
        for node, table in model.tables.items():
            family = (*model.dag.parents(node), node)
            at = (values[m] if m in states else np.digitize(values[m], BINS.cuts, True) for m in family)
            weight = weight * table[tuple(at)]
        for node, line in model.regressions.items():
            at = tuple(states[parent] for parent in line.discrete_parents)
            terms = (w * values[p] for w, p in zip(line.weights[at], line.continuous_parents, strict=True))
            weight = weight * norm.pdf(values[node], line.intercept[at] + sum(terms), line.sd[at])
        points.append({node: np.broadcast_to(value, weight.shape) for node, value in values.items()})
        weights.append(weight)
    return {node: np.concatenate([p[node] for p in points]) for node in points[0]}, np.concatenate(weights)
