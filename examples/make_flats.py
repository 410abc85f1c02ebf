"""Write flats.csv: 1,500 invented flats to let, as a spreadsheet might hold them. The effects are made up."""

import csv
from pathlib import Path

import numpy as np

ROWS = 1500


def flats() -> dict[str, list[str]]:
    rng = np.random.default_rng(1)
    district = rng.choice(3, ROWS, p=[0.3, 0.45, 0.25])
    area = rng.normal(np.array([58, 72, 88])[district], 13)
    built = np.round(rng.normal(np.array([1935, 1968, 1988])[district], 11))
    balcony = rng.random(ROWS) < np.array([0.25, 0.5, 0.8])[district]
    rent = 180 + np.array([16, 11, 8.5])[district] * area + 70 * balcony + rng.normal(0, 65, ROWS)
    heating = 9 * area - 4 * (built - 1960) + 250 + rng.normal(0, 60, ROWS)
    return {
        "Listing": [f"F-{number:05}" for number in rng.choice(100_000, ROWS, replace=False)],
        "District": np.array(["centre", "suburb", "village"])[district].tolist(),
        "Built": [f"{year:.0f}" for year in built],
        "Area": [f"{metres:.1f}" for metres in area],
        "Balcony": np.where(balcony, "yes", "no").tolist(),
        "Heating": [f"{cost:.0f}" for cost in heating],
        "Rent": [f"${amount:.0f}" for amount in rent],
    }


if __name__ == "__main__":
    table = flats()
    with Path(__file__).with_name("flats.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([list(table), *zip(*table.values(), strict=True)])
