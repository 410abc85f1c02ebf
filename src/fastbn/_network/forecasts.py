"""What a Network with lags says of the steps to come."""

from collections.abc import Mapping
from typing import Self, Unpack

from fastbn._data.options import FileOptions
from fastbn._data.read import read_data
from fastbn._model.time.forecasting import Forecast, forecast
from fastbn._model.time.history import read_history
from fastbn._model.time.outlook import outlook_of
from fastbn._model.time.unrolling import check_steps, unrolled
from fastbn._network.core import Core
from fastbn._runtime.checks import whole_number
from fastbn._runtime.errors import note
from fastbn._runtime.options import options_of


class Forecasts(Core):
    @options_of(read_data)
    def forecast(
        self,
        history: object,
        steps: int,
        *,
        future: object = None,
        do: Mapping[str, object] | None = None,
        samples: int | None = None,
        seed: int = 0,
        **options: Unpack[FileOptions],
    ) -> Forecast:
        """`{variable: [what query gives, for each step after the history]}`. It has `.times`.

        Each step carries the joint uncertainty of those before it, and a number also the doubt in the
        coefficients. Answers are exact where that is affordable. The others are sampled, with a note, and
        each has a `.stderr`. `.to_pandas()` gives them as a table.

        Args:
            history: a table of one series, with at least as many rows as the network has lags. It is put in
                order by the network's time column. A gap in the last rows is summed out.
            steps: how many to forecast.
            future: a table of what is known of the coming steps, such as holidays, with blanks for the rest.
                Its rows are the steps in order, unless it has the time column.
            do: what will be set, as `{variable: [a value for each step]}`. None leaves a step alone, as do
                the steps after the list. A single value holds at every step.
            samples: how many futures to draw, if any step needs sampling.
            seed: of those samples.

        Examples:
            >>> network = bn.fit(bn.DAG([("x[t-1]", "x")]), {"x": list("aabba")}, lags=1, ess=0)
            >>> network.forecast({"x": ["a"]}, 2)
            {'x': [{'a': 0.5, 'b': 0.5}, {'a': 0.5, 'b': 0.5}]}
        """
        check_steps(self._model, "forecast", whole_number("steps", steps, 1))
        samples = None if samples is None else whole_number("samples", samples, 2)
        rows = read_history(self._model, history, **options)
        outlook = outlook_of(self._model, rows, int(steps), future, do)
        answer, notes = forecast(self._model, rows, outlook, samples, whole_number("seed", seed))
        for message in dict.fromkeys(notes):
            note(message)
        return answer

    def unroll(self, steps: int) -> Self:
        """An ordinary network that also has `X[t+1]` up to `X[t+steps]`, for each variable `X`.

        Its first nodes, such as `X[t-1]`, have the joint distribution that they had in the data. Seasons and
        the trend are roots that are sure of their values: t is the step after the rows that it was fitted to.

        Args:
            steps: how many to add.

        Examples:
            >>> network = bn.fit(bn.DAG([("x[t-1]", "x")]), {"x": list("aabaa")}, lags=1)
            >>> network.unroll(2).dag.nodes
            ('x[t-1]', 'x', 'x[t+1]', 'x[t+2]')
        """
        check_steps(self._model, "unroll", whole_number("steps", steps))
        return type(self)(unrolled(self._model, int(steps)))
