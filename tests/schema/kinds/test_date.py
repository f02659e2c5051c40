from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from manikin.runtime.errors import ManikinError
from manikin.schema.hints import Hint
from manikin.schema.inference import infer_schema
from manikin.schema.kinds import Date, Time

EPOCH = datetime(1970, 1, 1)
DAY = timedelta(days=1)
TICKS = np.random.default_rng(0).integers(0, 4 * 365 * 86_400_000_000, 300).tolist()
MOMENTS = [datetime(2019, 1, 1) + timedelta(microseconds=tick) for tick in TICKS]
AMBIGUOUS = [f"{day:02}/{month:02}/2022" for day in (1, 5, 9) for month in (2, 7, 11)]


def kind_of(cells, name="seen", **options):
    return infer_schema(pl.DataFrame({name: list(cells)}), **options).columns[name]


def check_round_trip(cells, name="seen"):
    cells = pl.Series(list(cells))
    kind = kind_of(cells, name)
    assert isinstance(kind, Date | Time)
    values = kind.read(cells)
    assert kind.write(values).to_list() == cells.to_list()
    np.testing.assert_array_equal(kind.snap(values.numbers), values.numbers)
    return kind, values


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y"),
        *("%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%d-%b-%y", "%d %b %Y", "%d%b%Y", "%B %d, %Y"),
        *("%A, %d %B %Y", "%a %d %b %Y", "%Y-%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%y", "%Y-%m-01"),
        *("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%SZ"),
        *("%Y-%m-%d %H:%M:00+05:30", "%Y-%m-%d %H:%M:%S UTC", "%m/%d/%Y %I:%M %p", "%Y%m%d%H%M%S"),
        *("%d%b%Y:%H:%M:%S", "%Y-%m-%d 00:00:00", "%Y%m%dT%H%M%S", "%Y-%m-%d %H:%M:%S.000"),
    ],
)
def test_dates_are_read_rightly_and_written_the_same(spelling):
    cells = [moment.strftime(spelling) for moment in MOMENTS]
    _, values = check_round_trip(cells)
    right = [(datetime.strptime(cell, spelling) - EPOCH) / DAY for cell in cells]
    assert values.numbers.tolist() == right


def ordinal(day):
    return f"{day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


@pytest.mark.parametrize(
    "spell",
    [
        lambda m: f"{m.day}/{m.month}/{m.year}",
        lambda m: f"{m.month}/{m.day}/{m:%y} {m.hour}:{m:%M}",
        lambda m: f"{m.day} {m:%B %Y}",
        lambda m: f"{ordinal(m.day)} {m:%B %Y}",
        lambda m: f"{m:%d%b%Y}".upper(),
        lambda m: f"{m:%d-%b-%y}".lower(),
        lambda m: f"{m:%d %b %Y %I:%M}" + f"{m:%p}".lower(),
        lambda m: m.isoformat(timespec="milliseconds"),
        lambda m: m.isoformat(timespec="milliseconds")[:-2],
        lambda m: (
            m.replace(tzinfo=UTC).astimezone(ZoneInfo("Europe/London")).isoformat(" ", "seconds")
        ),
        lambda m: f"{m.replace(tzinfo=UTC).astimezone(ZoneInfo('America/Chicago')):%F %R %z}",
        lambda m: f"{m.replace(tzinfo=UTC).astimezone(ZoneInfo('Europe/London')):%F %R %Z}",
    ],
)
def test_spellings_beyond_strftime(spell):
    _, values = check_round_trip(map(spell, MOMENTS))
    assert values.numbers == pytest.approx([(m - EPOCH) / DAY for m in MOMENTS], abs=1.3)


@pytest.mark.parametrize("spelling", ["%d%m%Y", "%Y%m", "%y%m%d"])
def test_bare_digits_are_dates_under_a_header_that_says_so(spelling):
    check_round_trip([m.strftime(spelling) for m in MOMENTS], "visit_date")


def test_unrelated_offsets_keep_their_instants():
    cells = ["2020-01-01T12:00+05:30", "2020-01-02T12:00-08:00", "2020-01-03T12:00Z"]
    kind = kind_of(cells)
    assert kind.write(kind.read(pl.Series(cells))).to_list() == [
        *("2020-01-01T06:30+00:00", "2020-01-02T20:00+00:00", "2020-01-03T12:00+00:00")
    ]


@pytest.mark.parametrize(
    ("spelling", "step"),
    [("%F", 1), ("%F 00:00:00", 1), ("%F %H:00", 1 / 24), ("%F %R:00", 1 / 1440)],
)
def test_the_step_is_what_the_cells_use(spelling, step):
    assert kind_of(m.strftime(spelling) for m in MOMENTS).step == step


def test_months_snap_to_their_first_day():
    kind = kind_of(f"{m:%Y-%m}" for m in MOMENTS)
    assert kind.snap(np.array([10.0, 25.0, -20.0])).tolist() == [0, 31, -31]


@pytest.mark.parametrize(("first", "last"), [(1935, 2000), (1925, 2012), (1995, 2024)])
def test_two_digit_years_fall_in_one_run(first, last):
    kind, values = check_round_trip([f"25/03/{year % 100:02}" for year in range(first, last + 1)])
    assert Date(spelling="%Y").format(pl.Series(values.numbers)).to_list() == [
        str(year) for year in range(first, last + 1)
    ], kind


def test_mixed_spellings_are_all_read_and_the_commonest_is_written():
    spellings = ["%d/%m/%Y"] * 3 + ["%Y-%m-%d", "%d %b %Y", "%d/%m/%y"]
    cells = pl.Series([m.strftime(spellings[i % 6]) for i, m in enumerate(MOMENTS)])
    kind = kind_of(cells)
    assert kind.write(kind.read(cells)).to_list() == [f"{m:%d/%m/%Y}" for m in MOMENTS]


@pytest.mark.parametrize(
    ("spelling", "mark"),
    [
        ("%Y-%m-%d", "1600-01-01"),
        ("%Y-%m-%d", "9999-12-31"),
        ("%Y-%m-%d", "0000-00-00"),
        ("%Y-%m-%d", "0001-01-01"),
        ("%Y-%m-%d", "1970-01-01"),
        ("%d/%m/%Y", "01/01/1900"),
        ("%d/%m/%Y", "unknown"),
        ("%Y%m%d", "99999999"),
        ("%Y%m%d", "99991231"),
        ("%Y%m%d", "0"),
        ("%Y-%m-%d %H:%M:00", "9999-12-31 23:59:59"),
    ],
)
def test_placeholders_are_marks(spelling, mark):
    kind, values = check_round_trip([mark] * 400 + [m.strftime(spelling) for m in MOMENTS])
    assert values.levels == (mark,)
    assert kind.step >= 1 / 1440


def test_a_slip_is_a_number_and_stays_out_of_the_schema():
    kind, values = check_round_trip([f"{m:%F}" for m in MOMENTS] + ["1050-03-04", "9999-12-31"])
    assert kind.marks == values.levels == ()


def test_one_late_cell_settles_the_order():
    assert kind_of(AMBIGUOUS * 500 + ["13/01/2022"]).spelling == "%d/%m/%Y"
    assert kind_of(AMBIGUOUS * 500 + ["01/13/2022"]).spelling == "%m/%d/%Y"


@pytest.mark.parametrize(
    "cells",
    [AMBIGUOUS, [m.strftime("%d/%m/%Y" if i % 2 else "%m/%d/%Y") for i, m in enumerate(MOMENTS)]],
)
def test_ambiguous_dates_get_a_message(cells):
    with pytest.raises(ManikinError, match=r"'seen' are ambiguous.*format"):
        kind_of(cells)
    waiting = kind_of(cells, strict=False)
    assert waiting.spelling == ""
    assert "format" in waiting.reason
    with pytest.raises(ManikinError, match="ambiguous"):
        kind_of(cells, given={"seen": waiting})


def test_a_format_settles_ambiguous_dates():
    cells = pl.Series(AMBIGUOUS)
    assert kind_of(cells, given={"seen": Date(spelling="%m/%d/%Y")}).parse(cells)[0] == 18_994
    assert kind_of(cells, hints={"seen": Hint(date_format="%d/%m/%Y")}).parse(cells)[0] == 19_024


@pytest.mark.parametrize(
    "cells",
    [
        ["2009-10", "2011-12", "2010-11"],
        ["120/80", "135/85", "110/70"],
        ["1.2.1", "1.10.3", "2.0.0"],
        ["10-19", "20-29", "30-39"],
        ["1997", "1998", "2003"],
        ["2010.5", "2011.25", "2012.1"],
    ],
)
def test_lookalikes_are_not_dates(cells):
    assert not isinstance(kind_of(cells * 9), Date)


@pytest.mark.parametrize("spelling", ["%H:%M", "%H:%M:%S", "%I:%M %p", "%H:%M:%S.%f", "%H%M"])
def test_times_are_fractions_of_a_day(spelling):
    cells = [m.strftime(spelling) for m in MOMENTS]
    kind, values = check_round_trip(cells, "time")
    right = [(datetime.strptime(cell, spelling) - datetime(1900, 1, 1)) / DAY for cell in cells]
    assert (kind.scale, values.numbers.tolist()) == ("clock", right)


def test_elapsed_times_may_pass_a_day():
    _, values = check_round_trip(["0:30", "6:00", "36:00", "120:00"])
    assert values.numbers.tolist() == [1 / 48, 0.25, 1.5, 5]
