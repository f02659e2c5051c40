import numpy as np
import openpyxl
import pytest
from profiles import edited

import manikin
from manikin import ManikinError
from manikin.cohort.figures import curve_chances, read_curve, read_shares


def rows_of(profile):
    data = manikin.build_cohort(profile, rows=300, seed=1).data
    return (
        {name: frame.rows() for name, frame in data.items()} if type(data) is dict else data.rows()
    )


@pytest.fixture
def book(tmp_path):
    """Opens the template as a workbook, and gives a function that saves it."""
    manikin.open_profile(output=tmp_path / "new.xlsx")
    opened = openpyxl.load_workbook(tmp_path / "new.xlsx")
    return opened, lambda: opened.save(tmp_path / "new.xlsx") or tmp_path / "new.xlsx"


def test_studies_are_pooled_by_size_and_groups_are_merged():
    profile = manikin.open_profile()
    shares = dict(zip(profile.diagnoses, profile.shares, strict=True))
    assert shares == pytest.approx({"type A": 0.45, "type B": 0.45, "other": 0.1})


@pytest.mark.parametrize("name", ["template", "uveitis", "myasthenia", "bowel-cancer"])
def test_conversion_either_way_changes_no_row(name, tmp_path):
    manikin.open_profile(name, tmp_path / "a.xlsx")
    manikin.open_profile(tmp_path / "a.xlsx", tmp_path / "b.toml")
    assert rows_of(name) == rows_of(tmp_path / "a.xlsx") == rows_of(tmp_path / "b.toml")


def test_a_workbook_as_people_edit_it_gives_the_same_rows(book):
    opened, save = book
    figures = opened["Figures"]
    figures["C3"], figures["D3"] = " SEX ", "Female: 50 %, Male = 50,0"
    figures["A7"], figures["D8"] = "Type a", "median 37 (IQR 29\N{EN DASH}46)"
    figures.insert_rows(5, 2)
    opened["Studies"]["B3"], opened["Prevalences"]["C3"] = 100, 60.0
    opened["Rules"]["A3"] = "if severity = “mild” then admitted = “no”"
    opened["Rules"]["D2"], opened["Rules"]["D6"] = "Checked by", "nobody"
    opened["Rules"].title = "My rules"
    opened.create_sheet("Scribbles")["A1"] = "to do"
    assert rows_of(save()) == rows_of("template")


@pytest.mark.parametrize(
    ("sheet", "cell", "value", "said"),
    [
        ("Figures", "D3", "femal 50; male 50", "Did you mean 'female'"),
        ("Figures", "D3", "female 50; male 20", "add up to 70"),
        ("Figures", "D4", "55 (60-70)", "outside its quartiles"),
        ("Figures", "D4", "55 ± 60", "do not fit between 18 and 95"),
        ("Figures", "D6", 0.2, "could mean 0.2% or 20%"),
        ("Figures", "E3", None, "No source"),
        ("Figures", "E3", "exmple", "Did you mean 'example'"),
        ("Figures", "A7", "type C", "no diagnosis or group"),
        ("Figures", "E2", "Sauce", "no column"),
        ("Rules", "A3", 'if severity = "mlid" then admitted = "no"', "Did you mean 'mild'"),
        ("Rules", "A3", "__import__('os')", "Cannot read the rule"),
        ("Prevalences", "C4", "many", "not a number"),
        ("Studies", "B3", -4, "whole number"),
        ("Features", "F4", 10**9, "limit"),
    ],
)
def test_a_fault_names_its_cell(book, sheet, cell, value, said):
    opened, save = book
    opened[sheet][cell] = value
    with pytest.raises(ManikinError, match=f"sheet {sheet}, cell {cell}: .*{said}"):
        manikin.open_profile(save())


def test_a_cell_is_named_rightly_in_a_table_that_was_moved(book):
    opened, save = book
    sheet = opened["Prevalences"]
    sheet.unmerge_cells("A1:C1")
    sheet["A1"], sheet["C4"] = None, "many"
    sheet.move_range("A2:C9", rows=3, cols=2)
    with pytest.raises(ManikinError, match="cell E7"):
        manikin.open_profile(save())


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"37 (29-46)"', '"37 or so"', r"\[\[figures\]\] number 2 \(type A\), age: Cannot read"),
        ("[[rules]]", "[[rule]]", "Did you mean 'rules'"),
        ("reason =", "raeson =", "Did you mean 'reason'"),
        ("version = 1", "version = 2", "newer format"),
        ("[groups]", "[groups", "not valid TOML"),
        ('admitted = "20%"', "", "admitted has no figure"),
        ('sex = "female 50; male 50"', "", "No figure gives sex for all patients with type B"),
        ('"type A" = 60', '"type A" = 0.6', "add up to 40.6"),
        ('"age >= 65"', "'severity = \"mild\"'", "depend on each other"),
    ],
)
def test_a_fault_in_toml_names_its_entry(tmp_path, old, new, said):
    with pytest.raises(ManikinError, match=said):
        manikin.open_profile(edited(tmp_path, "template", old, new))


def test_text_in_a_workbook_is_never_a_formula(tmp_path):
    manikin.open_profile(edited(tmp_path, "template", "My disease", "=1+1"), tmp_path / "a.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx")["About"]["B4"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize("text", ["0: 20; 0.5+: 80", "0 20%, 0.5+ 80%", "0.5+=80;0=20", "0.5+ 80"])
def test_levels_may_look_like_numbers(text):
    assert read_shares(text, ("0", "0.5+")) == pytest.approx([0.2, 0.8])


def test_curves_keep_their_figures_beside_a_limit():
    values = np.arange(0, 5000) / 10
    skewed = curve_chances(read_curve("10 +/- 25"), values, 0.1)
    assert skewed @ values == pytest.approx(10, abs=0.05)
    assert np.sqrt(skewed @ (values - 10) ** 2) == pytest.approx(25, abs=0.05)
    below = np.cumsum(curve_chances(read_curve("6 (2 to 30)"), values, 0.1))
    assert values[np.searchsorted(below, [0.25, 0.5, 0.75])] == pytest.approx([2, 6, 30], abs=0.11)
