"""Write clinic.csv: 2,000 invented patients of a chest clinic. The probabilities are made up."""

import csv
from pathlib import Path

import numpy as np

ROWS = 2000


def patients() -> dict[str, list[str]]:
    rng = np.random.default_rng(1)

    def happens(probability):
        return rng.random(ROWS) < probability

    age = rng.integers(18, 90, ROWS)
    smoker = happens(0.35)
    vaccinated = happens(np.where(age >= 60, 0.8, 0.3))
    flu = happens(np.where(vaccinated, 0.08, 0.35))
    lung_disease = happens(np.where(age >= 60, 0.15, 0.03) + np.where(smoker, 0.35, 0))
    fever = happens(np.where(flu, 0.85, 0.06))
    coughs = happens(1 - 0.9 * np.where(flu, 0.35, 1) * np.where(lung_disease, 0.2, 1))
    severe = happens(np.where(lung_disease, 0.65, 0.2))
    abnormal = happens(np.where(lung_disease, 0.88, 0.05))

    def yes_or_no(flags):
        return np.where(flags, "yes", "no")

    columns = {
        "Age": age.astype(str),
        "Smoker": yes_or_no(smoker),
        "Vaccinated": yes_or_no(vaccinated),
        "Flu": yes_or_no(flu),
        "LungDisease": yes_or_no(lung_disease),
        "Fever": np.where(happens(0.02), "", yes_or_no(fever)),
        "Cough": np.where(coughs, np.where(severe, "severe", "mild"), "absent"),
        "XRay": np.where(happens(0.03), "", np.where(abnormal, "abnormal", "clear")),
    }
    return {name: cells.tolist() for name, cells in columns.items()}


if __name__ == "__main__":
    table = patients()
    with Path(__file__).with_name("clinic.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([list(table), *zip(*table.values(), strict=True)])
