"""Notes on the columns that a regression finds hard."""

from collections.abc import Sequence

from fastbn._data.coded import CodedTable
from fastbn._runtime.wording import counted, listed, named, quoted
from fastbn._scores.choices import Parents
from fastbn._scores.gaussian.source import GaussianSource
from fastbn._scores.source import Source
from fastbn._scores.table import gaussian_parts


def floor_notes(source: Source, parents: Sequence[Parents]) -> list[str]:
    """On the families of a network whose variance is at its floor."""
    names, floored = source.names, []
    for v, own in enumerate(parents):
        if source.is_floored(v, own):
            floored.append(
                quoted(names[v]) + (f" given {named(sorted(names[u] for u in own), 6)}" if own else "")
            )
    if not floored:
        return []
    return [
        f"Next to nothing is left to explain in {listed(sorted(floored), 8)}, as in a copy, a total, or a "
        "column that is constant within a group. Each variance is held at the precision of its column. Such "
        "edges outweigh all others, so consider dropping the columns that are derived."
    ]


def hard_table_notes(source: Source, data: CodedTable, parents: Sequence[Parents]) -> list[str]:
    """On a learned network, and on the parents that its continuous variables could not have."""
    if source.stands_in:
        return [
            'The time ran out before scales and curves were ready, so the score is that of model="linear".'
        ]
    notes = floor_notes(source, parents)
    if _regressions(source) and len(data.numbers) + 2 > data.rows:
        notes.append(
            f"There are {counted(len(data.numbers), 'continuous column')}, {named(data.continuous, 4)}, but "
            f"only {counted(data.rows, 'row')}. None can have more than "
            f"{counted(int(data.rows - 3), 'parent')}, and many edges will be chance: raise penalty, or set "
            "max_parents."
        )
    return notes


def _regressions(source: Source) -> list[GaussianSource]:
    return [part for part in gaussian_parts(source) if not part.statistics.is_bge]
