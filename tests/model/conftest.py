from pathlib import Path

import numpy as np
import pytest
from reference.enumeration import make_model

import fastbn as bn


@pytest.fixture(scope="session")
def clinic_csv():
    return Path(__file__).resolve().parents[2] / "examples" / "clinic.csv"


@pytest.fixture(scope="session")
def clinic(clinic_csv):
    """The structure that the sample table was drawn from, fitted to it."""
    dag = bn.DAG.from_modelstring(
        "[Age][Smoker][Vaccinated|Age][Flu|Vaccinated][LungDisease|Age:Smoker][Fever|Flu]"
        "[Cough|Flu:LungDisease][XRay|LungDisease]"
    )
    return bn.fit(dag, bn.read_data(clinic_csv, bins={"Age": [40, 59]}))


@pytest.fixture(scope="session")
def chest():
    """Part of Lauritzen and Spiegelhalter's Asia network, where `either` is a logical or."""
    families = {
        "smoke": ([], [0.5, 0.5]),
        "tub": ([], [0.0104, 0.9896]),
        "lung": (["smoke"], [[0.1, 0.9], [0.01, 0.99]]),
        "either": (["lung", "tub"], np.eye(2)[[[0, 0], [0, 1]]]),
        "xray": (["either"], [[0.98, 0.02], [0.05, 0.95]]),
    }
    return bn.Network(make_model(families, dict.fromkeys(families, ("yes", "no"))))
