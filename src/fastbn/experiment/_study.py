"""A finished study."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from fastbn._runtime.checks import one_of
from fastbn._runtime.errors import InputError
from fastbn._runtime.files import PathLike, write_text
from fastbn._runtime.stored import State, Stored
from fastbn._scores.definitions import Score
from fastbn.experiment._findings import Finding
from fastbn.experiment._folder import Folder
from fastbn.experiment._report import report
from fastbn.experiment._settings import Settings
from fastbn.experiment._tables import Difference, Row, csv_text
from fastbn.experiment._truth import Truth

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Study(Stored):
    """What `run` returns. It prints as the command's table and verdicts.

    Each of its tables is a tuple of frozen dataclasses with the columns as attributes, so
    `pandas.DataFrame(study.rows)` works.

    Attributes:
        rows: the lines of results.csv: the mean complexity in each cell, under each score.
        differences: the lines of differences.csv: one score less another, paired by trial.
        findings: the lines of findings.csv: each claim of the paper, with its verdict.

    Examples:
        >>> from fastbn import experiment
        >>> study = experiment.run(nodes=2, samples=[10], trials=100)
        >>> [(row.samples, row.score) for row in study.rows]
        [(10, 'bayes'), (10, 'bic')]
    """

    rows: tuple[Row, ...]
    differences: tuple[Difference, ...]
    findings: tuple[Finding, ...]
    _settings: Settings = field(repr=False)

    def _state(self) -> State:
        own = self._settings
        scores = {name: (score.name, score.ess) for name, score in own.scores.items()}
        truth = own.truth and {"name": own.truth.name, "model": own.truth.model}
        tables = {"rows": self.rows, "differences": self.differences, "findings": self.findings}
        return {**tables, "settings": vars(own) | {"scores": scores, "truth": truth}}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        own = state.pop("settings")
        scores = {name: Score(*score) for name, score in own["scores"].items()}
        truth = own["truth"] and Truth(**own["truth"])
        return cls(**state, _settings=Settings(**own | {"scores": scores, "truth": truth}))

    @property
    def settings(self) -> dict[str, Any]:
        """The content of settings.json."""
        return self._settings.record()

    def plot(self, nodes: int | None = None, *, kind: str = "complexity") -> "Figure":
        """A pyplot figure of the results.

        Args:
            nodes: the node count to draw. By default, all of them.
            kind: "complexity", or "accuracy", which needs a true network.

        Examples:
            >>> from fastbn import experiment
            >>> figure = experiment.run(nodes=2, samples=[10, 20], trials=100).plot()
        """
        if one_of("kind of plot", kind, ("complexity", "accuracy")) not in self._kinds():
            raise InputError('Accuracy needs a truth: the generator "network", or a given network.')
        if nodes is not None and nodes not in self._settings.nodes:
            raise InputError(f"nodes must be one of the study's {self._settings.nodes}, not {nodes!r}.")
        from matplotlib import pyplot

        shown = self._settings.nodes if nodes is None else (nodes,)
        return self._draw(pyplot.figure(layout="constrained"), kind, shown)

    def save(self, folder: PathLike, *, plots: bool = True, overwrite: bool = False) -> None:
        """Write the tables, settings and figures.

        Args:
            folder: where to write them. It is made if it is absent.
            plots: whether to write the figures.
            overwrite: replace results with other settings, which are otherwise refused.

        Examples:
            >>> from fastbn import experiment
            >>> experiment.run(nodes=2, samples=[10], trials=100).save("study", plots=False)
        """
        path = Folder(folder, self._settings, overwrite).path
        tables = {"results": self.rows, "differences": self.differences, "findings": self.findings}
        for name, records in tables.items():
            if records:
                write_text(path / f"{name}.csv", csv_text(records))
        if plots:
            from matplotlib.figure import Figure

            from fastbn._plots.figures import save_figure

            for kind in self._kinds():
                for nodes in self._settings.nodes:
                    figure = self._draw(Figure(layout="constrained"), kind, (nodes,))
                    save_figure(figure, path / f"{kind}-n{nodes}.png")

    def _kinds(self) -> tuple[str, ...]:
        return ("complexity", "accuracy") if "kl" in self._settings.measures else ("complexity",)

    def _draw(self, figure: "Figure", kind: str, nodes: tuple[int, ...]) -> "Figure":
        from fastbn.experiment._figures import draw_accuracy, draw_complexity

        (draw_accuracy if kind == "accuracy" else draw_complexity)(figure, self._settings, self.rows, nodes)
        return figure

    def __repr__(self) -> str:
        return report(self._settings, self.rows, self.findings)
