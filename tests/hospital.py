"""Invented linked tables: patients, their stays, and tests that a dictionary names."""

from datetime import date, timedelta

import numpy as np
import polars as pl

TESTS = {501: "Glucose", 502: "Sodium", 503: "Urea", 504: "Never ordered"}


def hospital(patients=300, seed=0, first_key=1000):
    random = np.random.default_rng(seed)
    keys = np.arange(patients) + first_key
    diabetic = random.random(patients) < 0.3
    born = [date(1940, 1, 1) + timedelta(int(n)) for n in random.integers(0, 15_000, patients)]
    owner = np.repeat(np.arange(patients), random.poisson(1.2 + diabetic))
    admitted = [date(2015, 1, 1) + timedelta(int(n)) for n in random.integers(0, 2000, len(owner))]
    nights = random.integers(1, 12, len(owner))
    stays = pl.DataFrame(
        {
            "stay_id": np.arange(len(owner)) + 50 * first_key,
            "patient_id": keys[owner],
            "admitted": admitted,
            "discharged": [
                day + timedelta(int(n)) for day, n in zip(admitted, nights, strict=True)
            ],
        }
    )
    stay = np.repeat(np.arange(len(owner)), random.integers(1, 6, len(owner)))
    test = random.choice([501, 502, 503], len(stay))
    usual = np.select([test == 501, test == 502], [5 + 5 * diabetic[owner[stay]], 140], 20)
    results = pl.DataFrame(
        {
            "stay_id": stays["stay_id"].gather(stay),
            "test_id": test,
            "taken": [
                admitted[s] + timedelta(int(random.integers(0, nights[s] + 1))) for s in stay
            ],
            "value": (usual + random.normal(0, 1, len(stay))).round(1),
        }
    )
    return {
        "patients": pl.DataFrame(
            {
                "patient_id": keys,
                "sex": random.choice(["F", "M"], patients),
                "born": born,
                "diabetes": np.where(diabetic, "yes", "no"),
            }
        ),
        "stays": stays.sort("patient_id", "admitted"),
        "results": results.sort("stay_id", "taken"),
        "tests": pl.DataFrame({"test_id": list(TESTS), "label": list(TESTS.values())}),
    }


def write_folder(tables, folder):
    folder.mkdir()
    for name, frame in tables.items():
        frame.write_csv(folder / f"{name}.csv")
    return folder
