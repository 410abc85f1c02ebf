"""The flags that say what is known, and where an answer goes."""

import re
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click

from fastbn._runtime.wording import resolved

Pairs = tuple[tuple[str, str], ...]
Command = Callable[..., None]

# A label may itself hold commas and equals signs, as a bin's does, so each ends at the first "=NUMBER".
_WEIGHT = re.compile(r"(.+?)=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?:,|\Z)", re.DOTALL)


def case_options(command: Command) -> Command:
    """Gives the command `case`: the keywords `evidence`, `likelihood` and `do`."""

    @wraps(command)
    def with_case(given: Pairs, likelihood: Pairs, do: Pairs, **others: Any) -> None:
        weights = {name: _weights(name, text) for name, text in _values("--likelihood", likelihood).items()}
        case = {"evidence": _values("--given", given), "likelihood": weights, "do": _values("--do", do)}
        command(case=case, **others)

    flags = [
        ("--do", "VARIABLE VALUE", "What was set."),
        ("--likelihood", "VARIABLE LABEL=W,...", "What was seen uncertainly: a weight for each state."),
        ("--given", "VARIABLE VALUE", "What was seen."),
    ]
    for flag, form, meaning in flags:
        click.option(flag, nargs=2, multiple=True, metavar=form, help=f"{meaning} Repeatable.")(with_case)
    return with_case


def sampling_options(command: Command) -> Command:
    click.option("--seed", type=int, default=0, metavar="S", help="Of those samples.")(command)
    return click.option("--samples", type=int, metavar="N", help="For an answer that needs sampling.")(
        command
    )


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
output_option = click.option("-o", "--output", metavar="CSV", help="Write the answer to this file.")


def deliver(
    table: Any, output: str | None, as_json: bool, stored: Callable[[], object], lines: Iterable[str]
) -> None:
    """Write the `table` if that was asked for. Print the JSON, or else the `lines` unless a file has them."""
    import json

    from fastbn._data.write import write_labels

    if output == "-" and as_json:
        raise click.UsageError("-o - and --json would both print. Give -o a file, or leave one out.")
    if output is not None:
        write_labels(table._columns(), output)
    if as_json:
        click.echo(json.dumps(stored()))
    elif output is None:
        click.echo("\n".join(lines))


def heading(subject: str, case: dict[str, Any]) -> str:
    """Such as `P(Flu | Fever = yes, do(Vaccinated = no))`."""
    conditions = [
        *(f"{name} = {value}" for name, value in case["evidence"].items()),
        *(f"the likelihood of {name}" for name in case["likelihood"]),
        *(f"do({name} = {value})" for name, value in case["do"].items()),
    ]
    return f"P({' | '.join(filter(None, [subject, ', '.join(conditions)]))})"


def answer_cells(answer: Any) -> dict[str, str]:
    """One variable's answer as text: each state's probability, or the mean, sd and quantiles."""
    from fastbn._model.questions.answers import summary

    parts = summary(answer)
    if "mean" in parts:
        error = f" ± {answer.stderr:.2g}" if answer.stderr else ""
        quantiles = {
            f"{float(share):.0%}": resolved(value, answer.sd) for share, value in parts["quantiles"].items()
        }
        return {"mean": resolved(answer.mean, answer.sd) + error, "sd": f"{answer.sd:.6g}", **quantiles}
    cells = {label: f"{p:{'.2e' if 0 < p < 0.001 else '.4f'}}" for label, p in answer.items()}
    return cells | {
        label: f"{cells[label]} ± {error:.2g}" for label, error in parts.get("stderr", {}).items()
    }


def _values(flag: str, pairs: Pairs) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, value in pairs:
        if values.setdefault(name, value) != value:
            raise click.UsageError(f'{flag} gives "{name}" two values, "{values[name]}" and "{value}".')
    return values


def _weights(name: str, text: str) -> dict[str, float]:
    parts = list(_WEIGHT.finditer(text))
    if not parts or parts[-1].end() < len(text):
        raise click.UsageError(f'--likelihood {name} takes weights such as yes=0.8,no=0.2, not "{text}".')
    weights = _values(f"--likelihood {name}", tuple((part[1], part[2]) for part in parts))
    return {label: float(weight) for label, weight in weights.items()}
