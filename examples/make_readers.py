"""Write readers.csv: 1,200 invented answers to a library's survey, from three kinds of reader."""

import csv
from pathlib import Path

import numpy as np

ROWS = 1200
BLANK = 0.03  # of the answers


def readers() -> dict[str, list[str]]:
    rng = np.random.default_rng(1)
    kind = rng.choice(3, ROWS, p=[0.5, 0.3, 0.2])  # browsers, students and parents

    def asked(*chances: float) -> np.ndarray:
        return rng.random(ROWS) < np.array(chances)[kind]

    ebooks = asked(0.3, 0.6, 0.4)
    answers = {
        "Novels": asked(0.9, 0.25, 0.5),
        "Textbooks": asked(0.1, 0.9, 0.1),
        "PictureBooks": asked(0.1, 0.05, 0.9),
        "StudyRoom": asked(0.1, 0.8, 0.1),
        "Events": asked(0.25, 0.1, 0.8),
        "Ebooks": ebooks,
        "App": rng.random(ROWS) < np.where(ebooks, 0.9, 0.15),  # goes with e-books in every kind
    }
    table = {name: np.where(said, "yes", "no") for name, said in answers.items()}
    age = rng.normal(np.array([58, 23, 37])[kind], np.array([11, 3, 5])[kind])
    minutes = rng.lognormal(np.log([25, 120, 45])[kind], 0.5)
    table |= {"Age": np.char.mod("%.0f", age), "Minutes": np.char.mod("%.0f", minutes)}
    return {name: np.where(rng.random(ROWS) < BLANK, "", cells).tolist() for name, cells in table.items()}


if __name__ == "__main__":
    table = readers()
    with Path(__file__).with_name("readers.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([list(table), *zip(*table.values(), strict=True)])
