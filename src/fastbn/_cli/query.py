"""`fastbn query`: one exact posterior."""

import click

Pairs = tuple[tuple[str, str], ...]


@click.command("query")
@click.argument("network")
@click.argument("target")
@click.option("--given", nargs=2, multiple=True, metavar="VARIABLE VALUE", help="What was seen. Repeatable.")
@click.option("--do", nargs=2, multiple=True, metavar="VARIABLE VALUE", help="What was set. Repeatable.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(network: str, target: str, given: Pairs, do: Pairs, as_json: bool) -> None:
    """Give the probabilities of a variable's states.

    NETWORK is a .json, .bif, .xml or .net file. A VALUE is a label, or a number that falls in a bin.
    """
    import json

    from fastbn._network import load

    answer = load(network).query(target, evidence=_values("--given", given), do=_values("--do", do))
    if as_json:
        click.echo(json.dumps({"target": target, "probabilities": answer}))
        return
    conditions = [*(f"{name} = {value}" for name, value in given), *(f"do({n} = {v})" for n, v in do)]
    click.echo(f"P({target} | {', '.join(conditions)})" if conditions else f"P({target})")
    width = max(map(len, answer))
    for label, probability in answer.items():
        rounds_away = 0 < probability < 0.001
        click.echo(f"  {label:<{width}}  {probability:{'.2e' if rounds_away else '.4f'}}")


def _values(flag: str, pairs: Pairs) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, value in pairs:
        if values.setdefault(name, value) != value:
            raise click.UsageError(f'{flag} gives "{name}" two values, "{values[name]}" and "{value}".')
    return values
