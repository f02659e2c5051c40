import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manikin.schema.hints import Hint
from manikin.schema.inference import infer_schema
from manikin.schema.kinds import Category, Number

RANDOM = np.random.default_rng(0)
SIZES = RANDOM.lognormal(6, 1.5, 400)
SIGNED = RANDOM.normal(0, 3, 400)


def kind_of(cells, name="x", hint=None):
    frame = pl.DataFrame({name: [None if cell is None else str(cell) for cell in cells]})
    return infer_schema(frame, {name: hint} if hint else None).columns[name]


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("spell", "numbers", "places"),
    [
        ("{:.0f}".format, SIZES, 0),
        ("{:.0f}.0".format, SIZES, 0),
        ("{:.2f}".format, SIZES, 2),
        ("{:05.1f}".format, SIZES % 100, 1),
        ("{:.6f}".format, SIGNED, 6),
        (str, SIZES, 3),
        ("{:.10g}".format, SIZES, 2),
        ("{:,.0f}".format, SIZES, 0),
        ("{:,.2f}".format, SIZES, 2),
        (lambda x: european(f"{x:.1f}"), SIZES, 1),
        (lambda x: european(f"{x:.3f}"), SIZES, 3),
        (lambda x: european(f"{x:,.2f} €"), SIZES, 2),
        (lambda x: european(f"{x:,.2f}").replace(".", "\N{NO-BREAK SPACE}"), SIZES, 2),
        (lambda x: f"{x:,.0f}".replace(",", "'"), SIZES, 0),
        ("£{:,.2f}".format, SIZES, 2),
        (lambda x: f"{'-' * (x < 0)}${abs(x):.2f}", SIGNED, 2),
        (lambda x: f"(${-x:.2f})" if x < 0 else f"${x:.2f}", SIGNED, 2),
        ("{:.1f}%".format, SIGNED, 1),
        ("{:.1f} kg".format, SIZES, 1),
        ("{:.0f}mmHg".format, SIZES, 0),
        ("{:.1f} mmol/L".format, SIZES, 1),
        ("{:+.2f}".format, SIGNED, 2),
        (lambda x: f"{x:.2f}".removeprefix("0"), abs(SIGNED), 2),
        (lambda x: f"{x:.2f}" if x else "0", SIZES * (SIGNED > 1), 2),
    ],
)
def test_numbers_are_read_and_written_as_they_are_spelt(spell, numbers, places):
    numbers = np.round(numbers, places) + 0.0
    cells = pl.Series([spell(x) for x in numbers.tolist()])
    kind = kind_of(cells)
    values = kind.read(cells)
    assert kind.step == pytest.approx(10**-places)
    assert values.numbers.tolist() == numbers.tolist()
    assert kind.write(values).to_list() == cells.to_list()


@pytest.mark.parametrize("spell", [repr, "{:.2e}".format, "{:.3E}".format])
@pytest.mark.parametrize("scale", [1, 1e-6])
def test_full_precision_and_exponents_lose_nothing(spell, scale):
    cells = pl.Series([spell(x * scale) for x in SIZES.tolist()])
    kind = kind_of(cells)
    written = kind.write(kind.read(cells))
    assert written.cast(pl.Float64).to_list() == [float(cell) for cell in cells]
    assert spell is repr or written.to_list() == cells.to_list()


def test_zero_has_no_sign():
    assert Number(decimals=1).format(pl.Series([-0.04, -0.0, None])).to_list() == [
        "0.0",
        "0.0",
        None,
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(-1e7, 1e7), st.integers(0, 6), st.integers(0, 3), st.booleans())
def test_snapping_gives_what_would_be_read_back(number, decimals, padding, comma):
    spelling = {"decimal_mark": ",", "thousands": "."} if comma else {}
    kind = Number(decimals=decimals, padding=padding, **spelling)
    assert kind.parse(kind.format(pl.Series([number])))[0] == kind.snap(np.array([number]))[0]


@pytest.mark.parametrize("stray", ["71.456", "0.30000000000000004", " 70 ", "1,200"])
def test_one_stray_cell_changes_nothing(stray):
    cells = [f"{x:.1f}" for x in SIZES]
    kind = kind_of([*cells, stray])
    assert kind == kind_of(cells)
    assert kind.parse(pl.Series([stray]))[0] == float(stray.replace(",", ""))


@pytest.mark.parametrize("mark", ["<0.5", ">1000", "?", "NA", "not done", "haemolysed", "inf", "."])
def test_marks_among_numbers_keep_their_text(mark):
    cells = pl.Series([mark] * 300 + [f"{x:.1f}" for x in SIZES[:100]] + [None])
    kind = kind_of(cells)
    values = kind.read(cells)
    assert values.levels == (mark, None)
    assert kind.write(values).to_list() == cells.to_list()


@pytest.mark.parametrize(
    ("usual", "codes"),
    [
        (range(18, 90), ["999"]),
        (range(18, 90), ["-9", "99"]),
        (range(40), ["-1"]),
        (range(60, 400), ["7777", "9999"]),
        (range(1, 6), ["9"]),
        (range(10), []),
        (range(1, 11), []),
        (range(101), []),
        (range(-9, 10), []),
        (range(-1, 2), []),
    ],
)
def test_codes_for_unknown_are_marks_only_when_they_stand_clear(usual, codes):
    kind = kind_of([*usual] * 6 + codes * 20)
    assert isinstance(kind, Number)
    assert list(kind.marks) == codes


def test_a_code_that_few_have_stays_out_of_the_schema():
    hint = Hint("number", marks=("55", "56"))
    assert kind_of([*range(50)] * 3 + [999] * 4 + [55] * 5 + [56], hint=hint).marks == ("55",)


def test_the_file_settles_what_the_cells_cannot():
    cells = ["1,234", "2,500", "12,750"]
    assert kind_of(cells).parse(pl.Series(cells))[0] == 1234
    assert kind_of(cells, hint=Hint(decimal_mark=",")).parse(pl.Series(cells))[0] == 1.234


def test_a_few_results_among_very_many_zeros_are_found():
    assert kind_of(["0"] * 30_000 + [f"{x:.2f}" for x in SIZES[:20]]).step == 0.01


@pytest.mark.parametrize("cells", [[0, 1] * 9, ["2.10"] * 9, ["5 mg", "2 g", "10 mg", "1 g"] * 9])
def test_flags_constants_and_mixed_units_are_labels(cells):
    assert not isinstance(kind_of(cells), Number)
    assert isinstance(kind_of([None] * 3 + ["a"]), Category)
