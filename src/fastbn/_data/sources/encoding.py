"""From a text file's bytes to UTF-8."""

import codecs
import re

from fastbn._data.sources.separator import SAMPLE_BYTES
from fastbn._runtime.errors import InputError

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")


def as_utf8(data: bytes, origin: str, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    notes: tuple[str, ...] = ()
    if encoding is None and not data.isascii():  # 20 times as quick as to detect and recode ASCII
        from charset_normalizer import from_bytes

        # The threshold is lifted because a table of codes and symbols is not prose, and looks like noise.
        matches = from_bytes(
            data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9, preemptive_behaviour=False
        )
        # Unicode before cp1252: `best()` takes 2 of 7 short tables in UTF-8, such as "€1,½", for cp1252.
        encoding = max((match.encoding for match in matches), default=None)
        if encoding is None:
            raise _not_text(origin)
        if encoding == "cp1252":
            notes = (
                "The file is not UTF-8, and was read as cp1252. If labels look wrong, name its encoding.",
            )
    if encoding is not None:
        try:
            data = data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
        except LookupError:
            raise InputError(f'There is no encoding "{encoding}". Try utf-8, utf-16 or cp1252.') from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(f"{origin} line {line:,} is not in the encoding {encoding}.") from None
    sample = data[:SAMPLE_BYTES]
    if 100 * len(_CONTROL.findall(sample)) > len(sample) or sample.startswith(b"%PDF-"):
        raise _not_text(origin)
    return data, notes


def _not_text(origin: str) -> InputError:
    return InputError(
        f"{origin} is a binary file, not a table in any form that fastbn reads. "
        "If it is text that is not UTF-8, UTF-16 with a byte-order mark or cp1252, name its encoding."
    )
