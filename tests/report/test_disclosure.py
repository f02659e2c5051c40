"""The report gives away no row, small count, rare label or extreme, even of a copy."""

import msgspec
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ward import by_column, compare, finding, findings, ward

import manikin
from manikin.evaluation.comparison import Roles
from manikin.evaluation.masking import merge_neighbours, safe_range, shades, witnesses
from manikin.evaluation.pictures import column_chart
from manikin.evaluation.samples import samples
from manikin.report.writing import to_html


def chart(real, synthetic, **schema):
    return column_chart(*samples(compare(real, synthetic, roles=Roles(), **schema)), 0)


def test_nothing_rare_is_written_anywhere():
    row = pl.int_range(pl.len())
    real = ward(300, 1).with_columns(
        unit=pl.when(row < 4).then(pl.lit("Leprosy")).otherwise("unit"),
        weight=pl.when(row == 0).then(287.6).otherwise("weight"),
        days=pl.when(row == 0).then(98_765).otherwise("days"),
        email=pl.format("person{}@clinic.example", row),
    )
    holdout = ward(300, 2).with_columns(
        unit=pl.when(row < 2).then(pl.lit("Kuru")).otherwise("unit"),
        email=pl.format("other{}@clinic.example", row),
    )
    summary = manikin.audit(real, real, holdout=holdout, time="days", event="died").summary
    written = msgspec.json.encode(summary).decode() + to_html(summary)
    for secret in ("Leprosy", "Kuru", "clinic.example", "98,765", "98,800", ">287", '"287'):
        assert secret not in written
    variables = {variable.name: variable for variable in summary.variables}
    assert variables["weight"].chart.edges[-1] < 110
    assert variables["days"].chart.edges[-1] <= 1300
    assert summary.finding("kaplan_meier").charts[0].times[-1] <= 1200
    assert (variables["email"].left_out, variables["email"].chart) == ("identifies people", None)


def test_a_small_remainder_cannot_be_found_by_subtraction():
    real = pl.DataFrame({"x": ["a"] * 60 + ["b"] * 38 + ["c"] * 2})
    found = chart(real, real)
    assert (found.labels, found.real) == (["a", "b or other"], [0.6, 0.4])


def test_a_distance_does_not_spell_out_a_small_count():
    def figures(rare):
        real = pl.DataFrame({"x": ["a"] * (60 - rare) + ["b"] * 40 + ["c"] * rare})
        protected = pl.DataFrame({"x": ["a"] * 60 + ["b"] * 40})
        names = "column_distance", "chi_squared", "kullback_leibler", "entropy", "table_one"
        return [f.value for f in findings(compare(real, protected, roles=Roles()), *names).values()]

    assert figures(1) == figures(4) != figures(5)


def test_one_patients_many_rows_are_still_rare():
    real = pl.DataFrame({"x": ["a"] * 30 + ["rare"] * 30, "id": [*range(30), *[99] * 30]})
    assert chart(real, real, patient="id").labels == ["a or other"]


def test_few_copies_and_few_gaps_are_not_counted():
    real, fresh = ward(200, 1), ward(200, 2)
    one, four = (finding("duplicates", real, pl.concat([real[:n], fresh[n:]])) for n in (1, 4))
    assert one == four and "<5" in one.reason
    gappy = real.with_columns(age=pl.when(pl.int_range(pl.len()) > 1).then("age"))
    found = finding("missing_values", gappy, fresh)
    assert by_column(found)["age"] == ("<5 patients", "0.0%")
    assert "about" in found.reason


@pytest.mark.parametrize("rows", [20, 60, 500])
def test_no_bin_or_step_is_small(rows):
    real, other = ward(rows, 1), ward(rows, 2)
    found = chart(real[["days"]], other[["days"]])
    counts = np.rint(np.array([found.real, found.synthetic]) * rows)
    assert not ((counts > 0) & (counts < 5)).any() and counts.sum() == 2 * rows
    for curves in finding("kaplan_meier", real, other).charts:
        deaths = np.histogram(real.filter(died=1)["days"] - 0.5, [-1, *curves.times[1:]])[0]
        assert not ((deaths > 0) & (deaths < 5)).any()


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 30))), min_size=2, max_size=2))
def test_merged_bins_hold_five_patients_or_none(tables):
    arrays = [np.array(rows, int).reshape(-1, 2).T for rows in tables]
    starts = merge_neighbours([witnesses(groups, 8, patients) for groups, patients in arrays])
    assert starts[:1] in ([], [0])
    for start, end in zip(starts, [*starts[1:], 8], strict=False):
        for rows in tables:
            assert len({who for group, who in rows if start <= group < end}) not in range(1, 5)


def test_ranges_and_heat_maps_count_patients():
    patients = np.array([*range(20), *[20] * 9])
    assert safe_range(np.array([*range(20), *[99.0] * 9]), patients) == (4, 16)
    assert shades(np.array([0] * 20 + [1] * 9), (1, 2), patients, 20 / 29) == [[9, 0]]
