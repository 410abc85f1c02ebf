"""The steps of a time series that bear on an effect. A table with no lags is a window of one step."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from fastbn._data.coded import CodedTable
from fastbn._graph.cpdag import Edge
from fastbn._graph.dag import DAG
from fastbn._graph.steps import at_step
from fastbn._runtime.errors import InputError
from fastbn._runtime.wording import quoted
from fastbn._scores.flexible.forms import Floats


class Window:
    """Every step since the cause has the network of one step, so `nodes` reach past the table's lags.

    `moments` are the values of binned dates and times, which are held fixed as numbers.
    """

    def __init__(self, data: CodedTable, ends: Sequence[str], moments: Mapping[str, Floats] = {}) -> None:
        self._moments = {name: own for name, own in moments.items() if name not in ends}
        self._table = {name: data.lagged.get(name, (name, 0)) for name in data.variables}
        self._in_table = {step: name for name, step in self._table.items()}
        self.timeless = {name for name, (_, lag) in data.lagged.items() if not lag}  # such as a season
        self._shifts = range(1 + max(self._table[name][1] for name in ends))
        self._steps = {
            self._shifted(name, shift): (variable, lag + shift * (name not in self.timeless))
            for shift in self._shifts
            for name, (variable, lag) in self._table.items()
        }
        self.nodes = tuple(self._steps)

    def variable(self, node: str) -> str:
        return self._steps[node][0]

    def lag(self, node: str) -> int:
        return self._steps[node][1]

    def in_one_step(self, parent: str, child: str) -> Edge | None:
        """The edge between the table's variables that this one would repeat, if there is one."""
        (first, earlier), (second, later) = self._steps[parent], self._steps[child]
        ends = self._in_table.get((first, earlier - later)), self._in_table.get((second, 0))
        return None if ends[0] is None or ends[1] is None else (ends[0], ends[1])

    def repeated(self, edges: Iterable[Edge]) -> list[Edge]:
        return [
            (self._shifted(a, shift), self._shifted(b, shift)) for a, b in edges for shift in self._shifts
        ]

    def unrolled(self, dag: DAG) -> DAG:
        return DAG(self.repeated(dag.edges), self.nodes)

    def table(self, data: CodedTable, nodes: Sequence[str], untouched: Iterable[str]) -> CodedTable:
        """These nodes, in the records that reach back so far, and in which none of `untouched` was set."""
        records = data.codes.shape[1]
        is_kept, depths = np.ones(records, bool), _depths(data)
        codings, codes, numbers = {}, [], {}
        for node in untouched:
            variable, lag = self._steps[node]
            if (was_set := data.interventions.get(variable)) is not None:
                is_kept &= ~(np.roll(was_set, lag) & (depths >= lag))
        for node in nodes:
            variable, lag = self._steps[node]
            back = min(shift for shift in self._shifts if (variable, lag - shift) in self._in_table)
            if back and data.series is None:
                raise InputError(
                    f"This effect must hold {quoted(node)} fixed, which is no column. Give the raw series."
                )
            source = self._in_table[variable, lag - back]
            is_kept &= depths >= back
            codings[node] = data.codings[source]
            codes.append(np.roll(data.codes[data.variables.index(source)], back))
            if (own := data.numbers.get(source, self._moments.get(source))) is not None:
                numbers[node] = np.roll(own, back)
        whole = CodedTable(codings, np.array(codes), data.weights, numbers=numbers, series=data.series)
        return whole.take(is_kept)

    def _shifted(self, name: str, shift: int) -> str:
        if name in self.timeless:
            return name
        variable, lag = self._table[name]
        return self._in_table.get((variable, lag + shift), at_step(variable, -lag - shift))


def _depths(data: CodedTable) -> NDArray[np.intp]:
    """How many records just before each are the steps just before it."""
    places = np.arange(data.codes.shape[1])
    if data.series is None or data.times is None or data.clock is None:
        return 0 * places
    follows = np.diff(data.times) == 1 if data.clock.time is None else data.clock.follows(data.times)
    is_linked = np.append(False, follows & (np.diff(data.series) == 0))
    return places - np.maximum.accumulate(np.where(is_linked, 0, places))
