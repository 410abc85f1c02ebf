import click
import pytest

import fastbn as bn
from fastbn._cli.read_options import file_options, read_options


def parsed(*arguments, decorator=read_options):
    @click.command()
    @click.option("--before")
    @decorator
    @click.option("--after")
    def command(reading, before, after):
        return reading

    return command.main(arguments, standalone_mode=False)


@pytest.mark.parametrize(
    ("arguments", "reading"),
    [
        (["--before", "1", "--after", "2"], {}),
        (["--columns", 'a, "b,c"', "--columns", "d"], {"columns": ["a", "b,c", "d"]}),
        (["--na-values", "", "--missing", "em"], {"na_values": [], "missing": "em"}),
        (["--continuous", "--bins-for", "y"], {"continuous": True, "bins_for": "y"}),
        (["--continuous-columns", "a,b", "--lags", "2"], {"continuous": ["a", "b"], "lags": 2}),
        (["--header-rows", "0", "--names", "a,b"], {"header_rows": 0, "names": ["a", "b"]}),
        (["--no-continuous"], {"continuous": False}),
        (["--bins", "3"], {"bins": 3}),
        (["--bins", "3", "--bins", "a=b=2", "--bins", "c=none"], {"bins": {"*": 3, "a=b": 2, "c": "none"}}),
        (["--bins", "a=18,", "--bins", "b=-1,2.5"], {"bins": {"a": ["18"], "b": ["-1", "2.5"]}}),
    ],
)
def test_flags(arguments, reading):
    assert parsed(*arguments) == reading


@pytest.mark.parametrize("rules", [["many"], ["1,2"], ["a="], ["a=2", "a=3"]])
def test_wrong_bins(rules):
    with pytest.raises(click.BadParameter):
        parsed(*(word for rule in rules for word in ("--bins", rule)))


def test_all_columns_or_some_are_continuous():
    with pytest.raises(click.UsageError, match="not both"):
        parsed("--continuous", "--continuous-columns", "a")


def test_the_flags_are_options_of_read_data(file):
    reading = parsed("--sep", "tab", "--bins", "a=2,", "--drop", "b", "--weights", "n", "--case", "keep")
    data = bn.read_data(file("a\tb\tn\n1\tx\t2\n3\ty\t3\n"), **reading)
    assert (data.states, data.rows) == ({"a": ("(-inf, 2]", "(2, inf)")}, 5)


def test_file_options_hold_no_column_rule():
    assert parsed("--sheet", "One", decorator=file_options) == {"sheet": "One"}
    with pytest.raises(click.NoSuchOption):
        parsed("--bins", "3", decorator=file_options)
