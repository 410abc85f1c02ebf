"""Notes for the reader of a report, who has neither the table nor fastbn."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

_ORDERS = "set|name|list|give|raise|lower|change|choose|call|use|pass|try|leave|delete|save|open|consider"
_CLAUSE_END = re.compile(r"(?<=[.:;]) ")
_CODE = r"(?<![\w-])--[a-z]|\w=|\w\(\)"


def for_readers(notes: Iterable[str], options: Collection[str], variables: Collection[str]) -> list[str]:
    """What each note says was done or found, without the clauses that say how to run it otherwise.

    `options` are the keywords that a note may name. No word of a variable's name or of a quotation is one.
    """
    spelt = [name for name in options if "_" in name or name == "ess"]  # these are no words of English
    advice = re.compile(
        rf"{_CODE}|\b(?:{'|'.join(spelt)})\b|^(?:{_ORDERS})\b|^(?:to|if|for)\b.*, (?:{_ORDERS}|merge)\b"
        rf"|^merge\b|, (?:or |and )?(?:{_ORDERS})\b.*\b(?:{'|'.join(options)})\b",
        re.IGNORECASE,
    )
    names = "|".join(map(re.escape, sorted(variables, key=len, reverse=True)))
    # An edge is the one place where a note shows names without quotation marks.
    theirs = re.compile(rf'"[^"]*"|(?:{names}) (?:--|->) (?:{names})')
    kept = []
    for note in notes:
        masked = theirs.sub(lambda match: "#" * len(match[0]), note)
        starts = [0, *(match.end() for match in _CLAUSE_END.finditer(masked)), len(note)]
        sentences, is_advice = [], False
        for start, end in pairwise(starts):
            is_first = start == 0 or masked[start - 2] == "."
            # What follows advice in its sentence only explains it.
            is_advice = bool(advice.search(masked[start:end])) or (is_advice and not is_first)
            if not is_advice:
                sentences.append(note[start:end].rstrip())
            elif sentences and sentences[-1][-1] in ":;":
                sentences[-1] = f"{sentences[-1][:-1]}."
        if sentences:
            kept.append(" ".join(sentences))
    return kept
