import sqlite3
from contextlib import closing

import polars as pl
import pytest
from profiles import edited

import manikin
from manikin import ManikinError


@pytest.fixture(scope="module")
def tables():
    return manikin.build_cohort("bowel-cancer", rows=20_000, seed=1).data


@pytest.fixture(scope="module")
def steps(tables):
    events = pl.concat([tables["events"], tables["treatments"]]).sort("patient_id", "step")
    following = pl.col("state", "day", "date", "step").shift(-1).over("patient_id")
    return events.with_columns(following.name.prefix("next_")).join(
        tables["patients"], "patient_id"
    )


def test_events_are_in_order_and_end_at_death_or_the_end_of_follow_up(tables, steps):
    assert set(steps.filter(step=1)["state"]) == {"referral"}
    assert len(steps.filter(step=1)) == tables["patients"]["patient_id"].n_unique() == 20_000
    assert len(steps) == len(tables["events"]) + len(tables["treatments"])
    waits = steps["next_day"] - steps["day"]
    assert waits.min() >= 0 and waits.equals((steps["next_date"] - steps["date"]).dt.total_days())
    assert set((steps["next_step"] - steps["step"]).drop_nulls()) == {1}
    assert steps.filter(state="death")["next_state"].count() == 0
    assert 1800 < steps["day"].max() <= 1826


def test_steps_have_their_chances_and_waits(steps):
    late = steps.filter(state="diagnosis", stage="Dukes D")["next_state"]
    assert (late == "surgery").mean() == pytest.approx(0.3, abs=0.04)
    assert set(steps.filter(state="diagnosis", stage="Dukes A")["next_state"]) == {"surgery"}
    waits = steps.filter(state="referral")["next_day"]
    assert [waits.quantile(q) for q in (0.25, 0.5, 0.75)] == pytest.approx([10, 16, 26], abs=1)


def test_a_pathway_goes_to_a_folder_or_a_database_with_its_keys(tmp_path):
    cohort = manikin.build_cohort("bowel-cancer", rows=30, seed=1)
    cohort.write(tmp_path / "out")
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"patients.csv", "events.csv", "treatments.csv", "data-card.md"}
    cohort.write(tmp_path / "out.db")
    with closing(sqlite3.connect(tmp_path / "out.db")) as database:
        assert database.execute("pragma foreign_key_list(events)").fetchone()[2] == "patients"
        assert database.execute("select count(*) from patients").fetchone() == (30,)
    with pytest.raises(ManikinError, match="Name a folder"):
        cohort.write(tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("percent = 30", "percent = 25", "add up to 95"),
        ('to = "colonoscopy"', 'to = "colonscopy"', "Did you mean 'colonoscopy'"),
        ("follow_up_days = 1826", "", "needs these settings: follow_up_days"),
        ("2015-01-01", '"01/02/2015"', "Write it as 2020-12-31"),
        ('surgery = "treatments"', 'surgery = "../out"', "cannot be called"),
        ('to = "colonoscopy"', 'to = "colonoscopy"\nwhen = "age > 70"', "covers all patients"),
        (
            'to = "death"\npercent = 100\ndays = "110 (45-230)"',
            'to = "palliative care"\npercent = 100\ndays = "0"',
            "more than 2,000 steps",
        ),
    ],
)
def test_a_faulty_pathway_is_refused(tmp_path, old, new, said):
    with pytest.raises(ManikinError, match=said):
        manikin.build_cohort(edited(tmp_path, "bowel-cancer", old, new), rows=30, seed=1).write(
            tmp_path / "out"
        )
    assert not (tmp_path / "out").exists()
