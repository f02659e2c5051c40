import csv
import json
import re
from datetime import date, datetime, timedelta

import polars as pl
import pytest
from registry_export import KEY, LETTER, SECRETS, write_export

import manikin
from manikin.cli.main import main


def released(folder):
    """The text of each released file, by its old name."""
    with (folder / "file-names.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.reader(file) if row[2] == "released"]
    return {
        old[2:]: (folder / "release" / new).read_bytes().decode("latin-1") for old, new, _ in rows
    }


def table(text):
    return pl.read_csv(text.encode(), infer_schema=False)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    source, key = write_export(folder)
    assert main(["deid", str(source), "-o", str(folder / "out"), "--key-file", str(key)]) == 0
    return folder / "out"


@pytest.mark.parametrize("style", ["surrogate", "tag", "mask"])
def test_no_identifier_is_in_the_release_the_report_or_the_messages(tmp_path, capsys, style):
    source, key = write_export(tmp_path)
    out = tmp_path / "out"
    main(["deid", str(source), "-o", str(out), "--key-file", str(key), "--style", style])
    files = [path for path in out.rglob("*") if path.is_file() and path.name != "file-names.csv"]
    everything = "".join(f"{path.relative_to(out)} {path.read_text()}" for path in files)
    everything = re.sub(r"\b[0-9a-f]{64}\b", "", everything + "".join(capsys.readouterr()))
    assert len(files) == 9
    assert [secret for secret in (*SECRETS, KEY) if secret.lower() in everything.lower()] == []


def test_one_patient_has_one_pseudonym_name_and_shift_everywhere(out):
    files = released(out)
    patient = table(files["patients.csv"]).row(0, named=True)
    visit, lab = (table(files[name]).row(0, named=True) for name in ("visits.csv", "labs.csv"))
    shift = date.fromisoformat(patient["dob"]) - date(1950, 3, 12)
    assert timedelta(-366) < shift < timedelta(0)
    assert (visit["patient_id"], lab["visit_id"]) == (patient["patient_id"], visit["visit_id"])
    assert datetime.strptime(visit["visit_date"], "%d/%m/%Y") == datetime(2023, 4, 13) + shift
    assert lab["taken"] == str(date(2023, 4, 14) + shift)
    assert visit["comment"].startswith(f"{patient['first_name']} attended")
    assert visit["comment"].endswith(f"{date(2023, 4, 5) + shift:%d/%m/%Y}.")
    letter = files["notes/H4471920_letter_2023-04-13.txt"]
    assert letter.startswith(
        f"Re: {patient['last_name'].upper()}, {patient['first_name']}  "
        f"DOB {date(1950, 3, 12) + shift:%d/%m/%Y}  Hosp No {patient['mrn']}\r\n"
    )
    assert f"on {date(2023, 4, 13) + shift} from" in letter
    assert any((out / "release/notes").glob(f"{patient['patient_id']}_letter_*.txt"))


def test_a_folders_name_and_a_json_field_tell_the_patient(out):
    files = released(out)
    visits = table(files["visits.csv"])
    days = visits["visit_date"].str.to_date("%d/%m/%Y")
    assert f" on {days[3]}. plan: bloods" in files["Parkinson_Chidi/call.txt"]
    message = json.loads(files["messages.jsonl"])
    assert message["patient_id"] == visits["patient_id"][2]
    assert message["text"].endswith(f" was seen on {days[2]}.")
    assert (message["urgent"], message["score"], message["tags"][0]) == (True, 7, "copd")


def test_the_medicine_survives(out):
    text = "".join(released(out).values())
    for words in (
        "metformin 500 mg BD",
        "brown sputum",
        "in 2/52",
        "Parkinson's disease and a Foley",
    ):
        assert words in text


def test_an_image_joins_its_patient(out, tmp_path):
    pydicom = pytest.importorskip("pydicom")
    pytest.importorskip("rapidocr")
    source, key = write_export(tmp_path)
    image = pydicom.Dataset()
    image.SOPClassUID, image.SOPInstanceUID = pydicom.uid.SecondaryCaptureImageStorage, "1.2.3"
    image.PatientID, image.PatientName, image.StudyDate = "H4471920", "Whitlock^Imelda", "20230414"
    image.set_pixel_data(pytest.importorskip("numpy").zeros((32, 32), "u1"), "MONOCHROME2", 8)
    image.save_as(source / "Whitlock", enforce_file_format=True)
    manikin.deidentify(source, tmp_path / "out", key_file=key)
    cleaned = pydicom.dcmread(next((tmp_path / "out/release").glob("*.dcm")))
    patient = table(released(out)["patients.csv"]).row(0, named=True)
    assert cleaned.PatientID == patient["mrn"]
    assert cleaned.PatientName == f"{patient['last_name']}^{patient['first_name']}"
    assert cleaned.StudyDate == table(released(out)["labs.csv"])["taken"][0].replace("-", "")
    assert "data:image/jpeg;base64," in (tmp_path / "out/report.html").read_text()


def test_a_key_repeats_a_release_and_a_seed_does_not(out, tmp_path):
    source, key = write_export(tmp_path)
    manikin.deidentify(source / "visits.csv", tmp_path / "alone", key_file=key)
    columns = "patient_id", "visit_id", "visit_date"
    again, before = (table(released(f)["visits.csv"])[columns] for f in (tmp_path / "alone", out))
    assert again.equals(before)
    runs = [
        manikin.deidentify(source / "visits.csv", tmp_path / "new", seed=1, force=True)
        for _ in "ab"
    ]
    assert runs[0].data["patient_id"][0] != runs[1].data["patient_id"][0]
    assert set((tmp_path / "new").glob("*.key")) == {run.key_file for run in runs}
    assert manikin.deidentify(source / "visits.csv", key_file=runs[0].key_file).data.equals(
        runs[0].data
    )


def test_what_cannot_be_cleaned_is_withheld_and_the_rest_goes_on(tmp_path, capsys):
    source, _ = write_export(tmp_path)
    (source / "Whitlock consent.pdf").write_bytes(b"%PDF Whitlock")
    (source / "Whitlock.png").write_bytes(b"Whitlock")
    (source / "Whitlock.jsonl").write_text('{"text": "Whitlock')
    (source / "Whitlock.xlsx").write_text("Whitlock")
    (source / ".DS_Store").write_text("Whitlock")
    (source / "key.txt").write_text(KEY)
    out = source / "out"
    assert main(["deid", str(source), "-o", str(out), "--key-file", str(source / "key.txt")]) == 1
    assert len(released(out)) == 6
    assert {path.suffix for path in (out / "withheld").iterdir()} == {".png", ".jsonl", ".xlsx"}
    assert not any(b"%PDF" in path.read_bytes() for path in out.rglob("*") if path.is_file())
    report = (out / "report.json").read_text()
    assert json.loads(report)["verdict"] == "fail"
    assert "Whitlock" not in report + "".join(capsys.readouterr())


def test_a_mask_keeps_every_offset_line_and_encoding(tmp_path):
    (tmp_path / "letter.txt").write_text(LETTER, encoding="utf-16", newline="")
    manikin.deidentify(tmp_path / "letter.txt", tmp_path / "out", style="mask")
    masked = (tmp_path / "out/release/letter.txt").read_bytes().decode("utf-16")
    assert all(after in (before, "*") for before, after in zip(LETTER, masked, strict=True))
    assert "Imelda" not in masked


def test_every_field_of_json_is_cleaned_in_order(tmp_path):
    records = [
        {"text": "No change \ud83d\u2028since."},
        {"text": "", "extra": [{"deep": ["Seen by Dr Adeyemi"]}], "Imelda Whitlock": None},
        {"text": "Mail iw@example.com", "mrn": 4471920},
    ]
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, records)))
    manikin.deidentify(tmp_path / "notes.jsonl", tmp_path / "out", style="tag")
    text = (tmp_path / "out/release/notes.jsonl").read_text()
    cleaned = [json.loads(line) for line in text.splitlines()]
    assert [one["text"] for one in cleaned] == ["No change \ufffd\u2028since.", "", "Mail [EMAIL]"]
    assert not re.search("Adeyemi|Whitlock|4471920", text)


def test_text_in_the_report_stays_text(tmp_path):
    manikin.deidentify(pl.DataFrame({"<script>x</script>": [1, 2]}), tmp_path / "out")
    assert "<script>" not in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in -o out --style masked", "Did you mean 'mask'"),
        ("in -o out --key-file out/release/key", "must not be part"),
        ("in -o out --key-file short", "16 to"),
        ("in -o out --erode", "one table"),
        ("in -o in", "input folder itself"),
        ("deep.json -o out", "nested"),
        ("short -o out", "cannot clean"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(tmp_path, monkeypatch, capsys, arguments, message):
    write_export(tmp_path)
    (tmp_path / "short").write_text("1234")
    (tmp_path / "deep.json").write_text("[" * 50 + "1" + "]" * 50)
    monkeypatch.chdir(tmp_path)
    assert main(["deid", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()
