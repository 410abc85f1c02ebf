"""From a file of scored parent sets to a source of family scores."""

import math
from collections.abc import Mapping

import numpy as np

from fastbn._formats.jkl import ScoreFile, read_scores
from fastbn._graph.constraints import Constraints
from fastbn._learning.settings import Settings
from fastbn._runtime.errors import InputError, LimitError
from fastbn._runtime.files import PathLike
from fastbn._runtime.memory import size_text
from fastbn._runtime.wording import counted, named
from fastbn._scores.listed import ListedSource
from fastbn._scores.parent_sets.ranking import undominated
from fastbn._scores.parent_sets.sets import ParentSets

_BYTES_A_SET, _BYTES_A_MEMBER = 150, 40


def read_source(
    path: PathLike, settings: Settings, reading: Mapping[str, object]
) -> tuple[ListedSource, list[str]]:
    """The sets of the file that the constraints allow, and the notes on it."""
    given = [name for name, value in reading.items() if value is not None]
    given += ["score"] * (settings.score.name != "ebic") + ["ess"] * (settings.score.ess != 1)
    given += ["penalty"] * (settings.score.multiplier != 1) + ["instantaneous"] * (not settings.instantaneous)
    if given:
        raise InputError(f"{path} holds finished scores, so {named(given)} cannot apply to it.")
    file = read_scores(path)
    constraints = settings.constraints(file.nodes)
    needed = _BYTES_A_SET * len(file.scores) + _BYTES_A_MEMBER * len(file.members)
    if needed > settings.memory:
        raise LimitError(
            f"The {len(file.scores):,} parent sets of {path} need {size_text(needed)} of memory, "
            f"but the limit is {size_text(settings.memory)}. Raise memory_limit."
        )
    sets = _allowed_sets(file, constraints, path)
    order = _feasible_order(sets, file, constraints, path)
    return ListedSource(file.names, constraints, sets, order), _file_notes(file)


def _allowed_sets(file: ScoreFile, constraints: Constraints, path: PathLike) -> ParentSets:
    """The sets that obey the constraints, less those that a subset among them beats."""
    n, count = len(file.names), len(file.scores)
    number = {name: v for v, name in enumerate(file.names)}
    owners = np.repeat(np.arange(count), file.sizes)
    heads = file.children[owners].astype(np.int64)
    tier = np.array([constraints.tier.get(name, np.nan) for name in file.names])
    forbidden, required = (
        np.isin(heads * n + file.members, [number[child] * n + number[parent] for parent, child in edges])
        for edges in (constraints.forbidden, constraints.required.edges)
    )
    wanted = np.array([len(constraints.required.parents(name)) for name in file.names])
    is_kept = (file.scores > -np.inf) & (
        np.bincount(owners[required], minlength=count) == wanted[file.children]
    )
    is_kept[owners[forbidden | (tier[file.members] > tier[heads])]] = False
    is_root, is_sink = (np.isin(file.names, list(own)) for own in (constraints.roots, constraints.sinks))
    is_kept[owners[is_root[heads] | is_sink[file.members]]] = False
    if constraints.max_parents is not None:
        is_kept &= file.sizes <= min(constraints.max_parents, n)
    if len(bare := np.setdiff1d(np.arange(n), file.children[is_kept])):
        raise _no_dag(path, constraints, f"no parent set is left for {named(file.names[v] for v in bare)}")

    kept = np.flatnonzero(is_kept)
    kept = kept[np.argsort(file.children[kept], kind="stable")]
    entries = np.flatnonzero(is_kept[owners])
    entries = entries[np.argsort(heads[entries], kind="stable")]
    set_cuts = np.searchsorted(file.children[kept], np.arange(1, n))
    scores, sizes = np.split(file.scores[kept], set_cuts), np.split(file.sizes[kept], set_cuts)
    members = np.split(file.members[entries], np.searchsorted(heads[entries], np.arange(1, n)))
    tolerance = max(1e-9, 1e-14 * n * math.fsum(abs(own.max()) for own in scores))
    sets = ParentSets.of_families(list(zip(scores, sizes, members, strict=True)), [2] * n, tolerance)
    return sets.take(np.flatnonzero(undominated(sets)))


def _feasible_order(sets: ParentSets, file: ScoreFile, constraints: Constraints, path: PathLike) -> list[int]:
    """Place every variable that has a set among those already placed. That can never be a mistake."""
    order: list[int] = []
    is_placed = np.zeros(sets.variables, dtype=bool)
    while len(order) < sets.variables:
        is_ready = ~is_placed[sets.children]
        is_ready[sets.owners[~is_placed[sets.members]]] = False
        if not is_ready.any():
            stuck = named(file.names[v] for v in np.flatnonzero(~is_placed))
            raise _no_dag(path, constraints, f"each of {stuck} needs another of them as a parent")
        ready = np.unique(sets.children[is_ready])
        is_placed[ready] = True
        order += ready.tolist()
    return order


def _no_dag(path: PathLike, constraints: Constraints, reason: str) -> InputError:
    is_bound = (
        constraints.required.edges
        or constraints.forbidden
        or constraints.tier
        or constraints.roots
        or constraints.sinks
    )
    under = " under the constraints" if is_bound or constraints.max_parents is not None else ""
    return InputError(f"No DAG can be made from the parent sets of {path}{under}: {reason}.")


def _file_notes(file: ScoreFile) -> list[str]:
    notes = [
        f"Only the file's {counted(len(file.scores), 'parent set')} can be chosen: "
        "a proof or a bound says nothing of any other."
    ]
    if barred := int(np.sum(file.scores == -np.inf)):
        notes.append(f"Left out {counted(barred, 'parent set')} with a score of -inf.")
    marks = np.random.default_rng(0).integers(2**64, size=(2, len(file.names)), dtype=np.uint64)
    hashes = marks[0, file.children]
    np.add.at(hashes, np.repeat(np.arange(len(hashes)), file.sizes), marks[1, file.members])
    if repeats := int(np.sum(np.diff(np.sort(hashes)) == 0)):
        notes.append(
            f"Found {counted(repeats, 'repeated parent set')}. Each set has the highest of its scores."
        )
    return notes
