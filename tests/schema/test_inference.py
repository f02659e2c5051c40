import msgspec
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.hints import Hint
from manikin.schema.inference import infer_schema
from manikin.schema.kinds import Category, Date, Grade, Identifier, Number, Time
from manikin.schema.kinds.base import Replaced
from manikin.schema.respelling import respell

RANDOM = np.random.default_rng(0)
SYLLABLES = [first + second for first in "bdfgklmnprst" for second in "aeiou"]


def table(**columns):
    return pl.DataFrame({name: [str(cell) for cell in cells] for name, cells in columns.items()})


def words(count):
    return ["".join(parts).title() for parts in RANDOM.choice(SYLLABLES, (count, 4))]


def names(count):
    return [f"{given} {family}" for given, family in zip(words(count), words(count), strict=True)]


def different(low, high, count):
    return low + RANDOM.choice(high - low, count, replace=False)


def visits(people=30, each=10, **columns):
    """A table in which each person's cells come again and again, among results that vary."""
    traits = {"sex": RANDOM.choice(["F", "M"], people), "age": RANDOM.integers(20, 90, people)}
    repeated = {name: np.repeat(cells, each) for name, cells in (columns | traits).items()}
    return table(**repeated, pulse=RANDOM.integers(50, 120, people * each))


@pytest.mark.parametrize(
    ("header", "cells", "tag"),
    [
        ("PatientID", different(1, 500, 20), "identifier"),
        ("Hospital No.", different(1000, 9999, 20), "identifier"),
        ("subject", np.repeat(range(1, 11), 4), "identifier"),
        ("provider_id", np.repeat([311, 872, 95], 20), "identifier"),
        ("n", range(1, 41), "identifier"),
        ("ref", different(10_000, 99_999, 20), "identifier"),
        ("x", [f"S{key:03}" for key in range(1, 200)], "identifier"),
        ("NHS Number", different(10**9, 10**10, 20), "nhs number"),
        ("ssn", different(10**8, 10**9, 20), "ssn"),
        ("tel", different(2 * 10**9, 10**10, 20), "phone"),
        ("zip", np.repeat(different(10_000, 99_999, 6), 20), "postcode"),
        ("Address line 2", words(4) * 9, "address"),
        ("surname", words(4) * 9, "name"),
        ("consultant", names(4) * 50, "name"),
        ("seen_by", ["Dr Quorn"] * 50, "name"),
        ("x", ["Sarah Jones", "David Patel", "Emma Taylor"] * 50, "name"),
        ("x", ["J. Quorn", "A. Blenk", "P. Fotheringay"] * 50, "name"),
        ("notes", ["No concerns"] * 90 + [f"Call {name}" for name in names(10)], "free text"),
        ("x", ["ok"] * 50 + [f"fell at home, {name} rang us" for name in names(40)], "free text"),
        ("x", [f"患者{name}、昨日から発熱。" for name in words(30)], "free text"),
        ("x", [*different(10**12, 10**13, 9), *different(10**15, 10**16, 9)], "identifier"),
        ("x", [f"{word}.dat" for word in words(9)] * 6, "identifier"),
        ("x", [f"She lives with {word}." for word in words(12)] * 9, "free text"),
        ("trust_in_doctor", ["Never", "Sometimes", "Always"] * 9, "grade"),
        ("x", ["5 mg", "2 g", "10 mg", "1 g"] * 9, "category"),
        ("diag", different(10_000, 12_000, 20), "number"),
        ("FIRST", ["Jose871", "Maria750", "Peter12"] * 9, "name"),
        ("pc", ["LS1 4AP", "M80 0BP", "HA5 0PF"] * 9, "postcode"),
        ("sbp_at_diagnosis", [*range(110, 150)] * 9, "number"),
        ("pcBfat", different(1000, 3000, 50) / 100, "number"),
        ("fnlwgt", different(100_000, 999_999, 20), "number"),
        ("cost", different(1_000_000, 9_999_999, 300), "number"),
        ("x", different(20_000, 900_000, 300), "number"),
        ("x", different(150, 450, 20) * 1000, "number"),
        ("uric_acid", different(150, 600, 20), "number"),
        ("year", range(1980, 2020), "number"),
        ("visit_number", [1, 2, 3, 4] * 9, "number"),
        ("patient_days", different(1, 500, 20), "number"),
        ("has_email", ["Yes", "No"] * 9, "category"),
        ("phone", ["Y", "N"] * 9, "category"),
        ("nhs", ["0", "1"] * 9, "category"),
        ("race", ["White", "Black", "Asian", "Other"] * 9, "category"),
        ("x", ["Brown", "Green", "Blue", "Grey"] * 9, "category"),
        ("x", ["April", "May", "June"] * 9, "category"),
        ("drug_name", words(12) * 9, "category"),
        ("hospital", ["St James", "John Radcliffe", "Queen Elizabeth"] * 9, "category"),
        ("referred_by", ["GP", "Self", "Emergency", "Dentist"] * 9, "category"),
        ("diagnosis", [f"{word} disease" for word in words(20)], "category"),
        ("x", [f"S{key}" for key in range(10, 34)] * 9, "category"),
    ],
)
def test_identifiers_are_told_from_what_only_looks_like_them(header, cells, tag):
    assert infer_schema(table(**{header: cells})).columns[header].name == tag


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("patient_id", range(1, 31)),
        ("id", range(1, 31)),
        ("name", names(30)),
        ("hospital_id", different(10**7, 10**8, 30)),
        ("v1", names(30)),
        ("v1", words(30)),
        ("v1", range(1, 31)),
        ("v1", different(10**7, 10**8, 30)),
        ("v1", [f"P{key:03}" for key in range(30)]),
        ("v1", [f"{word}@nhs.net" for word in words(30)]),
    ],
)
def test_a_patient_with_many_rows_is_found_and_replaced(header, cells):
    schema = infer_schema(visits(**{header: list(cells)}))
    assert schema.patient == header
    assert isinstance(schema.columns[header], Replaced)


def test_a_name_that_repeats_only_because_its_patient_does_is_no_category():
    schema = infer_schema(visits(mrn=range(30), v1=names(30), v2=different(10**5, 10**6, 30)))
    assert schema.patient == "mrn"
    assert [schema.columns[name].name for name in ("v1", "v2")] == ["name", "identifier"]


def test_the_patient_is_not_the_row_the_visit_or_the_doctor():
    frame = visits(doctor_id=[1, 2, 3] * 10, visit_id=range(30), person_id=np.arange(30) // 2)
    assert infer_schema(frame.with_row_index("id").cast(pl.String)).patient == "person_id"


def test_nobody_repeats_in_a_table_of_one_row_each():
    ward, doctor = RANDOM.choice(words(12), 300), RANDOM.choice(names(6), 300)
    assert infer_schema(visits(300, 1, ward=ward, consultant=doctor)).patient is None


def test_one_patient_with_many_rows_is_enough():
    frame = visits(200, 1, name=names(200))
    assert infer_schema(pl.concat([frame, *[frame.head(1)] * 9])).patient == "name"


def test_strata_are_not_patients():
    bands = RANDOM.choice([f"{start}-{start + 9}" for start in range(20, 90, 10)], 400)
    sexes = RANDOM.choice(["F", "M"], 400)
    frame = table(stratum=np.char.add(np.char.add(sexes, " "), bands), sex=sexes, age=bands)
    assert infer_schema(frame).patient is None


def test_a_label_speaks_for_a_header_that_does_not():
    hints = {"V7": Hint(label="Patient surname")}
    assert infer_schema(table(V7=words(4) * 9), hints).columns["V7"].name == "name"


def test_marks_are_counted_by_patient():
    frame = visits(mrn=range(30), weight=[999, *range(60, 89)])
    assert infer_schema(frame).columns["weight"].marks == ()


def test_a_named_patient_column_is_always_replaced():
    frame = visits(group=[*"abcdefghij"] * 3)
    assert isinstance(infer_schema(frame, patient="group").columns["group"], Identifier)
    with pytest.raises(ManikinError, match="Did you mean 'group'"):
        infer_schema(frame, patient="grup")
    overruled = infer_schema(frame, patient="group", given={"group": Category()})
    assert isinstance(overruled.columns["group"], Identifier)
    with pytest.raises(ManikinError, match="is empty"):
        infer_schema(frame.with_columns(group=pl.lit(None, pl.String)), patient="group")


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        (Number(), ["£1,200.50", "£3.25"]),
        (Date(), ["25032021", "14112020", "03012019"]),
        (Date(spelling="%d/%m/%Y %H:%M"), ["01/02/2020 10:35"]),
        (Time(), ["09:30", "17:05"]),
    ],
)
def test_a_given_kind_has_its_spelling_filled_in(kind, cells):
    found = infer_schema(table(x=cells), given={"x": kind}).columns["x"]
    values = found.read(pl.Series(cells))
    assert (values.levels, found.write(values).to_list()) == ((), cells)


@pytest.mark.parametrize(
    "kind",
    [
        Number(),
        Number(decimals=1),
        Date(),
        Date(spelling="%Y"),
        Date(spelling="%Q"),
        Time(),
        Grade(),
    ],
)
def test_a_given_kind_that_does_not_fit_is_refused_without_quoting_cells(kind):
    with pytest.raises(ManikinError, match="column 'x'") as error:
        infer_schema(table(x=["Quorn", "Blenk", "Zed"]), given={"x": kind})
    assert "Quorn" not in str(error.value)


def test_a_given_kind_is_not_inferred_again():
    frame = visits(patient_id=range(30))
    schema = infer_schema(frame, given={"patient_id": Category(), "age": Category()})
    assert schema.columns["age"] == schema.columns["patient_id"] == Category()


def test_declared_kinds_are_checked_against_the_cells():
    frame = table(
        a=range(5, 45, 2), b=["x y"] * 20, c=["2020-01-02", "2021-03-14"] * 10, d=["p", "q"] * 10
    )
    declared = zip("abcd", ["identifier", "free text", "identifier", "number"], strict=True)
    schema = infer_schema(frame, {name: Hint(kind, "the dictionary") for name, kind in declared})
    assert [kind.name for kind in schema.columns.values()] == [
        *("identifier", "free text", "date", "category")
    ]


def test_a_stored_schema_gives_itself_back():
    frame = visits(mrn=range(30), seen=[f"{day}/3/2020" for day in range(1, 31)], name=names(30))
    schema = infer_schema(frame)
    stored = msgspec.json.decode(msgspec.json.encode(schema), type=TableSchema)
    assert infer_schema(frame, given=stored.columns, patient=stored.patient) == schema


def test_another_tools_cells_are_spelt_as_the_real_ones():
    real = table(
        flag=["0", "1", "1"],
        truth=["TRUE", "FALSE", "TRUE"],
        day=["31/01/2024", "14/02/2024", "15/02/2024"],
        dose=["1,5", "2,25", "3"],
        code=["250", "250.0", "250.00"],
    )
    other = table(
        flag=["1.0", "NA", "0.4"],
        truth=["True", "false", "1"],
        day=["2024-01-31", "2024-02-14 00:00:00", "14/02/2024"],
        dose=["1.5", "3.0", "7.7"],
        code=["250.00", "250.0", "999"],
    )
    assert respell(other, Table(real, infer_schema(real))).to_dict(as_series=False) == {
        "flag": ["1", None, "0.4"],
        "truth": ["TRUE", "FALSE", "TRUE"],
        "day": ["31/01/2024", "14/02/2024", "14/02/2024"],
        "dose": ["1,5", "3", "7.7"],
        "code": ["250.00", "250.0", "999"],
    }


PIECES = [
    *"0179.,-/: +%$(){}@#eETZa\n\0",
    "00",
    "12",
    "2020",
    "999",
    "Mar",
    "Dr ",
    "Smith",
    "é",
    "٣",
]
HEADERS = [
    "x",
    "",
    "id",
    "mrn",
    "name",
    "date",
    "time",
    "tel",
    "zip",
    "address",
    "notes",
    "dx",
    "nhs",
]


@st.composite
def odd_columns(draw):
    """Cells that share a layout, as real ones do, with a few that share nothing."""
    layout = draw(st.lists(st.sampled_from([*PIECES, *[None] * 12]), min_size=1, max_size=9))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    top = draw(st.sampled_from([3, 13, 100, 10**6]))
    cells = [
        "".join(piece or str(random.integers(top)) for piece in layout)
        for _ in range(draw(st.sampled_from([1, 3, 8, 40])))
    ]
    return cells + draw(st.lists(st.none() | st.text(min_size=1), max_size=2))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(HEADERS), odd_columns())
def test_any_cells_get_a_kind_that_works(header, cells):
    column = pl.Series(header, cells, dtype=pl.String)
    kind = infer_schema(column.to_frame(), strict=False).columns[header]
    if isinstance(kind, Replaced):
        assert not set(kind.inventor(column, None).invent(np.arange(200), 0)) & set(cells)
    elif getattr(kind, "spelling", True):
        written = kind.write(kind.read(column))
        assert written.is_null().equals(column.is_null())
        assert kind.write(kind.read(written)).to_list() == written.to_list()
