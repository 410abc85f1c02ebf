import random
from datetime import date, timedelta

import pytest

from fastbn._data.sources import text_grid


@pytest.fixture(params=["python", "arrow"])
def parser(request, monkeypatch):
    """Run a test with each of the two parsers, whatever the size of the file."""
    monkeypatch.setattr(text_grid, "_ARROW_FROM_BYTES", 0 if request.param == "arrow" else 2**62)


@pytest.fixture
def file(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def patients():
    """Rows of text under a header, with an identifier, gaps, numbers, dates, accents and commas."""
    draw = random.Random(1)
    rows = [["name", "drink", "visits", "weight", "seen", "ward"]]
    for number in range(60):
        weight = "" if number % 9 == 0 else str(round(draw.uniform(40, 120), 2))
        seen = date(2024, 1, 1) + timedelta(draw.randrange(365))
        drink = draw.choice(["café", "thé, vert", "None"])
        rows.append(
            [f'Case, "{number}"', drink, str(draw.randrange(12)), weight, str(seen), draw.choice("ABC")]
        )
    return rows
