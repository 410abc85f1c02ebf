"""What a saved network gives away of its table."""

import re

import numpy as np
import pytest

import fastbn as bn

pytestmark = pytest.mark.filterwarnings("ignore::fastbn.Note")


@pytest.mark.parametrize("continuous", [True, False])
def test_no_file_holds_a_row_or_quotes_a_cell(tmp_path, continuous):
    """One group has one row, and a slip among the numbers earns a note."""
    rng = np.random.default_rng(0)
    team = np.array(["solo", *rng.choice(["north", "south"], 199)])
    age = rng.uniform(20, 60, 200).round(5)
    salary = (1000 * age + 9000 * (team == "north") + rng.normal(0, 2000, 200)).round(3)
    rows = {"name": [f"person{k}x" for k in range(200)], "team": team, "age": age}
    rows["salary"] = [*map(str, salary[:-1]), "ask-Ottoline"]
    result = bn.learn(rows, continuous=continuous, required=[("team", "salary"), ("age", "salary")])
    assert any("Took a text" in note for note in result.notes)
    for suffix in (".json", ".bif", ".bifxml", ".net", ".xdsl", ".dot"):
        result.network.save(path := tmp_path / f"n{suffix}")
        text = path.read_text()
        assert "Ottoline" not in text and "person" not in text
        stored = np.array(re.findall(r"\d+\.\d+(?:e[-+]?\d+)?", text), float)
        assert not np.isclose(stored[:, np.newaxis], np.r_[age, salary], rtol=1e-9, atol=0).any()
