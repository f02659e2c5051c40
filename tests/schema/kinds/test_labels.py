import polars as pl
import pytest

from manikin.schema.hints import Hint
from manikin.schema.inference import infer_schema
from manikin.schema.kinds import Category, Code, Grade


def kind_of(cells, name="x", hint=None):
    return infer_schema(pl.DataFrame({name: cells}), {name: hint} if hint else None).columns[name]


@pytest.mark.parametrize(
    "order",
    [
        "none|mild|moderate|severe|unknown",
        "Low|Medium|High|Very high",
        "I|II|III|IV",
        "Stage 0|Stage IA|Stage IB|Stage II|Stage IV",
        "T1|T2a|T2b|T3|T4",
        "Strongly disagree|Disagree|Neutral|Agree|Strongly agree",
        "Never|Rarely|Sometimes|Often|Always",
        "[0-10)|[10-20)|[90-100)|[100-110)",
        "(0,5]|(5,10]|(10,100]|(100,200]",
        "<5|5-9|20-29|100+",
        "Under 18|18 to 64|65 and over",
        "under $11k|$11-$25k|$25-$50k|>$50k",
        "negative|trace|+|++|+++",
    ],
)
def test_grades_come_in_their_order(order):
    levels = order.split("|")
    kind = kind_of(sorted(levels) * 9)
    assert isinstance(kind, Grade)
    assert kind.arrange(sorted(levels, reverse=True)) == levels


def test_a_dictionary_gives_the_order_but_rare_levels_stay_out_of_it():
    hint = Hint("grade", "the data dictionary", levels=("walks", "stick", "frame", "bed"))
    kind = kind_of(["bed", "stick", "walks"] * 5 + ["frame"], hint=hint)
    assert kind.order == ("walks", "stick", "bed")


@pytest.mark.parametrize(
    "levels",
    [
        ["F", "M"],
        ["A", "B", "AB", "O"],
        ["NA", "K", "CL"],
        ["None", "Oxygen", "CPAP"],
        ["I", "X", "M"],
    ],
)
def test_other_labels_are_categories(levels):
    cells = pl.Series([*levels, None] * 9)
    kind = kind_of(cells)
    assert isinstance(kind, Category)
    assert kind.write(kind.read(cells)).to_list() == cells.to_list()


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("main", "250 250.0 250.00 038.9 401.9 428.0"),
        ("main", "250 250.0 250.00 401.9 428.0"),
        ("main", "250 401.9 428.0 V45.81"),
        ("diag_1", "250.83 276 648 8 197"),
        ("x", "0007 0042 0130 0808 2201"),
        ("x", "I21.4 E11.9 J18.9 C50"),
        ("clinic", "101 205 990 412"),
        ("drg", "148 518 871 470"),
        ("admission_type_id", "1 2 3 6"),
        ("snomed", "195662009 444814009 162864005 271737000 840539006 233604007"),
    ],
)
def test_codes_are_never_numbers(name, levels):
    assert isinstance(kind_of(levels.split() * 9, name), Code)


def test_many_diagnoses_in_few_rows_are_codes_not_record_numbers():
    codes = [f"{letter}{number}.{number % 7}" for letter in "CEIJK" for number in range(10, 70)]
    assert kind_of(codes).system == "icd10"


@pytest.mark.parametrize(
    ("system", "line"),
    [
        ("icd9", "250.01 250.0 250"),
        ("icd9", "25001 2500 250"),
        ("icd9", "E849.7 E849"),
        ("icd9 procedure", "36.05 36.0 36"),
        ("icd10", "I21.4 I21"),
        ("atc", "C10AA05 C10AA C10A C10 C"),
        ("", "0042"),
    ],
)
def test_a_code_falls_back_to_its_parents(system, line):
    codes = line.split()
    assert [Code(system=system).parent(code) for code in codes] == [*codes[1:], None]
