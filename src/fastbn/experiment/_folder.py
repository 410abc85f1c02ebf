"""The output folder. It belongs to one set of settings, and keeps each finished cell for a resumed run."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from fastbn._runtime.errors import FastBNError, FileError, InputError
from fastbn._runtime.files import PathLike, check_writable, expanded, write_text
from fastbn.experiment._moments import Cell
from fastbn.experiment._settings import Settings

_SETTINGS = "settings.json"
_JOURNAL = "cells.jsonl"
_RESULT = re.compile(r"(results|differences|findings)\.csv|cells\.jsonl|(complexity|accuracy)-n\d+\.png")
_ARRAYS = ("mean", "sd", "stderr")


class Folder:
    """Making one claims the folder for `settings`, or refuses it and leaves it as it was."""

    def __init__(self, path: PathLike, settings: Settings, overwrite: bool) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"The output folder must be a path, not {path!r}.")
        self.path = expanded(path)
        record = settings.record()
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
        text = "{\n" + ",\n".join(lines) + "\n}\n"
        self._stamp = hashlib.sha256(text.encode()).hexdigest()[:16]
        with self._writing():
            if self.path.exists() and not self.path.is_dir():
                raise FileError(f"Cannot write to the folder {path}: a file has that name.")
            self.path.mkdir(parents=True, exist_ok=True)
            results = sorted(file for file in self.path.iterdir() if _RESULT.fullmatch(file.name))
            if not overwrite and (conflict := self._conflict(record, results)):
                raise FileError(
                    f"The folder {path} holds {conflict}. Choose another with --out, or replace them with "
                    "--overwrite."
                )
            for file in [self.path / _SETTINGS, *results]:
                check_writable(file)
            for file in results if overwrite else []:
                file.unlink()
            write_text(self.path / _SETTINGS, text)

    def saved_cells(self) -> dict[tuple[int, int], Cell]:
        """A line that a kill cut short is passed over, and its cell is worked out again."""
        cells = {}
        with self._writing(), suppress(FileNotFoundError):
            for line in (self.path / _JOURNAL).read_bytes().splitlines():
                with suppress(ValueError, KeyError, TypeError):
                    entry = json.loads(line)
                    if entry["settings"] == self._stamp:
                        arrays = (np.array(entry[name], dtype=np.float64) for name in _ARRAYS)
                        cells[entry["nodes"], entry["samples"]] = Cell(entry["trials"], *arrays)
        return cells

    def save_cell(self, nodes: int, samples: int, cell: Cell) -> None:
        entry = {"settings": self._stamp, "nodes": nodes, "samples": samples, "trials": cell.trials}
        line = json.dumps(entry | {name: getattr(cell, name).tolist() for name in _ARRAYS})
        with self._writing(), (self.path / _JOURNAL).open("a+b") as journal:
            journal.seek(max(journal.tell() - 1, 0))
            is_torn = journal.read(1) not in (b"", b"\n")
            journal.write(b"\n" * is_torn + line.encode() + b"\n")

    def _conflict(self, record: dict[str, object], results: list[Path]) -> str | None:
        if not (self.path / _SETTINGS).exists():
            return f"results ({results[0].name}) whose settings are unknown" if results else None
        try:
            saved = json.loads((self.path / _SETTINGS).read_bytes())
        except (ValueError, RecursionError):
            saved = None
        if not isinstance(saved, dict) or "fastbn" not in saved:
            return f"files ({_SETTINGS}) that are damaged or not from a study"
        for key, value in record.items():
            if saved.get(key) != value:
                return (
                    f"results with other settings ({key} was {_brief(saved.get(key))}, not {_brief(value)})"
                )
        return None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except FastBNError:
            raise
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise FileError(f"Cannot write to the folder {self.path}: {cause}.") from error


def _brief(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= 40 else f"{text[:20]} ... {text[-15:]}"
