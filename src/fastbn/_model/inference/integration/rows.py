"""One number given the rest of its Markov blanket, in many rows at once."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, pairwise

import numpy as np

from fastbn._data.coded import CodedTable
from fastbn._model.fitting import equal_columns
from fastbn._model.inference.integration.grid import CELLS, MOST_HELD, grid_of
from fastbn._model.inference.integration.panels import BEND, Panels
from fastbn._model.model import Model
from fastbn._model.nodes.section import Section
from fastbn._model.nodes.values import Values
from fastbn._model.normal import Floats
from fastbn._model.support import Support
from fastbn._scores.flexible.noise import Noise

ROWS_AT_ONCE = 8192  # so that Ctrl-C is soon answered

_TOLERANCE, _TAIL_TOLERANCE = 1e-5, 3e-4  # for each panel, as a share of the integral
_NOISE_STEPS = 4096


class Integral:
    """Of the `families` that hold `name`, whose other members are `known`. All the answers are by row.

    With `is_seen`, its own values are known too, and `log_tails` has the chances of as little and of as much.
    """

    def __init__(
        self,
        model: Model,
        name: str,
        families: Sequence[str],
        known: Values,
        rows: int,
        is_seen: bool = False,
    ) -> None:
        (points, log_steps), nodes = grid_of(model, name), [model.nodes[child] for child in families]
        support = model.supports.get(name, Support())
        edges = [np.zeros(rows), np.full(rows, float(CELLS))]
        edges[1:1] = [np.interp(known.numbers[name], points, np.arange(CELLS + 1.0))] if is_seen else []
        with np.errstate(all="ignore"):
            sections = [node.section(name, points, known, rows) for node in nodes]
            panels = _panels(sections, log_steps, support.floored(points), rows)
            tolerance = _TAIL_TOLERANCE if is_seen else _TOLERANCE
            limits = np.column_stack([np.broadcast_to(own, rows) for own in model.nodes[name].limits(known)])
            parts = [panels.integrals(low, high, limits, tolerance) for low, high in pairwise(edges)]
            logs, *means = np.swapaxes(parts, 0, 1)
            logs, log_atoms = logs + sum(section.constants for section in sections), np.full(rows, -math.inf)
            if (atom := model.nodes[name].atom) is not None:
                at_atom = known.given(name, np.full(rows, atom))
                log_atoms = np.sum([node.log_density(at_atom) for node in nodes], axis=0)
            self.log_totals: Floats = np.logaddexp.reduce([*logs, log_atoms])
            logs, log_atoms = (own - np.nan_to_num(self.log_totals, neginf=0) for own in (logs, log_atoms))
        plain, held, moved = np.sum(np.exp(logs) * means, axis=1)
        self.atoms: Floats = np.exp(log_atoms)
        self.means: Floats = np.where(moved > MOST_HELD, plain, held) + self.atoms * (atom or 0)
        if is_seen:
            seen, at = known.numbers[name], atom or 0
            sides = np.where([at <= seen, at >= seen], log_atoms, -math.inf)
            if atom is not None and atom <= support.least:  # nothing lies below it
                logs = np.where(seen == atom, [logs[0] - math.inf, np.logaddexp(*logs)], logs)
            self.log_tails: Floats = np.logaddexp(logs, sides)


def tails(model: Model, name: str, table: CodedTable) -> tuple[Floats, Floats]:
    """The `means` and `log_tails` of rows in which its whole blanket is known.

    A child that is a blank number, or was set, tells nothing of it.
    """
    values, children, count = Values.of(table), model.dag.children(name), table.codes.shape[1]
    is_cut = np.zeros((len(children), count), np.bool_)
    for flags, child in zip(is_cut, children, strict=True):
        flags[:] = np.isnan(values.numbers.get(child, 0)) | table.interventions.get(child, False)
    means, logs = np.empty(count), np.empty((2, count))
    for rows in equal_columns(is_cut):
        families = [name, *compress(children, ~is_cut[:, rows[0]])]
        for some in np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1):
            found = Integral(
                model, name, families, values.take(table.variables, some), len(some), is_seen=True
            )
            means[some], logs[:, some] = found.means, found.log_tails
    return means, logs


def _panels(sections: Sequence[Section], log_steps: Floats, values: Floats, rows: int) -> Panels:
    residuals = [own for section in sections for own in section.residuals]
    ratios = [own for section in sections for own in section.ratios]
    curves, places = [log_steps + sum(section.shared for section in sections), values], []
    for own in residuals:
        places.append(np.full(rows, len(curves)) + own.places)
        curves += list(own.curves)
    for run in ratios:
        terms = run.curves.shape[1]
        places += [np.full(rows, len(curves) + term) + run.places * terms for term in range(terms)]
        curves += list(run.curves.reshape(-1, len(values)))
    firsts = np.column_stack([*(own.offsets for own in residuals), *(run.above for run in ratios)])
    seconds = np.column_stack([*(own.slopes for own in residuals), *(run.below for run in ratios)])
    noises, peaks = (np.array(own) for own in zip(*(_tabulated(r.noise) for r in residuals), strict=True))
    ends = len(residuals) + np.cumsum([run.curves.shape[1] for run in ratios], dtype=np.intp)
    columns = (np.ascontiguousarray(own) for own in (np.column_stack(places), firsts, seconds))
    return Panels(np.array(curves), *columns, noises, peaks, ends)  # type: ignore[call-arg]


@lru_cache(256)
def _tabulated(noise: Noise) -> tuple[Floats, tuple[float, float, float]]:
    """As the kernel takes it. The last step reaches so far that what lies beyond is nothing."""
    bent = np.linspace(-1, 1, _NOISE_STEPS + 1)
    points = BEND * bent / np.maximum(1 - abs(bent), 1e-12)
    logs = noise.log_density(points)
    return logs, (points[logs.argmax()], logs.max(), noise == Noise())
