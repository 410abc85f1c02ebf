"""No cycle leaves a strong component of the possible edges, so each is a problem of its own."""

from dataclasses import dataclass, replace

import numpy as np

from fastbn._scores.parent_sets.ranking import inner_members, strong_components, undominated
from fastbn._scores.parent_sets.sets import Indices, ParentSets
from fastbn._search.tuning import NEVER_SPLIT, SPLITS


@dataclass(frozen=True, eq=False)
class Component:
    """`sets` is renumbered to `variables`, without outside parents. Its set i is the whole's `origin[i]`."""

    variables: Indices
    sets: ParentSets
    origin: Indices


def components(sets: ParentSets) -> list[Component]:
    """Smallest first. The variables that are on no cycle make one component, in which each has one set."""
    origin, labels = np.arange(len(sets)), np.zeros(sets.variables, np.int32)
    # Dropping the sets that a split makes useless can split a component again.
    for _ in range(SPLITS if sets.variables > NEVER_SPLIT else 0):
        finer = strong_components(sets)
        if finer.max() == labels.max():
            break
        labels = finer
        starts, members = inner_members(sets, labels)
        sets = replace(sets, starts=starts, members=members)
        kept = np.flatnonzero(undominated(sets, by_shrunk=True))
        sets, origin = sets.take(kept), origin[kept]
    if not labels.any():
        return [Component(np.arange(sets.variables), sets, origin)]
    labels[np.bincount(labels)[labels] == 1] = -1
    by_label = np.argsort(labels, kind="stable")
    groups = np.split(by_label, np.flatnonzero(np.diff(labels[by_label])) + 1)
    number = np.empty(sets.variables, np.int32)
    found = []
    for group in groups:
        number[group] = np.arange(len(group))
        indices = np.concatenate([np.arange(sets.first[v], sets.first[v + 1]) for v in group])
        own = sets.take(indices)
        own = replace(own, variables=len(group), children=number[own.children], members=number[own.members])
        found.append(Component(group, own, origin[indices]))
    return sorted(found, key=lambda part: (len(part.sets.members), part.variables[0]))
