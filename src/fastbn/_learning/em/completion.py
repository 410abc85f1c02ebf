"""Rows with unknown cells, spread over their completions so that any family can be counted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._data.coding import GAP
from fastbn._model.inference.discrete.engine import Codes, Engine
from fastbn._model.model import Model
from fastbn._model.normal import Floats
from fastbn._runtime.workers import Workers

_LEAST_DRAWS_A_ROW = 2
_MOST_DRAWS_A_ROW = 200
_MOST_RECORDS = 200_000  # unless the table itself has nearly as many


@dataclass(frozen=True, eq=False)
class Completion:
    """Record i of `table` stands for `counts[i] * unit` rows. Counts are unbiased for the expected ones."""

    table: CodedTable
    counts: NDArray[np.int64]
    unit: float


def completed(
    rows: CodedTable, model: Model, wanted: int, random: np.random.Generator, workers: Workers, memory: int
) -> Completion | None:
    """A row with few completions gets them all, each with its exact probability. Others get exact draws.

    There are about `wanted` draws in all, within the limits for a row. None if the work was stopped.
    """
    assert rows.weights is not None
    engine = Engine(model, workers)
    each = int(np.clip(wanted / rows.rows, _LEAST_DRAWS_A_ROW, _MOST_DRAWS_A_ROW))
    shares = rows.weights * each
    most = max(min(max(_MOST_RECORDS, 2 * len(shares)), memory // _record_bytes(rows)) // len(shares), 1)
    draws = np.minimum(np.ceil(shares), most).astype(np.intp)
    arities = [len(labels) for labels in rows.states.values()]
    sizes = np.ones(len(shares))
    for column, arity in zip(rows.codes, arities, strict=True):
        sizes = np.minimum(sizes * np.where(column == GAP, arity, 1), most + 1)
    is_listed = sizes <= draws
    if workers.stopped:
        return None
    few, many = (rows.codes.compress(chosen, axis=1) for chosen in (is_listed, ~is_listed))
    listed, chances = _listed(few, sizes[is_listed].astype(np.intp), arities, engine)
    if workers.stopped:
        return None
    drawn = _drawn(many, draws[~is_listed], engine, random)
    if workers.stopped:
        return None
    exact = np.concatenate(
        [
            chances * np.repeat(shares[is_listed], sizes[is_listed].astype(np.intp)),
            np.repeat((shares / draws)[~is_listed], draws[~is_listed]),
        ]
    )
    # Whole counts are the fast ones. Rounding the running total keeps each row's own within 1.
    counts = np.diff(np.floor(np.cumsum(exact) + random.random()), prepend=0).astype(np.int64)
    codes = np.concatenate([listed, drawn], axis=1).compress(counts > 0, axis=1)
    return Completion(
        CodedTable(rows.codings, codes), counts[counts > 0], rows.rows / max(int(counts.sum()), 1)
    )


def _record_bytes(rows: CodedTable) -> int:
    """About what one completed record takes, copies included."""
    return 8 * len(rows.variables) + 80


def _listed(
    codes: Codes, sizes: NDArray[np.intp], arities: list[int], engine: Engine
) -> tuple[Codes, Floats]:
    """Every completion of each row, and its probability given the row."""
    filled = np.repeat(codes, sizes, axis=1)
    number = _places(sizes)
    for column, arity in zip(filled, arities, strict=True):
        gaps = np.flatnonzero(column == GAP)
        number[gaps], column[gaps] = np.divmod(number[gaps], arity)
    logs = engine.log_likelihoods(filled) - np.repeat(engine.log_likelihoods(codes), sizes)
    return filled, np.exp(np.minimum(logs, 0))


def _drawn(codes: Codes, draws: NDArray[np.intp], engine: Engine, random: np.random.Generator) -> Codes:
    """`draws[i]` completions of row i. They come in batches, each of which solves its row once."""
    batch = int(draws.min()) if len(draws) else 1
    batches = -(-draws // batch)
    filled, _ = engine.draws(np.repeat(codes, batches, axis=1), int(random.integers(2**63)), batch)
    return filled.compress(_places(batches * batch) < np.repeat(draws, batches * batch), axis=1)


def _places(sizes: NDArray[np.intp]) -> NDArray[np.intp]:
    """0, 1, 2... within each of the runs that have these sizes."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
