"""Answers that are tables. Each is the plain dict that it looks like, and can become a frame or a file."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from fastbn._model.distribution import Answer as Answer
from fastbn._model.distribution import Distribution
from fastbn._model.distribution import Sampled as Sampled
from fastbn._runtime.stored import Stored

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)

Columns = dict[str, list[Any]]


class Tabular(Stored):
    def to_pandas(self) -> Any:
        """The answer as a `pandas.DataFrame`, with the columns of its command's CSV file.

        Examples:
            >>> bn.Network.from_tables({"Coin": {"heads": 0.5, "tails": 0.5}}).marginals().to_pandas()
              variable  label  probability
            0     Coin  heads          0.5
            1     Coin  tails          0.5
        """
        import pandas

        return pandas.DataFrame(self._columns())

    def _columns(self) -> Columns:
        raise NotImplementedError


class SampledProbability(float):
    """One that was estimated from samples, with its `stderr`. It is pickled as a plain number."""

    stderr: float

    def __new__(cls, probability: float, stderr: float) -> Self:
        own = super().__new__(cls, probability)
        own.stderr = stderr
        return own

    def __reduce__(self) -> Any:
        return float, (float(self),)


class Marginals(dict[str, Any], Tabular):
    """`{variable: what query gives}`."""

    def _columns(self) -> Columns:
        return answer_columns(({"variable": node}, answer) for node, answer in self.items())


class Explanation(dict[str, Any], Tabular):
    """`{observed variable: the change that it makes}`, in each label's probability or in the mean."""

    def _columns(self) -> Columns:
        rows: list[dict[str, Any]] = []
        for node, change in self.items():
            if isinstance(change, dict):
                rows += [{"variable": node, "label": label, "change": by} for label, by in change.items()]
            else:
                rows.append({"variable": node, "change": change})
        return _transposed(rows) or {"variable": [], "change": []}


class Information(dict[str, float], Tabular):
    """`{variable: its mutual information with the target, in nats}`, largest first."""

    stderr: Mapping[str, float] = {}  # of each, if any was sampled

    def _columns(self) -> Columns:
        errors = {"stderr": list(self.stderr.values())} if self.stderr else {}
        return {"variable": list(self), "information": list(self.values()), **errors}


def summary(answer: Answer) -> dict[str, Any]:
    """One variable's answer in JSON values."""
    if isinstance(answer, Distribution):
        quantiles = {str(share): answer.quantile(share) for share in QUANTILES}
        return {"mean": answer.mean, "sd": answer.sd, "quantiles": quantiles, "stderr": answer.stderr}
    return {"probabilities": answer, **({"stderr": answer.stderr} if isinstance(answer, Sampled) else {})}


def answer_columns(answers: Iterable[tuple[Mapping[str, Any], Answer]]) -> Columns:
    """A row for each state of a discrete variable, or one for a continuous one, after its leading cells."""
    rows: list[dict[str, Any]] = []
    for leading, answer in answers:
        if isinstance(answer, Distribution):
            quantiles = {f"q{100 * share:02.0f}": answer.quantile(share) for share in QUANTILES}
            rows.append(
                {**leading, "mean": answer.mean, "sd": answer.sd, **quantiles, "stderr": answer.stderr}
            )
            continue
        for label, probability in answer.items():
            error = {"stderr": answer.stderr[label]} if isinstance(answer, Sampled) else {}
            rows.append({**leading, "label": label, "probability": probability, **error})
    if any("stderr" in row for row in rows):
        for row in rows:
            row.setdefault("stderr", 0.0)
    return _transposed(rows)


def _transposed(rows: list[dict[str, Any]]) -> Columns:
    names = sorted(dict.fromkeys(name for row in rows for name in row), key=lambda name: name == "stderr")
    return {name: [row.get(name) for row in rows] for name in names}
