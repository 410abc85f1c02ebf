"""No cycle leaves a strong component of the possible edges, so each is a problem of its own."""

from dataclasses import dataclass

import numpy as np

from fastbn._scores.parent_sets.ranking import undominated
from fastbn._scores.parent_sets.sets import Indices, ParentSets
from fastbn._search.tuning import NEVER_SPLIT


@dataclass(frozen=True, eq=False)
class Component:
    """`sets` is renumbered to `variables`, without outside parents. Its set i is the whole's `origin[i]`."""

    variables: Indices
    sets: ParentSets
    origin: Indices


def components(sets: ParentSets) -> list[Component]:
    """Smallest first. Dropping the sets that a split makes useless can split a component again."""
    found = []
    waiting = [Component(np.arange(sets.variables), sets, np.arange(len(sets)))]
    while waiting:
        whole = waiting.pop()
        if sets.variables <= NEVER_SPLIT or len(groups := _strong_groups(whole.sets)) == 1:
            found.append(whole)
        else:
            waiting += [_part(whole, group) for group in groups]
    return sorted(found, key=lambda part: (len(part.variables), len(part.sets), part.variables[0]))


def _part(whole: Component, group: Indices) -> Component:
    first = whole.sets.first
    indices = np.concatenate([np.arange(first[v], first[v + 1]) for v in group])
    own = whole.sets.take(indices)
    number = np.full(own.variables, -1, dtype=np.int32)
    number[group] = np.arange(len(group))
    is_inside = number[own.members] >= 0
    starts = np.concatenate([[0], np.cumsum(is_inside, dtype=np.int64)])[own.starts]
    members = number[own.members[is_inside]]
    inside = ParentSets(
        len(group),
        number[own.children],
        own.scores,
        own.parameters,
        own.edges,
        starts,
        members,
        own.tolerance,
    )
    kept = np.flatnonzero(undominated(inside))
    return Component(whole.variables[group], inside.take(kept), whole.origin[indices[kept]])


def _strong_groups(sets: ParentSets) -> list[Indices]:
    if sets.variables == 1:
        return [np.arange(1)]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n = sets.variables
    edges = np.ones(len(sets.members), dtype=bool), (sets.children[sets.owners], sets.members)
    _, labels = connected_components(coo_array(edges, shape=(n, n)), connection="strong")
    by_label = np.argsort(labels, kind="stable")
    return np.split(by_label, np.flatnonzero(np.diff(labels[by_label])) + 1)
