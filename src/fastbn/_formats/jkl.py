"""Parent-set score files, in the layout of Jaakkola, Sontag, Globerson and Meila (AISTATS 2010).

The first line is the number of variables. Each variable has a line `name count`, and then that many lines
`score size parent...`.
"""

import io
import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import TypeGuard

import numpy as np
from numpy.typing import NDArray

from fastbn._data.sources.encoding import as_utf8
from fastbn._formats.scanner import Damage
from fastbn._runtime.errors import InputError, LimitError, suggestion
from fastbn._runtime.files import PathLike
from fastbn._runtime.wording import counted, quoted
from fastbn._scores.parent_sets.sets import Floats, Ints, ParentSets

MOST_VARIABLES = 20_000
MOST_SETS = 10_000_000
LARGEST_SCORE = 1e12  # in size: past it, a sum of scores no longer holds the differences between them

_COMMENT = re.compile(rb"(?<!\S)#.*")
_SET = re.compile(rb"(-\d+|-?\d*\.\d+)([eE][-+]?\d+)? \d+")  # its start, with a score that is no likely name


@dataclass(frozen=True, eq=False)
class ScoreFile:
    """Set i belongs to `names[children[i]]`, and its parents are the next `sizes[i]` of `members`, rising.

    The names are sorted, so the order of the file's lines cannot matter. `nodes` has them in its order.
    """

    nodes: tuple[str, ...]
    names: tuple[str, ...]
    children: Ints
    scores: Floats
    sizes: Ints
    members: Ints


def is_score_file(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith((".jkl", ".jkl.gz"))


def read_scores(path: PathLike) -> ScoreFile:
    from fastbn._formats.files import read_bytes

    raw = read_bytes(path)
    try:
        text = as_utf8(raw, str(path), None)[0]
    except InputError:
        raise InputError(f"{path} is not a file of scores: it is not UTF-8, UTF-16 or cp1252 text.") from None
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        return _Reader(_COMMENT.sub(b"", text) if b"#" in text else text, path).read()
    except Damage as damage:
        raise InputError(f"{path} line {damage.line:,}: {damage.problem}") from None


def write_scores(sets: ParentSets, numbers: Sequence[int], path: PathLike) -> None:
    """Variable v is written as `numbers[v]`. There are no comments, since GOBNILP would refuse them."""
    from fastbn._formats.files import write_lines

    def lines() -> Iterator[str]:
        yield str(sets.variables)
        scores, starts = sets.scores.tolist(), sets.starts.tolist()
        members = np.array(numbers)[sets.members].tolist()
        for v in np.argsort(numbers).tolist():
            yield f"{numbers[v]} {sets.first[v + 1] - sets.first[v]}"
            for i in range(sets.first[v], sets.first[v + 1]):
                parents = sorted(members[starts[i] : starts[i + 1]])
                yield " ".join(map(str, [scores[i], len(parents), *parents]))

    write_lines(path, lines())


class _Reader:
    def __init__(self, text: bytes, path: PathLike) -> None:
        self._path = path
        self._lines = filter(lambda line: line[1], enumerate(map(bytes.split, io.BytesIO(text)), 1))
        self._met: dict[bytes, int] = defaultdict(count().__next__)  # names, numbered as they first appear
        self._counts: dict[bytes, int] = {}
        self._start, self._claim = 0, ""  # the last variable's line, and what it says
        self._scores, self._sizes, self._members, self._places = (
            array("d"),
            array("i"),
            array("i"),
            array("i"),
        )

    def read(self) -> ScoreFile:
        first, words = next(self._lines, (0, []))
        if not words:
            raise InputError(f"{self._path} is empty.")
        if len(words) != 1 or not words[0].isdigit() or not float(words[0]):
            raise Damage(first, f"a file of scores starts with its number of variables, not {_shown(words)}.")
        if float(words[0]) > MOST_VARIABLES:
            raise LimitError(f"{self._path} has {_shown(words)} variables; the limit is {MOST_VARIABLES:,}.")
        variables = int(float(words[0]))
        for line, words in self._lines:
            self._check_surplus(words)
            if len(self._counts) == variables:
                problem = (
                    f"{_shown(words)} comes after all that the file's counts of variables and sets allow."
                )
                raise Damage(line, problem)
            self._read_variable(line, words)
        if len(self._counts) < variables:
            raise Damage(first, f"the file declares {variables:,} variables, but has {len(self._counts):,}.")
        return self._checked()

    def _check_surplus(self, words: list[bytes]) -> None:
        """A set where a variable should be is the fault of the count before it."""
        if self._counts and _SET.fullmatch(b" ".join(words[:2])) and float(words[1]) == len(words) - 2:
            raise Damage(self._start, f"{self._claim}, but has more.")

    def _read_variable(self, start: int, header: list[bytes]) -> None:
        if len(header) != 2 or not header[1].isdigit():
            raise Damage(start, f"expected a variable and its number of parent sets, not {_shown(header)}.")
        if header[0] in self._counts:
            raise Damage(start, f"the variable {_shown(header[:1])} is listed twice.")
        scores, sizes, members, places = self._scores, self._sizes, self._members, self._places
        if len(scores) + float(header[1]) > MOST_SETS:
            raise LimitError(
                f"{self._path} line {start:,}: a file may have {MOST_SETS:,} parent sets in all."
            )
        declared = self._counts[header[0]] = int(float(header[1]))
        self._start = start
        self._claim = claim = f"{_shown(header[:1])} declares {counted(declared, 'parent set')}"
        number, before = self._met.__getitem__, len(scores)
        for line, words in islice(self._lines, declared):
            try:
                scores.append(float(words[0]))
                is_whole = int(words[1]) == len(words) - 2
            except (ValueError, IndexError):
                is_whole = False
            if not is_whole:
                problem = f"expected a score, a number of parents and that many parents, not {_shown(words)}."
                raise Damage(line, problem + (f" On line {start:,}, {claim}." if len(words) == 2 else ""))
            sizes.append(len(words) - 2)
            members.extend(map(number, words[2:]))
            places.append(line)
        if len(scores) - before < declared:
            raise Damage(start, f"{claim}, but the file ends after {len(scores) - before:,}.")

    def _checked(self) -> ScoreFile:
        nodes = tuple(name.decode() for name in self._counts)
        names = tuple(sorted(nodes, key=lambda name: (len(name) if name.isdecimal() else 0, name)))
        number = {name.encode(): v for v, name in enumerate(names)}
        scores, sizes, met = np.array(self._scores), np.array(self._sizes), np.array(self._members)
        children = np.repeat([number[name] for name in self._counts], list(self._counts.values()))
        members = np.array([number.get(name, -1) for name in self._met], dtype=np.int32)[met]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        if (members < 0).any():
            stranger = list(self._met)[met[members.argmin()]].decode()
            problem = f"the parent {quoted(stranger)} is not a variable.{suggestion(stranger, nodes)}"
            self._refuse(owners[members < 0], problem)
        self._refuse(owners[members == children[owners]], "a variable cannot be its own parent.")
        keys = np.sort(owners * len(names) + members, kind="stable")
        self._refuse(owners[1:][np.diff(keys) == 0], "the same parent is listed twice.")
        is_sound = (np.abs(scores) <= LARGEST_SCORE) | (scores == -np.inf)
        problem = (
            f"a score must lie between {-LARGEST_SCORE:g} and {LARGEST_SCORE:g}, or be -inf to bar its set."
        )
        self._refuse(np.flatnonzero(~is_sound), problem)
        return ScoreFile(
            nodes, names, children.astype(np.int32), scores, sizes, (keys % len(names)).astype(np.int32)
        )

    def _refuse(self, sets: NDArray[np.intp], problem: str) -> None:
        if len(sets):
            raise Damage(self._places[sets[0]], problem)


def _shown(words: list[bytes]) -> str:
    return quoted(b" ".join(words[:40]).decode())
