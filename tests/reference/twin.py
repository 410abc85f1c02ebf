"""Every question, worked out from all the discrete configurations and one joint Gaussian for each."""

from dataclasses import replace

import numpy as np
from reference.mixed import by_joint_gaussians
from scipy.special import entr
from scipy.stats import norm

from fastbn._model.nodes.table import TableNode


class Twin:
    """Of a model in which no discrete node sees a number. Values are states or numbers."""

    def __init__(self, model, seen, forced):
        model = model.with_nodes(_whole(node) for node in model.nodes.values() if node.kind == "noisy-max")
        self.model, self.seen, self.forced = model, seen, forced
        self.found = by_joint_gaussians(model, seen, forced)
        weights = np.array([weight for _, weight, _ in self.found])
        self.probability = weights.sum()
        self.shares = weights / (self.probability or 1)

    def given(self, **more):
        return Twin(self.model, self.seen | more, self.forced)

    def normals(self, node):
        return np.array([normals[node] for _, _, normals in self.found]).T

    def joint(self, nodes):
        """One of them may be a number, which counts by its bins."""
        answer = np.zeros([len(self.model.codings[node].labels) for node in nodes])
        for (states, _, normals), share in zip(self.found, self.shares, strict=True):
            for node in normals.keys() & nodes:
                edges = [-np.inf, *self.model.codings[node].cuts, np.inf]
                share = share * np.diff(norm.cdf(edges, *normals[node]))
            answer[tuple(states.get(node, slice(None)) for node in nodes)] += share
        return answer

    def answer(self, node):
        """The probabilities, or the mean alone."""
        return (
            self.joint([node])
            if node in self.model.tables
            else np.array([self.shares @ self.normals(node)[0]])
        )

    def grid(self, node, points):
        """Even steps that cover a number, and its density there times the step."""
        means, sds = self.normals(node)
        values, step = np.linspace((means - 8 * sds).min(), (means + 8 * sds).max(), points, retstep=True)
        return values, norm.pdf(values[:, None], means, sds) @ self.shares * step

    def entropy(self, node):
        if node in self.model.tables:
            return entr(self.joint([node])).sum()
        values, masses = self.grid(node, 1000)
        return entr(masses).sum() + np.log(values[1] - values[0])

    def information(self, target, node):
        if node in self.model.tables:
            target, node = node, target
        values = (
            enumerate(self.joint([target]))
            if target in self.model.tables
            else zip(*self.grid(target, 40), strict=True)
        )
        return self.entropy(node) - sum(
            p * self.given(**{target: v}).entropy(node) for v, p in values if p > 1e-14
        )

    def derivative(self, measure, moved):
        """Of `measure(twin)`, along the models `moved(h)`, by the five-point rule."""
        at = {k: measure(Twin(moved(k * 2e-4), self.seen, self.forced)) for k in (-2, -1, 1, 2)}
        return (8 * (at[1] - at[-1]) - (at[2] - at[-2])) / (12 * 2e-4)


def _whole(node):
    """A noisy-OR's table. Its causes are its parents' second states."""
    off = node.chances[-1, 0]
    for _, row in sorted(zip(node.causes, node.chances.tolist(), strict=False)):
        off = np.multiply.outer(off, [1, row[0]])
    return TableNode(node.variable, node.parents, np.stack([off, 1 - off], axis=-1))


def nudged(model, entry, step):
    """With the parameter that a row of `sensitivity` names made larger by `step`."""
    node = model.nodes[entry.variable]
    at = tuple(model.codings[parent].labels.index(label) for parent, label in sorted(entry.given.items()))
    if node.kind == "noisy-max":
        chances, row = node.chances.copy(), [*node.causes, None].index(next(iter(entry.given.items()), None))
        chances[row] += np.where(np.array(node.states) == entry.label, step, -step)
        return model.with_nodes([replace(node, chances=chances)])
    if entry.is_probability:
        table = node.probabilities.copy()
        is_own = np.array(model.codings[entry.variable].labels) == entry.label
        table[at] += step * (is_own - table[at] * ~is_own / table[at][~is_own].sum())
        return model.with_nodes([replace(node, probabilities=table)])
    key, _, parent = entry.label.replace("slope of", "weights").partition(" ")
    array = getattr(node.line, key).copy()
    array[(*at, node.line.continuous_parents.index(parent)) if parent else at] += step
    return model.with_nodes([replace(node, line=replace(node.line, **{key: array}))])
