"""What separates the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from fastbn._data.numerals import parse_either
from fastbn._data.sources.title import HEAD_ROWS
from fastbn._runtime.errors import InputError

SAMPLE_BYTES = 1 << 16
SPACES = " "  # any run of spaces and tabs
GUTTERS = "  "  # two or more spaces, between aligned cells that may hold single ones
ONE_COLUMN = ""

_SEPARATORS = "\t;|,"  # in order of preference: a comma is the likeliest to be inside a cell
_QUOTED_CELL = re.compile(r'(?<![^,;|\t\r\n]) *"(?:[^"]|"")*+"')
_WORD = re.compile(r'"[^"]*+"(?!\S)|\S+')
_GUTTER = re.compile(r" {2,}|\t")
_PUNCTUATED = re.compile(r'(?!").*(?:[;|]|,(?!\d)|(?<!\d),)')
_ALIGNED_NUMBERS = re.compile(r"\d {2,}[-+.\d]+ +[-+.\d]")


def separators(data: bytes, origin: str) -> list[str]:
    """The separators to try, best first. The first that gives every row the same length is right."""
    text = data[: 16 * SAMPLE_BYTES].decode(errors="ignore")
    cut = len(data) > SAMPLE_BYTES
    lines = _lines(text[:SAMPLE_BYTES], cut)
    if len(lines) < 3:  # of a wide table
        lines = _lines(text, len(data) > 16 * SAMPLE_BYTES)
    sample = text[:SAMPLE_BYTES]
    mark = _punctuation(_lines(_QUOTED_CELL.sub("x", sample) if '"' in sample else sample, cut), origin)
    if mark in (";", "|") or not lines:
        return [mark or ONE_COLUMN]
    if mark == "," and " " not in lines[-1] + lines[len(lines) // 2]:
        return [mark]
    words = [_WORD.findall(line) for line in lines]
    spaced = _is_table(words) and not any(_PUNCTUATED.match(word) for word in words[len(words) // 2])
    if mark == "\t":
        aligned = all(_ALIGNED_NUMBERS.search(line) for line in lines[len(lines) // 2 :])
        return [mark] if not spaced else [SPACES, mark] if aligned else [mark, SPACES]
    if mark == ",":
        # Its commas may all be decimal marks, or be inside quotes.
        bare = all(word.startswith('"') or "," not in word for word in words[0])
        return [SPACES, mark] if spaced and bare and len(words[0]) >= len(words[-1]) - 1 else [mark]
    found = [SPACES] * spaced + [GUTTERS] * _is_table([_GUTTER.split(line.strip()) for line in lines])
    return found if spaced and _is_surely_spaced(words) else [*found, ONE_COLUMN]


def evenly_spaced(data: bytes, sep: str) -> tuple[bytes, str]:
    """The text with one character between cells and none at the ends of lines, and that character."""
    pieces = data.split(b'"')
    text = b'"'.join(pieces[::2])  # what is outside quotes
    if sep == GUTTERS:
        text, mark = re.sub(rb"[ \t]{2,}", b"\t", text), b"\t"
    elif _marks_gaps(text):
        return data, sep
    else:
        text, mark = text.replace(b"\t", b" "), b" "
        while b"  " in text:
            text = text.replace(b"  ", b" ")
    for end in (b"\n", b"\r"):
        text = text.replace(end + mark, end).replace(mark + end, end)
    pieces[::2] = text.strip(mark).split(b'"')
    return _with_corner(b'"'.join(pieces), mark), mark.decode()


def _with_corner(data: bytes, mark: bytes) -> bytes:
    """R quotes the names of rows and of columns, and has no cell where they meet."""
    names, row, *_ = [*_lines(data[:SAMPLE_BYTES].decode(errors="ignore"), cut=False), "", ""]
    words = _WORD.findall(names)
    if (
        words
        and all(word.startswith('"') for word in (*words, row))
        and len(_WORD.findall(row)) == len(words) + 1 > 2
    ):
        return b'""' + mark + data.lstrip()
    return data


def _marks_gaps(text: bytes) -> bool:
    """Whether every line has as many spaces as the header needs, so that two together hold an empty cell."""
    lines = text.splitlines()
    if not lines or b"\t" in text or len(lines[0].split()) != (spaces := lines[0].count(b" ")) + 1:
        return False
    return all(line.count(b" ") == spaces for line in lines if line)


def _lines(sample: str, cut: bool) -> list[str]:
    lines = list(filter(str.strip, re.split(r"[\r\n]+", sample, maxsplit=2 * HEAD_ROWS)[: 2 * HEAD_ROWS]))
    return ((lines[:-1] or lines) if cut else lines)[:HEAD_ROWS]  # the last is cut short


def _punctuation(lines: Sequence[str], origin: str) -> str | None:
    lines = [line.replace('"', "").replace("'", "") for line in lines]
    candidates = [sep for sep in _SEPARATORS if 2 * sum(sep in line for line in lines) >= len(lines) > 0]
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    sniffer = csv.Sniffer()
    sniffer.preferred = candidates
    try:
        rows = "\n".join(line for line in lines if any(sep in line for sep in candidates))
        return sniffer.sniff(rows, "".join(candidates)).delimiter
    except csv.Error:
        raise InputError(
            f"The rows of {origin} differ in length whether they are split at "
            f"{' or '.join(map(repr, candidates))}. Name the separator with sep."
        ) from None


def _is_table(rows: Sequence[Sequence[str]]) -> bool:
    """Whether most lines have the same count of cells, and no one-word name stands above mere phrases."""
    width, times = Counter(map(len, reversed(rows))).most_common(1)[0]
    if width < 2 or 2 * times < len(rows) or len(rows) < 2:
        return False
    return len(rows[0]) > 1 or rows[0][0][0] in "#%/" or _all_numbers(rows[len(rows) // 2])


def _is_surely_spaced(rows: Sequence[Sequence[str]]) -> bool:
    """Then a line of another length is damage, and no sign that the file has one column."""
    middle = rows[len(rows) // 2]
    regular = 10 * sum(len(row) == len(middle) for row in rows) >= 9 * len(rows)
    return regular and len(rows[0]) > 1 and (len(rows[0]) == len(middle) > 2 or _all_numbers(middle))


def _all_numbers(words: Sequence[str]) -> bool:
    """Several numbers, and not one with spaces between its thousands."""
    return all(parse_either(word) is not None for word in words) and parse_either(" ".join(words)) is None
