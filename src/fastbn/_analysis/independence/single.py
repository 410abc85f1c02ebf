"""One test of independence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from fastbn._data.options import Names
from fastbn._data.read import ReadOptions, read_data, read_nodes
from fastbn._graph.constraints import name_list
from fastbn._independence.stages import table_notes
from fastbn._independence.tests import TEST_NAMES, Tests
from fastbn._runtime.checks import one_of
from fastbn._runtime.errors import InputError
from fastbn._runtime.guard import guarded
from fastbn._runtime.memory import memory_budget
from fastbn._runtime.options import options_of
from fastbn._runtime.stored import Stored
from fastbn._runtime.wording import counted, listed, quoted
from fastbn._runtime.workers import Workers
from fastbn._scores.definitions import MODELS

VOID_CAUSES = "one of the two does not vary once the given are fixed, or too few rows are left for the given"


@dataclass(frozen=True, repr=False)
class Independence(Stored):
    """A test of whether two variables are independent, given others. Get one from `independence`.

    Attributes:
        a, b, given: the variables.
        p_value: how often independent variables would seem at least this related.
        statistic: G², Fisher's z with its sign, or the chi-square of the residuals' covariances.
        df: its degrees of freedom, which on a sparse table need not be whole. For Fisher's z, the rows less 3
            and less the given. 0 if nothing could be tested, and then `p_value` is 1.
        test: "G²", "Fisher's z" or "residual covariance".
        rows: those that show all of the variables.
        notes: what was done to the table.

    Examples:
        >>> bn.independence("examples/clinic.csv", "Cough", "Fever")
        <Independence of Cough and Fever: p = ...; G² ..., df 2; ... rows>
    """

    a: str
    b: str
    given: tuple[str, ...]
    p_value: float
    statistic: float
    df: float
    test: str
    rows: float
    notes: tuple[str, ...]

    def _to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    def _headline(self) -> str:
        figures = f"{self.test} {self.statistic:.2f}, df {round(self.df, 1):g}; {counted(self.rows, 'row')}"
        question = f"Independence of {self.a} and {self.b}{given_words(self.given)}"
        return f"{question}: {p_words(self.p_value)}; {figures}"

    def __repr__(self) -> str:
        return f"<{self._headline()}>"


def given_words(given: Sequence[str]) -> str:
    return f" given {listed(given)}" if given else ""


def p_words(p_value: float) -> str:
    return f"p = {p_value:.2g}" if p_value >= 1e-300 else "p < 1e-300"


@options_of(read_data)
@guarded
def independence(
    data: object,
    a: str,
    b: str,
    given: Names = (),
    *,
    model: str = "flexible",
    **options: Unpack[ReadOptions],
) -> Independence:
    """Test whether two variables are independent, once the `given` ones are held fixed.

    Labels get G². With any number among the variables, the test is on what curves in the given leave of the
    two. A row with a gap in any of the variables is left out.

    Args:
        data: anything that `read_data` takes. Other columns have no effect.
        a: a variable.
        b: another.
        given: a variable, or several.
        model: for numbers, "flexible" allows for skewed scales, curves and heavy tails. "linear" gives
            Fisher's z, which is right for lines alone.

    Examples:
        >>> bn.independence("examples/clinic.csv", "Vaccinated", "Fever", given=["Flu"]).p_value > 0.05
        True
    """
    one_of("model", model, MODELS)
    a, b, held = str(a), str(b), tuple(dict.fromkeys(name_list("given", () if given is None else given)))
    if a == b:
        raise InputError(f"A test needs two variables, but {quoted(a)} was named twice.")
    for name in {a, b}.intersection(held):
        raise InputError(f"{quoted(name)} is one of the two to test, so it cannot also be given.")
    try:
        table = read_nodes(data, [a, b, *held], options)
    except InputError as error:
        raise InputError(str(error).replace("The DAG has a node", "The test names", 1)) from None
    with Workers(1) as workers:
        tests = Tests.of(table, model, workers, memory_budget())
        x, y = sorted(map(tests.names.index, (a, b)))
        (found,) = workers.run(lambda: tests.outcomes(x, map(tests.names.index, held), [y], workers.flag))
    notes = [*table.notes, *table_notes(table, set(held))]
    if not found.df:
        notes.append(f"Nothing could be tested: {VOID_CAUSES}.")
    name = TEST_NAMES[found.kind]
    return Independence(a, b, held, found.p_value, found.statistic, found.df, name, found.rows, tuple(notes))
