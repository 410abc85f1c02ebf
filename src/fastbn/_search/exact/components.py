"""No cycle leaves a strong component of the possible edges, so each is a problem of its own."""

from dataclasses import dataclass

import numpy as np

from fastbn._scores.parent_sets.projection import undominated
from fastbn._scores.parent_sets.sets import Indices, ParentSets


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
        groups = _strong_groups(whole.sets)
        if len(groups) == 1:
            found.append(whole)
        else:
            waiting += [_part(whole, np.array(sorted(group))) for group in groups]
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


def _strong_groups(sets: ParentSets) -> list[list[int]]:
    """Kosaraju's two passes."""
    n = sets.variables
    parents: list[list[int]] = [[] for _ in range(n)]
    children: list[list[int]] = [[] for _ in range(n)]
    is_edge = np.zeros((n, n), dtype=bool)
    is_edge[sets.children[sets.owners], sets.members] = True
    for child, parent in np.argwhere(is_edge).tolist():
        parents[child].append(parent)
        children[parent].append(child)
    finished, is_seen = [], [False] * n
    path = [(-1, iter(range(n)))]
    while path:
        following = next((u for u in path[-1][1] if not is_seen[u]), None)
        if following is None:
            finished.append(path.pop()[0])
        else:
            is_seen[following] = True
            path.append((following, iter(children[following])))
    groups = []
    for root in reversed(finished[:-1]):
        if is_seen[root]:
            is_seen[root] = False
            group = [root]
            for v in group:
                for u in parents[v]:
                    if is_seen[u]:
                        is_seen[u] = False
                        group.append(u)
            groups.append(group)
    return groups
