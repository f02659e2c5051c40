"""Workbooks, headings, and tables that name one patient in different ways."""

import json
import zipfile
from datetime import date, timedelta

import fastexcel
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from registry_export import KEY

import manikin
from manikin.deid.identity import shift_days
from manikin.deid.key import Key

NAMES = ["Zebulon Quillfeather", "Marisol Abernathy", "Ingrid Nakagawa", "Kwabena Mensah"]
PEOPLE = [(f"P00{n}", f"731{n}137", name) for n, name in enumerate(NAMES, 1)]
DAY = "2022-03-14"
MOVED = [
    str(date.fromisoformat(DAY) + timedelta(shift_days(Key(KEY.encode()), patient.lower())))
    for patient, _, _ in PEOPLE
]


def rows(header, lines):
    return "\n".join([header, *map(",".join, lines)]) + "\n"


@pytest.fixture
def clean(tmp_path):
    """Cleans some files beside the list of patients, and gives the release."""
    (tmp_path / "key").write_text(KEY)
    (tmp_path / "in").mkdir()

    def run(files, **settings):
        for name, text in {"patients.csv": rows("patient_id,mrn,name", PEOPLE), **files}.items():
            (tmp_path / "in" / name).write_text(text)
        run.result = manikin.deidentify(
            tmp_path / "in", tmp_path / "out", key_file=tmp_path / "key", **settings
        )
        return tmp_path / "out/release"

    return run


def leaks(release):
    files = [*release.glob("*"), *release.parent.glob("report.*")]
    text = "".join(path.read_text() for path in files if path.suffix != ".xlsx").lower()
    for path in release.glob("*.xlsx"):
        with zipfile.ZipFile(path) as archive:
            text += "".join(archive.read(name).decode() for name in archive.namelist()).lower()
    secrets = " ".join(cell for person in PEOPLE for cell in person).lower().split()
    return [secret for secret in secrets if secret in text]


def write_book(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for title, lines in sheets.items():
            sheet = book.add_worksheet(title)
            for place, line in enumerate(lines):
                sheet.write_row(place, 0, line)
            if title == "Lookup":
                sheet.hide()


SHEETS = {
    "Visits": [("mrn", "seen"), *((mrn, DAY) for _, mrn, _ in PEOPLE)],
    "Blank": [],
    NAMES[1]: [("taken", "hb"), (DAY, 121), (DAY, 118)],
    "Lookup": [("mrn", "name"), PEOPLE[0][1:]],
}


def test_every_sheet_is_cleaned_or_accounted_for(clean, tmp_path):
    write_book(tmp_path / "in/clinic.xlsx", SHEETS | {"Cover": [["For Ingrid Nakagawa"]]})
    release = clean({})
    book = fastexcel.read_excel(release / "clinic.xlsx")
    assert book.sheet_names == ["Visits", "Sheet3"]
    assert book.load_sheet(0).to_polars()["seen"].cast(str).to_list() == MOVED
    assert book.load_sheet(1).to_polars()["taken"].cast(str).to_list() == [MOVED[1]] * 2
    assert "Hidden sheets were left out: 4." in repr(clean.result)
    assert len(clean.result.withheld) == 1 and (tmp_path / "out/withheld/clinic.xlsx").exists()
    assert leaks(release) == []


def test_a_workbook_alone_keeps_its_sheets_unless_one_is_named(tmp_path):
    write_book(tmp_path / "clinic.xlsx", SHEETS)
    for sheet, titles in ((None, ["Visits", "Sheet3"]), ("Visits", ["Sheet1"])):
        (tmp_path / "key").write_text(KEY)
        settings = {"key_file": tmp_path / "key", "sheet": sheet, "force": True}
        result = manikin.deidentify(tmp_path / "clinic.xlsx", tmp_path / "out", **settings)
        assert result.verdict == "pass"
        assert fastexcel.read_excel(tmp_path / "out/release/clinic.xlsx").sheet_names == titles


def test_a_patient_has_one_shift_by_whatever_a_table_calls_them(clean):
    backwards = [" ".join(name.upper().split()[::-1]) for name in NAMES]
    wrapped = {"count": 4, "rows": [{"mrn": mrn, "seen": DAY} for _, mrn, _ in PEOPLE]}
    release = clean(
        {
            "visits.csv": rows("patient_id,seen", [(p, DAY) for p, _, _ in PEOPLE] * 2),
            "labs.csv": rows("mrn,sample_id,seen", [(m, f"S{p}", DAY) for p, m, _ in PEOPLE]),
            "results.csv": rows("sample_id,seen", [(f"S{p}", DAY) for p, _, _ in PEOPLE]),
            "calls.csv": rows("name,seen", [(name, DAY) for name in backwards]),
            "other.csv": rows("x,seen", [(mrn, DAY) for _, mrn, _ in PEOPLE]),
            "data.json": json.dumps(wrapped, indent=1),
            "table.json": pd.DataFrame(wrapped["rows"]).to_json(),
            "pairs.csv": rows(
                "mrn_1,mrn_2", [(PEOPLE[0][1], "9999137"), (PEOPLE[1][1], "8888137")]
            ),
            "sample.csv": rows("mrn,seen", [("9999137", DAY)]),
        }
    )
    for name in ("visits", "labs", "results", "calls", "other"):
        assert pl.read_csv(release / f"{name}.csv")["seen"][:4].to_list() == MOVED, name
    cleaned = json.loads((release / "data.json").read_text())
    assert (cleaned["count"], [row["seen"] for row in cleaned["rows"]]) == (4, MOVED)
    assert list(json.loads((release / "table.json").read_text())["seen"].values()) == MOVED
    assert pl.read_csv(release / "sample.csv")["seen"][0] not in MOVED


def test_headings_and_json_keys_lose_identifiers_and_nothing_else(clean):
    keyed = {mrn: {f"by_{name.split()[1]}": 1, patient: 2} for patient, mrn, name in PEOPLE}
    kept = ["Gleason Score", "Epstein Barr", "Dr Notes", "dx_250001"]
    headings = [*kept, f"Hb of {NAMES[0]}", "Seen by Dr Pemberton", DAY, DAY.replace("-", "/")]
    release = clean(
        {
            "data.json": json.dumps(keyed),
            "table.csv": rows(",".join(headings), ["12121212", "21212121"]),
            "note.txt": f"Name|{NAMES[0]}\nMRN|{PEOPLE[0][1]}\nSeen|{DAY}\n",
        }
    )
    columns = pl.read_csv(release / "table.csv").columns
    assert columns[:4] == kept and columns[4].startswith("Hb of Z")
    assert not {"Pemberton", DAY} & set(" ".join(columns).split())
    assert leaks(release) == []


def test_another_patient_is_found_in_any_cell_or_note(clean):
    said = ["quillfeather", "swapped with P003", "ok", "ok"]
    visits = [
        (patient, text, text) for (patient, _, _), text in zip(PEOPLE[::-1], said, strict=True)
    ]
    files = {"visits.csv": rows("patient_id,arm,remark", visits), "note.txt": "; ".join(said)}
    assert leaks(clean(files, style="tag")) == []


def test_a_rare_name_in_a_short_field_is_found(clean):
    lines = [{"text": "Well.", "title": title} for title in ("Letter from Ann Vexmoor", "Letter")]
    release = clean({"notes.jsonl": "\n".join(map(json.dumps, lines))}, style="tag")
    assert "Vexmoor" not in (release / "notes.jsonl").read_text()


def test_json_lines_keep_their_line_numbers(clean):
    text = '\n{"text": "Well."}\n\n{"text": "Better."}\n'
    assert (clean({"notes.jsonl": text}) / "notes.jsonl").read_text() == text


def test_numbered_columns_are_judged_one_by_one():
    numbers = [f"AB{n * 7919:06}" for n in range(40)]
    frame = pl.DataFrame({"V1": numbers, "V2": [0, 1] * 20, "V3": [60.5, 71.5] * 20})
    data = manikin.deidentify(frame).data
    assert data["V2", "V3"].equals(frame["V2", "V3"]) and not set(data["V1"]) & set(numbers)


def test_old_ages_and_user_names_in_other_spellings():
    columns = {"yrs_old": [95, 40], "age": ["ninety-three", "45"], "username": ["zq1", "mab"]}
    data = manikin.deidentify(pl.DataFrame(columns)).data
    assert data["yrs_old", "age"].rows() == [(90, "90+"), (40, "45")]
    assert not set(data["username"]) & set(columns["username"])


def test_a_json_key_with_two_values_is_refused_without_being_named(clean):
    same = '{"text": "Well.", "text": "Well."}\n'
    release = clean({"same.jsonl": same, "twice.jsonl": same + '{"Vexmoor": "a", "Vexmoor": "b"}'})
    assert (release / "same.jsonl").exists() and not (release / "twice.jsonl").exists()
    said = repr(clean.result) + (release.parent / "report.json").read_text()
    assert "Line 2 has one key twice" in said and "Vexmoor" not in said
