"""Invented patients whose referral is biased, with a known graph.

sex -> hours, sex -> referred, hours -> referred, need -> referred; region causes nothing.
"""

import numpy as np
import polars as pl
from scipy.special import expit


def referrals(rows, seed, bias=1.0):
    random = np.random.default_rng(seed)
    male = random.random(rows) < 0.6
    hours, need = random.normal(30 + 10 * male, 6), random.normal(50, 10, rows)
    chance = expit(0.15 * (need - 50) + bias * (1.2 * male + 0.1 * (hours - 35) - 0.8) - 1)
    return pl.DataFrame(
        {
            "sex": np.where(male, "male", "female"),
            "region": random.choice(["north", "south", "west"], rows, p=[0.5, 0.3, 0.2]),
            "hours": hours.round().astype(int),
            "need": need.round().astype(int),
            "referred": np.where(random.random(rows) < chance, "yes", "no"),
        }
    )
