"""The tests of one table: the right one for each mix of labels and numbers, on any number of threads."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fastbn._data.coded import CodedTable
from fastbn._independence.columns import WIDEST_NUMBER, label_codes, prepared
from fastbn._independence.counts import CountTester
from fastbn._independence.regressions import RegressionTester
from fastbn._independence.tester import Tester
from fastbn._runtime.errors import LimitError
from fastbn._runtime.memory import size_text
from fastbn._runtime.workers import Flag, Workers
from fastbn._scores.counting.counter import _whole_counts
from fastbn._scores.counting.records import Records
from fastbn._scores.table import check_weights

TEST_NAMES = ("", "G²", "Fisher's z", "residual covariance")  # by `Kind`, in outcome.h
_BYTES_A_PAIR = 14  # what a search keeps for each ordered pair of variables
_TALLY_BYTES = 2_500_000
_MOST_COLUMNS, _MOST_WITH_CURVES, _FEWEST_IN_CROWD = 400, 150, 75  # as in span.h
_FEATURES_OF_NUMBERS, _FEATURES_OF_LABELS = 24, 130  # the columns of both ends, and their products
_NEVER_REFUSED = 5_000_000  # bytes


class Outcome(NamedTuple):
    """As in outcome.h. `kind` is 0 for a test that was not run, and `df` for one that is void."""

    kind: int
    statistic: float
    df: float
    p_value: float
    rows: float
    strength: float


@dataclass(frozen=True, eq=False)
class Tests:
    """Variables are places in `names`. `threads` is how many there is the memory for, with `spare` left.

    `is_textbook` says that they are the tests of other programs, whose results users will expect.
    """

    names: tuple[str, ...]
    new_tester: Callable[[], Tester]
    threads: int
    spare: float
    is_textbook: bool = False
    _own: threading.local = field(default_factory=threading.local)

    @classmethod
    def of(
        cls, data: CodedTable, model: str, workers: Workers, memory: float, is_plain: bool = False
    ) -> "Tests":
        """With `is_plain`, G² is referred to a chi-square that counts every cell, as in other programs."""
        check_weights(data)
        labels, numbers = sorted(data.states), sorted(data.numbers)
        shared, scratch = _bytes_needed(data, model == "linear")
        room = _room(shared + scratch, memory)
        threads = int(min(workers.threads, 1 + room / 2 // scratch))
        codes, arities, blanks = label_codes(data)
        place = {name: v for v, name in enumerate(data.variables)}
        order = [place[name] for name in labels]
        own_blanks = [blanks[v] for v in order]
        records = Records(codes, order, [arities[v] for v in order], *_whole_counts(data))
        if len(labels) > 1:
            workers.run(lambda: records.prepare(workers.flag))
        coded = [(codes[v], blanks[v]) for v in order]
        columns = prepared(data, coded, numbers, model == "linear", workers) if numbers else None

        def new_tester() -> Tester:
            counts = CountTester(records, own_blanks, is_plain)
            return counts if columns is None else RegressionTester(columns, counts)

        return cls(
            (*labels, *numbers), new_tester, threads, room / 2, is_plain or (model == "linear" and not labels)
        )

    @property
    def tester(self) -> Tester:
        """The calling thread's."""
        if not hasattr(self._own, "tester"):
            self._own.tester = self.new_tester()
        tester: Tester = self._own.tester
        return tester

    def outcomes(
        self, x: int, given: Iterable[int], targets: Sequence[int], flag: Flag, alpha: float = 0
    ) -> list[Outcome]:
        """Of `x` against each of the rising `targets`. A p-value below `alpha` may be given as 0."""
        return list(map(Outcome._make, self.tester.outcomes(x, sorted(given), targets, flag, alpha)))


def room_beside_tests(data: CodedTable, model: str, memory: float, held: int) -> float:
    """The bytes that one thread's tests leave, if the caller holds `held` beside them."""
    return _room(held + sum(_bytes_needed(data, model == "linear")), memory)


def _room(needed: int, memory: float) -> float:
    if needed > max(memory, _NEVER_REFUSED):
        raise LimitError(
            f"Tests of this table need {size_text(needed)} of memory, but the limit is "
            f"{size_text(memory)}. Raise memory_limit, or use fewer rows or columns."
        )
    return max(memory, _NEVER_REFUSED) - needed


def _bytes_needed(data: CodedTable, is_linear: bool) -> tuple[int, int]:
    """What the threads share, and what each may take."""
    records, numbers = data.codes.shape[1], len(data.numbers)
    states = sum(map(len, data.states.values()))
    shared = records * (5 * len(data.states) + states // 4 + 64 * bool(states))
    shared += _BYTES_A_PAIR * len(data.variables) ** 2
    scratch = 10 * records + _TALLY_BYTES if states else 0
    if numbers:
        shared += 8 * numbers * (2 * records + numbers if is_linear else WIDEST_NUMBER * records)
        lines = min(1 + numbers + states, _MOST_COLUMNS)
        curves = 0 if is_linear else min(_MOST_WITH_CURVES, WIDEST_NUMBER * numbers + lines**2 // 2)
        spans = 2 if states > _FEWEST_IN_CROWD else 1
        scratch += (
            8
            * records
            * (spans * max(lines, curves) + (_FEATURES_OF_LABELS if states else _FEATURES_OF_NUMBERS))
        )
    return shared, scratch
