"""Tables as hospitals keep them, through fit and sample."""

import datetime as dt
import zipfile

import numpy as np
import polars as pl
import pytest

import manikin
from manikin.studies.inputs import open_input

ROWS = 800


@pytest.fixture
def random():
    return np.random.default_rng(5)


def some_days(random, first="2020-01-01", span=1400, rows=ROWS):
    return np.datetime64(first) + random.integers(0, span, rows)


def fitted(columns):
    return manikin.fit(pl.DataFrame(columns, nan_to_null=True), seed=1)


def synthetic(columns):
    return fitted(columns).sample(2000, seed=1)


def age_on(born, seen):
    return seen.year - born.year - ((seen.month, seen.day) < (born.month, born.day))


@pytest.mark.parametrize("span", [300, 1400])
def test_age_turns_on_the_birthday(random, span):
    born, seen = some_days(random, "1935-01-01", 24000), some_days(random, span=span)
    ages = list(map(age_on, born.tolist(), seen.tolist()))
    out = synthetic({"age": ages, "born": born, "seen": seen})
    assert out["age"].to_list() == list(map(age_on, out["born"], out["seen"]))


def test_bmi_is_the_result_even_when_it_comes_first(random):
    metres, kg = random.normal(1.69, 0.09, ROWS).round(2), random.normal(78, 14, ROWS).round(1)
    out = synthetic({"bmi": (kg / metres**2).round(1), "metres": metres, "kg": kg})
    assert (out["bmi"] - out["kg"] / out["metres"] ** 2).abs().max() < 0.051


@pytest.mark.parametrize("combine", [np.nansum, np.nanmean])
def test_a_sum_or_mean_passes_over_empty_parts(random, combine):
    parts = random.lognormal(5, 0.7, (3, ROWS)).round(2)
    parts[1:][random.random((2, ROWS)) < 0.25] = np.nan
    out = synthetic({**dict(zip("abc", parts, strict=True)), "all": combine(parts, 0).round(2)})
    expected = combine(out.select("a", "b", "c").to_numpy(), 1)
    assert np.abs(out["all"].to_numpy() - expected).max() < 0.0051


@pytest.mark.parametrize(("rows", "span"), [(ROWS, 1400), (5000, 300)])
def test_appointments_keep_to_working_days_and_their_names(random, rows, span):
    booked = np.busday_offset(some_days(random, span=span, rows=rows), 0, "forward")
    seen = pl.Series(np.busday_offset(booked, random.integers(0, 12, rows)))
    calendar = {"month": seen.dt.month(), "day": seen.dt.strftime("%A")}
    out = synthetic({**calendar, "booked": booked, "seen": seen})
    assert out["seen"].dt.weekday().max() == 5
    assert (out["day"] == out["seen"].dt.strftime("%A")).all()
    assert (out["month"] == out["seen"].dt.month()).all()


def test_a_total_is_found_though_few_rows_have_every_part(random):
    parts = random.lognormal(5, 0.7, (4, ROWS)).round(2)
    parts[random.random((4, ROWS)) < 0.5] = np.nan
    out = synthetic({"all": np.nansum(parts, 0).round(2), **dict(zip("abcd", parts, strict=True))})
    assert (out["all"] - out.drop("all").sum_horizontal()).abs().max() < 0.005


def test_the_parts_of_a_timestamp_agree_with_it(random):
    minutes = random.integers(0, 1440, ROWS).astype("timedelta64[m]")
    at = pl.Series("at", (some_days(random) + minutes).astype("datetime64[us]"))

    def parts(at):
        return {"year": at.dt.year(), "hour": at.dt.hour(), "month": at.dt.date().dt.month_start()}

    out = synthetic({**parts(at), "at": at})
    assert out.drop("at").equals(pl.DataFrame(parts(out["at"])))


def test_fifty_pregnancies_show_where_they_stop(random):
    age = random.integers(18, 90, 1000)
    pregnant = (age < 46) & (random.random(1000) < 0.15)
    assert synthetic({"age": age, "pregnant": pregnant}).filter("pregnant")["age"].max() < 52


def test_slots_on_a_five_minute_grid_keep_their_lengths(random):
    start = random.integers(96, 204, ROWS) * 5
    end = start + random.choice([10, 15, 20, 30], ROWS)
    clocks = [[dt.time(*divmod(int(one), 60)) for one in times] for times in (start, end)]
    out = synthetic(dict(zip(("start", "end"), clocks, strict=True)))
    assert set((out["end"] - out["start"]).dt.total_minutes()) == {10, 15, 20, 30}


def test_birthdays_moved_to_the_fifteenth_stay_there(random):
    born = some_days(random, "1940-01-01", 20000).astype("datetime64[M]").astype("datetime64[D]")
    assert set(synthetic({"born": born + 14})["born"].dt.day()) == {15}


def test_a_death_date_in_the_first_column_does_not_stretch_the_stays(random):
    came = some_days(random)
    left = came + random.geometric(0.2, ROWS)
    died = left + random.integers(0, 500, ROWS) * (random.random(ROWS) < 0.6)
    died[random.random(ROWS) > 0.25] = np.datetime64("NaT")
    out = synthetic({"died": died, "came": came, "left": left})
    assert (out["left"] - out["came"]).dt.total_days().quantile(0.99) < 40


@pytest.mark.parametrize(
    ("where", "first", "last"),
    [
        ("at=2020-01-15", "2020-01-15", "2020-01-15"),
        ("at=2020-01-10..2020-01-11", "2020-01-10", "2020-01-11"),
        ("at=2020-02", "2020-02-01", "2020-02-29"),
        ("at>2020-03-08", "2020-03-09", "2020-03-10"),
    ],
)
def test_a_day_or_month_stands_for_all_its_times(random, where, first, last):
    at = some_days(random, span=70) + random.integers(0, 1440, ROWS).astype("timedelta64[m]")
    out = fitted({"at": at.astype("datetime64[us]")}).sample(400, seed=1, where=where)
    days = out["at"].dt.date().cast(str)
    assert (days.min(), days.max()) == (first, last)


def test_where_takes_any_collection_but_an_empty_one(random):
    model = fitted({"age": random.integers(18, 40, ROWS)})
    assert set(model.sample(50, seed=1, where={"age": range(30, 33)})["age"]) == {30, 31, 32}
    with pytest.raises(manikin.ManikinError, match="empty"):
        model.sample(where={"age": []})


@pytest.mark.parametrize(
    ("rule", "doubt"), [('if sex == "m" then age > 0', "spelling"), ("sex > 3", "no real row")]
)
def test_a_rule_that_does_nothing_is_pointed_out(random, tmp_path, rule, doubt):
    frame = pl.DataFrame({"age": random.integers(18, 90, 50), "sex": random.choice(["F", "M"], 50)})
    (tmp_path / "schema.toml").write_text(f"[[rules]]\nholds = '{rule}'")
    (note,) = open_input(frame, schema=tmp_path / "schema.toml").notes
    assert doubt in note


def test_a_model_that_was_edited_and_zipped_again_is_refused(random, tmp_path):
    fitted({"age": random.integers(18, 90, ROWS)}).save(tmp_path / "sound")
    with (
        zipfile.ZipFile(tmp_path / "sound") as sound,
        zipfile.ZipFile(tmp_path / "edited", "w") as edited,
    ):
        edited.writestr("manifest.json", sound.read("manifest.json"))
        edited.writestr("arrays.bin", bytes(len(sound.read("arrays.bin"))))
    with pytest.raises(manikin.ManikinError, match="damaged"):
        manikin.load(tmp_path / "edited")
