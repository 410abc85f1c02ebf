"""Lines of comment at the top of a text file. They may hold anything, so they are set aside unparsed."""

import csv
import re

_BLOCK = re.compile(rb'(?:[ \r\n]*+(?:[#%]|"# )[^\r\n]*+(?:\r\n?|\n))++')
# The others may be a header or a record, such as `#,name`, `% fat,age` or `#N/A,3`.
_COMMENT = re.compile(r'"?(?:# (?! *[,;|\t])|##)|[#%][^,;|\t]*$')
_VALUE = re.compile(r"#(?:[0-9a-fA-F]{6}|\d+|N/A|[A-Z/0]+[!?])(?:\s|$)")
_PROSE = re.compile(r"[,;:] ")


def without_comments(data: bytes) -> tuple[bytes, list[str], int]:
    """What lies below the comments, their texts, and how many lines they took."""
    block = _BLOCK.match(data)
    has_body = block is not None and data[block.end() : block.end() + 1000].strip()
    lines = block[0].splitlines(keepends=True) if block and has_body else []
    texts = [line.decode().strip() for line in lines]
    while texts and (not _COMMENT.match(texts[-1]) or _VALUE.match(texts[-1])):
        texts.pop()
    return data[sum(map(len, lines[: len(texts)])) :], list(filter(None, texts)), len(texts)


def names_in(comment: str, sep: str | None, width: int) -> list[str]:
    """The names in a comment that has one for each column, as NumPy and gnuplot write; else none."""
    bare = comment.lstrip("#% ")
    cells = _split(bare, sep or " ")
    if len(cells) == width and all(len(cell.split()) == 1 for cell in cells):
        return cells
    if len(cells) == width > 1 and all(cells) and not _PROSE.search(bare):
        return _split(comment, sep or " ")  # such as `# of rooms,rent`
    return bare.split() if (len(cells) == 1 or sep == " ") and len(bare.split()) == width else []


def _split(line: str, sep: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[: csv.field_size_limit()]], delimiter=sep), [])]
