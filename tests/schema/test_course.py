import numpy as np
import polars as pl

from manikin.schema.course import constant_columns, long_columns, time_column
from manikin.schema.dataset import Table
from manikin.schema.inference import infer_schema

PATIENTS, VISITS = 100, 4


def panel(**columns):
    frame = pl.DataFrame({"patient_id": np.repeat(np.arange(PATIENTS), VISITS), **columns})
    frame = frame.cast(pl.String)
    table = Table(frame, infer_schema(frame, patient="patient_id"))
    return table, table.patients


def test_a_slip_leaves_a_column_constant_and_a_rare_event_does_not():
    height, event = np.repeat(np.arange(PATIENTS) + 100, VISITS), np.zeros(400, int)
    height[1], event[3] = 99, 1
    assert constant_columns(*panel(height=height, event=event)) == ["patient_id", "height"]


def test_the_time_is_what_rises_and_not_what_is_named_like_one():
    random = np.random.default_rng(0)
    rising = random.integers(1, 50, (PATIENTS, VISITS)).cumsum(axis=1).ravel()
    assert time_column(*panel(days=random.integers(0, 30, 400), x=rising)) == "x"
    assert time_column(*panel(time_in_hospital=random.integers(0, 30, 400))) is None


def test_a_long_table_is_told_from_a_wide_one():
    random = np.random.default_rng(0)
    test, noise = np.tile(["a", "b"], 200), random.normal(size=400).round(2)
    found = long_columns(*panel(item=test, amount=noise + 9 * (test == "a")))
    assert (found.test, found.values) == ("item", ["amount"])
    assert long_columns(*panel(item=test, amount=noise)) is None
