"""Write course.csv: 2,000 invented workers, some of whom took a course. The effects are made up.

The course adds 40 to the weekly pay in trades and 10 in services. It also raises the chance of a certificate
by a half, and that adds 30. So its whole effect is 55 in trades and 25 in services: 37 over all the workers.
"""

import csv
from pathlib import Path

import numpy as np

ROWS = 2000


def workers() -> dict[str, list[str]]:
    rng = np.random.default_rng(1)
    age = np.round(rng.uniform(20, 62, ROWS))
    trades = rng.random(ROWS) < 0.4
    distance = rng.gamma(3, 4, ROWS)
    before = np.exp(rng.normal(6.4 - ((age - 45) / 40) ** 2, 0.2))
    odds = 0.8 - ((age - 35) / 15) ** 2 - 2.5 * np.log(before / 550) - 0.07 * distance + 0.5 * trades
    course = rng.random(ROWS) < 1 / (1 + np.exp(-odds))
    certificate = rng.random(ROWS) < 0.1 + 0.5 * course
    gain = course * np.where(trades, 40, 10) + 30 * certificate
    pay = 120 + 0.85 * before - 0.08 * (age - 40) ** 2 + gain + rng.normal(0, 45, ROWS)
    return {
        "Age": [f"{years:.0f}" for years in age],
        "Sector": np.where(trades, "trades", "services").tolist(),
        "Distance": [f"{kilometres:.1f}" for kilometres in distance],
        "PayBefore": [f"{amount:.0f}" for amount in before],
        "Course": np.where(course, "yes", "no").tolist(),
        "Certificate": np.where(certificate, "yes", "no").tolist(),
        "Pay": [f"{amount:.0f}" for amount in pay],
    }


if __name__ == "__main__":
    table = workers()
    with Path(__file__).with_name("course.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([list(table), *zip(*table.values(), strict=True)])
