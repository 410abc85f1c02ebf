"""What one column holds: its different texts, their counts, and whether they are numbers or dates."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, filterfalse, islice

import numpy as np
from numpy.typing import NDArray

from fastbn._data.cells import Cells, Column, starts_varied
from fastbn._data.coding import GAP_MARK, Gaps
from fastbn._data.columns.meaning import Doubt, Meaning, is_date, is_number, moments_of, numbers_of
from fastbn._data.columns.strays import MOST_STRAYS, are_gaps
from fastbn._data.limits import FEW_VALUES
from fastbn._data.numerals import Number
from fastbn._runtime.wording import aside, counted, named, quoted


class Survey:
    """`texts` are the cleaned texts that occur and are not gaps, with their `totals` of weight.

    `places` gives the position of each among the column's own texts. Declared categories count as
    occurring, with a total of 0 if they do not. `marks` are the texts such as * that were taken as gaps,
    `strays` the words, and `gap_codes` the numbers such as -999. Many plain numbers have no texts, unless
    they are `spelt`.
    """

    def __init__(
        self, column: Column, cells: Cells, weights: NDArray[np.float64] | None, gaps: Gaps, dates: str | None
    ) -> None:
        self.column, self._weights = column, weights
        self._cells, self._gaps, self._dates = cells, gaps, dates
        self.texts: list[str] = []
        self.marks: list[str] = []
        self.strays: list[str] = []
        self.gap_codes: tuple[float, ...] = ()
        self.meaning = Meaning("number")
        if column.numbers is not None:
            if (numbers := gaps.removed_from(column.numbers)) is not column.numbers:
                self.column = Column.of_numbers(column.name, numbers)
            if starts_varied(numbers) or _count(numbers) > FEW_VALUES:
                self._least = numbers.item(numbers.argmin())  # NaN if there is one
                return
        self._read_texts()

    def spelt(self) -> "Survey":
        """With texts, even for many plain numbers."""
        if self.column.numbers is None:
            return self
        survey = copy.copy(self)
        survey._read_texts()
        return survey

    def without(self, codes: tuple[float, ...]) -> "Survey":
        """With these numbers as gaps."""
        if self.column.numbers is not None:
            numbers = np.where(np.isin(self.column.numbers, codes), np.nan, self.column.numbers)
            column = Column.of_numbers(self.column.name, numbers)
        else:
            places = {p for p, value in zip(self.places, self.meaning.values, strict=True) if value in codes}
            texts = [None if place in places else text for place, text in enumerate(self.column.texts)]
            column = replace(self.column, texts=texts)
        survey = Survey(column, self._cells, self._weights, self._gaps, self._dates)
        survey.gap_codes = codes
        return survey

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest value of a column that is not text."""
        if (numbers := self.column.numbers) is None:
            return min(self.meaning.values), max(self.meaning.values)
        if self.has_gaps:
            return float(np.nanmin(numbers)), float(np.nanmax(numbers))
        return self._least, numbers.item(numbers.argmax())

    @property
    def empty(self) -> bool:
        return self.column.numbers is None and not np.count_nonzero(self.totals)

    @cached_property
    def distinct(self) -> int:
        """How many different values there are, or else texts."""
        if self.column.numbers is not None:
            return _count(self.column.numbers)
        return len(set(self.meaning.values or self.texts))

    @property
    def many(self) -> bool:
        """Whether there are too many numbers, dates or times for each to be a state."""
        return self.column.numbers is not None or (
            self.meaning.kind != "text" and len(self.texts) > FEW_VALUES and self.distinct > FEW_VALUES
        )

    @property
    def blank(self) -> NDArray[np.bool_]:
        """For each record, whether it is a gap."""
        if self.column.numbers is not None:
            return np.isnan(self.column.numbers)
        is_gap = np.ones(len(self.column.texts), np.bool_)
        is_gap[self.places] = False
        return is_gap.take(self.column.index)

    @property
    def has_gaps(self) -> bool:
        if self.column.numbers is not None:
            return math.isnan(self._least)
        return len(self.texts) != self._occurring and bool(self.blank.any())

    def filled_rows(self) -> float:
        """How many rows have a value. A whole weight repeats its row, and a fractional one does not."""
        weights, filled = self._weights, ~self.blank
        return float(filled.sum() if weights is None or np.any(weights % 1) else weights[filled].sum())

    def values(self) -> NDArray[np.float64]:
        """Each record's number, or its date or time in seconds; NaN for a gap."""
        return self.by_record(self.meaning.values) if self.column.numbers is None else self.column.numbers

    def by_record(self, values: Iterable[Number]) -> NDArray[np.float64]:
        """From one value for each of `texts`."""
        found = np.full(len(self.column.texts), np.nan)
        found[self.places] = np.fromiter(values, np.float64)
        return found.take(self.column.index)

    def _read_texts(self) -> None:
        column = self.column = self.column.spelt()
        totals = column.totals(self._weights)
        texts, gaps = column.cleaned, self._gaps
        occurring = range(len(texts)) if column.declared else totals.nonzero()[0].tolist()
        places = [place for place in occurring if texts[place] not in gaps]
        self.places, self.texts = np.array(places, np.intp), [texts[place] for place in places]
        self.meaning = self._meaning(self.texts)
        if self.meaning.kind == "text" and not column.declared:
            marks = sorted(set(filter(GAP_MARK.fullmatch, self.texts))) if self._gaps.usual else []
            if marks:
                self._take_as_gaps(marks)
            if self.meaning.kind == "text" and (found := self._strays()):
                self._take_strays(*found, totals)
            elif self.meaning.kind == "text":
                self.meaning = Meaning(doubt=self._kept(marks))
        self.totals = totals[self.places]
        self._occurring = len(occurring)

    def _meaning(self, texts: Sequence[str]) -> Meaning:
        name = self.column.name
        found = (
            (numbers_of(name, texts, self._cells) or moments_of(name, texts, self._dates)) if texts else None
        )
        return found or Meaning()

    def _take_as_gaps(self, marks: list[str]) -> None:
        """A spreadsheet's error is a gap anywhere, and so is a dot among numbers, as SAS and Stata write.

        Any mark is one among measurements or dates. But a few whole numbers may be codes, and * another.
        """
        rest = self._meaning([text for text in self.texts if text not in marks])
        codes = (
            rest.kind == "number"
            and len(set(rest.values)) <= FEW_VALUES
            and not any(v % 1 for v in rest.values)
        )
        if rest.kind == "text" or (codes and any(mark[0] not in "#." for mark in marks)):
            marks, rest = [mark for mark in marks if mark[0] == "#"], self.meaning
        self._leave_out(marks)
        self.marks, self.meaning = marks, rest

    def _leave_out(self, gaps: Sequence[str]) -> None:
        stays = [text not in gaps for text in self.texts]
        self.places, self.texts = self.places[stays], list(compress(self.texts, stays))

    def _kept(self, marks: list[str]) -> Doubt | None:
        """Beside other signs, such as +, a mark is plainly a label."""
        others = [text for text in self.texts if text not in marks]
        kept = [mark for mark in marks if mark not in self.marks]
        plain = not others or not all(any(map(str.isalnum, text)) for text in others)
        return None if plain or not kept else ("marks kept", f"{quoted(self.column.name)} ({named(kept)})")

    def _strays(self) -> tuple[str, list[str]] | None:
        """The kind of a column of many numbers or dates, and the few texts that keep it from being one."""
        if len(self.texts) <= FEW_VALUES:
            return None
        for kind, fits in (("numbers", is_number), ("dates", is_date)):
            strays = list(islice(filterfalse(fits, self.texts), MOST_STRAYS + 1))
            if len(strays) <= MOST_STRAYS and len(self.texts) - len(strays) > FEW_VALUES:
                return kind, sorted(set(strays))
        return None

    def _take_strays(self, kind: str, strays: list[str], totals: NDArray[np.float64]) -> None:
        name, rows = quoted(self.column.name), dict.fromkeys(strays, 0.0)
        for text, total in zip(self.texts, totals[self.places].tolist(), strict=True):
            if text in rows:
                rows[text] += total
        rest = self._meaning([text for text in self.texts if text not in rows])
        if not strays:
            self.meaning = Meaning(doubt=("mixed spellings", f"{name} ({kind})"))
        elif self._gaps.usual and rest.kind != "text" and are_gaps(rows, totals.sum()):
            self._leave_out(strays)
            self.strays, self.meaning = strays, rest
        else:
            held = counted(len(strays), "text") + aside(f": {named(strays)}")
            self.meaning = Meaning(doubt=("strays", f"{name} (besides {kind} it holds {held})"))


def _count(values: NDArray[np.float64]) -> int:
    return len(np.unique(values[~np.isnan(values)]))
