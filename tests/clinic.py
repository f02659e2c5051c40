"""An invented clinic whose table has every sort of rule, and helpers to fit and read it."""

import numpy as np
import polars as pl

import manikin
from manikin.studies.inputs import open_input


def clinic(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    age, sex = random.integers(5, 90, rows), random.choice(["F", "M"], rows)
    height = (random.normal(163, 7, rows) + 13 * (sex == "M")).round()
    weight = (random.lognormal(3.1 + age / 300, 0.15) * (height / 100) ** 2).round(1)
    admitted = random.integers(18_000, 19_500, rows)
    ward, drugs = (random.lognormal(centre, 0.6, rows).round(2) for centre in (7, 5))
    specialty = random.integers(0, 8, rows)
    smoker = pl.Series(random.choice(["yes", "no"], rows))
    return pl.DataFrame(
        {
            "age": age,
            "band": np.array(["child", "adult", "older"])[np.digitize(age, [18, 65])],
            "sex": sex,
            "pregnant": np.where((sex == "F") & (random.random(rows) < 0.25), "yes", "no"),
            "smoker": smoker.set(pl.Series(age < 16), None),
            "height": height.astype(int),
            "weight": weight,
            "bmi": (weight / (height / 100) ** 2).round(1),
            "admitted": pl.Series(admitted).cast(pl.Date),
            "discharged": pl.Series(admitted + random.geometric(0.3, rows) - 1).cast(pl.Date),
            "total": (ward + drugs).round(2),
            "ward": ward,
            "drugs": drugs,
            "unit": [f"unit {'hgfedcba'[i]}" for i in specialty],
            "floor": np.array(["east", "west", "north"])[specialty % 3],
        }
    )


def table_of(frame, **reading):
    return open_input(frame, **reading).dataset.table


def rules_of(frame, **reading):
    return [rule.holds for rule in table_of(frame, **reading).schema.rules]


def synthetic(frame, rows=None, **fitting):
    return manikin.fit(frame, seed=1, **fitting).sample(rows, seed=1)
