"""What a graph says about independence and adjustment. A graph is each node's parents, or children."""

from collections.abc import Collection, Iterable, Mapping

Links = Mapping[str, Collection[str]]


def reached(links: Links, starts: Iterable[str], barred: Collection[str] = ()) -> set[str]:
    """The starts, and all that the links lead to from them. No link is followed out of a `barred` node."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        if (node := waiting.pop()) not in barred:
            new = set(links[node]) - found
            found |= new
            waiting += new
    return found


def d_connected(parents: Links, sources: Iterable[str], given: Collection[str]) -> set[str]:
    """The nodes outside `given` that an open path joins to one of the sources, and the sources.

    Shachter, "Bayes-ball: the rational pastime" (UAI 1998).
    """
    children: dict[str, list[str]] = {node: [] for node in parents}
    for child, own in parents.items():
        for parent in own:
            children[parent].append(child)
    waiting = [(source, True) for source in sources]
    visits = set(waiting)
    while waiting:
        node, is_rising = waiting.pop()
        onward = set() if node in given else {(child, False) for child in children[node]}
        if is_rising != (node in given):
            onward |= {(parent, True) for parent in parents[node]}
        waiting += onward - visits
        visits |= onward
    return {node for node, _ in visits if node not in given}


def are_separated(parents: Links, a: Iterable[str], b: Iterable[str], given: Collection[str]) -> bool:
    return d_connected(parents, a, given).isdisjoint(b)


def back_door_set(parents: Links, cause: str, outcome: str) -> tuple[str, ...] | None:
    """The cause's parents block every back door (Pearl, "Causality", 3.3.1). Those not needed are left out.

    Among ancestors, a set that can spare no one member has no smaller subset that will do: Tian, Paz and
    Pearl, "Finding minimal d-separators" (1998).
    """
    if outcome in parents[cause]:
        return None
    back = {node: [parent for parent in own if parent != cause] for node, own in parents.items()}
    kept = set(parents[cause])
    for parent in parents[cause]:
        if are_separated(back, [cause], [outcome], kept - {parent}):
            kept.remove(parent)
    return tuple(sorted(kept))
