"""The text of network files: stepping through it with a line for every complaint, and lists of numbers."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"[^\s,()]+")


class Damage(Exception):
    """What is wrong at one line. `read_model` adds the file's name."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(line, problem)
        self.line = line
        self.problem = problem


class Scanner:
    """Takes whole statements, each with one pattern, which is far quicker than a token at a time."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._counted = 0
        self._line = 1

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Step over `pattern` if it comes next."""
        match = pattern.match(self._text, self._position)
        if match:
            self._position = match.end()
        return match

    def take_all(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        """Step over `pattern` for as long as it comes next."""
        matches, text, position = [], self._text, self._position
        while match := pattern.match(text, position):
            matches.append(match)
            position = match.end()
        self._position = position
        return matches

    def expect(self, pattern: re.Pattern[str], wanted: str) -> re.Match[str]:
        """Step over `pattern`, or complain that `wanted` does not come next."""
        if match := self.take(pattern):
            return match
        if self.at_end():
            raise Damage(self.line_at(len(self._text.rstrip())), f"expected {wanted}, but the file ends.")
        found = self._text[self._position : self._position + 80].partition("\n")[0]
        raise Damage(self.line_at(self._position), f"expected {wanted}, but found {quoted(found.strip())}.")

    def at_end(self) -> bool:
        self.take(_SPACE)
        return self._position == len(self._text)

    def line_at(self, position: int) -> int:
        """Costs the distance from the position last asked for."""
        if position < self._counted:
            self._line -= self._text.count("\n", position, self._counted)
        else:
            self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return self._line


def without_comments(text: str, string_or_comment: re.Pattern[str]) -> str:
    """Blank each match that does not start with a quote or a letter, and keep its line ends."""
    return string_or_comment.sub(
        lambda match: (
            match[0] if match[0][0] == '"' or match[0][0].isalpha() else " " + "\n" * match[0].count("\n")
        ),
        text,
    )


def words(text: str) -> list[str]:
    """The entries of a list of numbers. Commas and round brackets only separate them."""
    return text.replace(",", " ").replace("(", " ").replace(")", " ").split()


def numbers(text: str, line: int) -> NDArray[np.float64]:
    """The numbers in `text`, which starts at `line`."""
    entries = words(text)
    try:
        return np.array(entries, dtype=np.float64)
    except ValueError:
        index = next(index for index, entry in enumerate(entries) if not _is_number(entry))
        raise Damage(line_of_word(text, line, index), f"{quoted(entries[index])} is not a number.") from None


def line_of_word(text: str, line: int, index: int) -> int:
    """The line of `words(text)[index]`, where `text` starts at `line`."""
    return line + text.count("\n", 0, next(islice(_WORD.finditer(text), index, None)).start())


def row_texts(table: NDArray[np.float64], separator: str) -> Iterator[str]:
    """Each distribution in a table, the last parent varying fastest, in digits that read back exactly."""
    return (separator.join(map(repr, row.tolist())) for row in table.reshape(-1, table.shape[-1]))


def quoted(text: str) -> str:
    """Text from a file, short and on one line, for a message."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:60])
    return f'"{shown}{"..." if len(text) > 60 else ""}"'


def _is_number(entry: str) -> bool:
    try:
        float(entry)
    except ValueError:
        return False
    return True
