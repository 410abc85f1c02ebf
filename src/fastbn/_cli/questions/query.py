"""`fastbn query`: the posterior of one variable, or of each."""

from collections.abc import Iterator
from typing import Any

import click

from fastbn._cli.questions import options


@click.command("query")
@click.argument("network")
@click.argument("target", required=False)
@options.case_options
@options.sampling_options
@options.output_option
@options.json_option
def command(
    network: str, target: str | None, case: dict[str, Any], output: str | None, as_json: bool, **sampling: Any
) -> None:
    """Give the distribution of a variable, or of every one.

    NETWORK is a .json, .bif, .bifxml, .net or .xdsl file. A VALUE is a label, or a number.
    """
    from fastbn._model.distribution import largest_error
    from fastbn._model.questions.answers import Marginals, summary
    from fastbn._network import load

    if target is None:
        answers = load(network).marginals(**case, **sampling)
    else:
        answers = Marginals({target: load(network).query(target, **case, **sampling)})

    def stored() -> object:
        each = {node: {"target": node, **summary(answer)} for node, answer in answers.items()}
        if target is not None:
            return each[target]
        return {"marginals": each}

    def lines() -> Iterator[str]:
        for node, answer in answers.items():
            yield options.heading(node, case) + (
                ", sampled (± standard error)" if largest_error(answer) else ""
            )
            cells = options.answer_cells(answer)
            width = max(map(len, cells))
            yield from (f"  {name:<{width}}  {text}" for name, text in cells.items())

    options.deliver(answers, output, as_json, stored, lines())
