"""What a graph says about independence and adjustment. Graphs are given as each node's parents or children."""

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


def are_separated(parents: Links, a: Collection[str], b: Collection[str], given: Collection[str]) -> bool:
    """Whether `given` cuts `a` from `b` in the moral graph of their ancestors.

    That is d-separation: Lauritzen, Dawid, Larsen and Leimer, "Independence properties of directed Markov
    fields" (1990).
    """
    families: dict[str, list[str]] = {node: [node] for node in reached(parents, [*a, *b, *given])}
    for child in families:
        for parent in parents[child]:
            families[parent].append(child)
    seen, waiting, entered = {*a, *given}, list(a), set()
    while waiting:
        for child in families[waiting.pop()]:
            if child not in entered:
                entered.add(child)
                new = {child, *parents[child]} - seen
                seen |= new
                waiting += new
    return seen.isdisjoint(b)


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
