"""Each flow of the page, in Chromium, against the real server."""

import io
import shlex
import tomllib

import numpy as np
import openpyxl
import polars as pl
import pytest
from clinic import clinic
from playwright.sync_api import expect

from manikin.cli.main import main

MARKUP = "<img src=x onerror=alert(1)>\"'</select>"
ENDLESS = "10000000"  # rows, so that a run is still going when it is stopped


def patients(rows, seed=0):
    frame = clinic(rows, seed).select("age", "sex", "height", "admitted", "discharged")
    return frame.rename({"sex": MARKUP})


def saved(frame, path):
    path.parent.mkdir(exist_ok=True)
    frame.write_csv(path)
    return path


def test_synthesis_keeps_corrections_and_its_command_repeats_it(analyst, tmp_path, monkeypatch):
    page, random = analyst.page, np.random.default_rng(0)
    real = patients(500).with_columns(
        cost=pl.Series(random.choice(90_000, 500, replace=False)),
        seen=pl.Series([f"{a:02}/{b:02}/2021" for a, b in random.integers(1, 13, (500, 2))]),
    )
    analyst.begin("Make synthetic data")
    analyst.give("data", saved(real, tmp_path / "my ward's <b>.csv"))
    analyst.press("Continue")
    expect(page.get_by_role("rowheader", name=MARKUP)).to_be_visible()
    cost = page.get_by_role("row").filter(has_text="cost")
    expect(cost.locator(".invented")).to_be_hidden()
    page.get_by_label("Kind of cost").select_option("identifier")
    expect(cost.locator(".invented")).to_be_visible()
    page.get_by_label("Dates of seen").select_option(label="31/12/2024")
    page.get_by_text("Add rules").press("Enter")
    page.get_by_label("New rules").fill("hieght >= 152")
    assert "Did you mean 'height'" in analyst.refusal()
    page.get_by_label("New rules").fill("height >= 152")
    analyst.press("Continue")

    page.get_by_label("Prediction").check()
    assert "outcome" in analyst.refusal()
    page.locator("[value=testing]").check()
    page.locator("[name=sensitive]").nth(1).press("Space")
    page.get_by_text("More options").press("Enter")
    page.get_by_label("Seed").fill("1")
    analyst.press("Make the data")
    assert analyst.verdict() == "Passed"
    assert MARKUP in analyst.read_report()
    assert analyst.download("its PDF").startswith(b"%PDF")
    release = analyst.release()
    assert set(release) == {"synthetic.csv", "data-card.md"}
    made = pl.read_csv(release["synthetic.csv"])
    assert made.width == real.width and made["height"].min() >= 152 > real["height"].min()
    assert not set(made["cost"]) & set(real["cost"])

    (tmp_path / "schema.toml").write_bytes(analyst.download("schema.toml"))
    _, *arguments = shlex.split(page.locator("#command").text_content())
    assert MARKUP in arguments and "testing" in arguments
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 0
    assert (tmp_path / "out/release/synthetic.csv").read_bytes() == release["synthetic.csv"]


def test_a_run_can_be_cancelled_and_withheld_data_is_never_offered(analyst, tmp_path):
    page = analyst.page
    analyst.begin("Make synthetic data")
    analyst.give("data", saved(patients(90), tmp_path / "few.csv"))
    analyst.press("Continue")
    page.get_by_label("Keep the rule admitted <= discharged").uncheck()
    analyst.press("Continue")
    assert "rules" not in tomllib.loads(analyst.download("schema.toml").decode())
    page.locator("[value=testing]").check()
    page.get_by_text("More options").click()
    page.get_by_label("Seed").fill("1")
    page.get_by_label("Patients to make").fill(ENDLESS)
    analyst.press("Make the data")
    expect(page.locator(".working label")).not_to_have_text("Starting")
    analyst.press("Cancel")
    assert analyst.verdict() == "Cancelled" and not analyst.can_get("release")

    analyst.press("Go back")
    expect(page.locator("[value=testing]")).to_be_checked()
    page.get_by_label("Patients to make").fill("")
    analyst.press("Make the data")
    assert analyst.verdict() != "Passed"
    expect(page.get_by_text("Download the release")).to_have_count(0)
    assert analyst.can_get("report")
    assert not any(map(analyst.can_get, ("release", "withheld", "..%2Fout%2Fwithheld")))
    analyst.begin("Manikin")
    expect(page.get_by_role("row").filter(has_text="few.csv")).to_have_count(2)


def test_bad_files_are_explained_on_the_spot(analyst, tmp_path):
    (tmp_path / "<i>bad.xlsx").write_bytes(b"PK\x03\x04 no workbook")
    (tmp_path / "large.csv").write_bytes(bytes(2**20 + 1))
    analyst.begin("Make synthetic data")
    assert analyst.refusal() == "Choose the real data first."
    analyst.give("data", tmp_path / "<i>bad.xlsx")
    assert analyst.refusal().startswith("<i>bad.xlsx: ")
    analyst.give("data", tmp_path / "large.csv")
    assert "limit of 1 MB" in analyst.refusal()
    ages = saved(patients(30).select("age"), tmp_path / "unlinked" / "ages.csv")
    saved(patients(30).select("height"), tmp_path / "unlinked" / "heights.csv")
    analyst.give("data", ages.parent)
    assert "“Patient column”" in analyst.refusal()
    expect(analyst.page.get_by_label("Patient column")).to_be_visible()

    analyst.begin("Audit")
    analyst.give("data", ages)
    analyst.give("synthetic", tmp_path / "<i>bad.xlsx")
    for button in ("Continue", "Continue", "Run the audit"):
        analyst.press(button)
    assert analyst.verdict() == "Stopped"
    assert "not a workbook" in analyst.page.locator(".verdict p").inner_text()

    analyst.begin("Build a cohort")
    analyst.page.get_by_label("My own").check()
    analyst.give("profile", tmp_path / "<i>bad.xlsx")
    assert "not a workbook" in analyst.refusal()
    analyst.begin("De-identify")
    analyst.give("data", tmp_path / "<i>bad.xlsx")
    analyst.press("De-identify")
    assert analyst.verdict() == "Stopped"
    assert "not a workbook" in analyst.page.locator(".verdict p").inner_text()


def test_an_audit_of_dropped_files_finds_copies(analyst, tmp_path):
    page, real = analyst.page, patients(200)
    files = {"data": real, "synthetic": real.reverse(), "holdout": patients(200, seed=1)}
    analyst.begin("Audit")
    mouse = page.context.new_cdp_session(page)
    for field, frame in files.items():
        zone = page.locator(f"[data-field={field}] output")
        zone.scroll_into_view_if_needed()
        box, path = zone.bounding_box(), saved(frame, tmp_path / field / "rows.csv")
        held = {"items": [], "files": [str(path.parent)], "dragOperationsMask": 1}
        for move in ("dragEnter", "dragOver", "drop"):
            event = {"type": move, "x": box["x"] + 5, "y": box["y"] + 5, "data": held}
            mouse.send("Input.dispatchDragEvent", event)
        expect(zone).to_have_text(f"{field} (1 file)")
    analyst.press("Continue")
    analyst.press("Continue")
    analyst.press("Run the audit")
    assert analyst.verdict() == "Failed"
    assert MARKUP in analyst.read_report() and not analyst.can_get("release")


def test_a_folder_is_de_identified_and_its_key_repeats_the_pseudonyms(analyst, tmp_path):
    real = patients(30).with_columns(patient_id=pl.Series([f"H{884200 + n}" for n in range(30)]))
    table = saved(real, tmp_path / "export" / "patients.csv")
    (tmp_path / "export" / "letters").mkdir()
    (tmp_path / "export" / "letters" / "note.txt").write_text("Call her on 020 7946 0123 today.")
    (tmp_path / "export" / "broken.xlsx").write_bytes(b"PK\x03\x04 H884200")
    analyst.begin("De-identify")
    analyst.give("data", table.parent)
    analyst.page.locator("[value=tag]").check()
    analyst.press("De-identify")
    assert analyst.verdict() == "1 withheld"
    assert MARKUP in analyst.read_report()
    first, key = analyst.release(), analyst.download("Download the key")
    assert sorted(name.rpartition(".")[2] for name in first) == ["csv", "md", "txt"]
    for secret in (b"H8842", b"7946 0123", key.strip()):
        assert secret not in b"".join(first.values())

    # The key now lies among the records, where it must not be taken for a note.
    (tmp_path / "export" / "broken.xlsx").unlink()
    (tmp_path / "export" / "key.txt").write_bytes(key)
    analyst.press("Start another")
    analyst.give("data", table.parent)
    analyst.page.locator("[value=tag]").check()
    analyst.give("key", tmp_path / "export" / "key.txt")
    analyst.press("De-identify")
    assert analyst.verdict() == "Cleaned"
    second = analyst.release()
    assert set(second) == set(first) and second["patients.csv"] == first["patients.csv"]


def test_cohorts_come_from_a_built_in_profile_and_from_a_workbook(analyst, tmp_path):
    page = analyst.page
    analyst.begin("Build a cohort")
    page.get_by_label("Bowel cancer").check()
    page.get_by_label("Seed").fill("1")
    analyst.press("Build the cohort")
    assert pl.read_csv(analyst.release()["patients.csv"]).height == 200

    analyst.press("Start another")
    page.get_by_label("My own").check()
    workbook = openpyxl.load_workbook(io.BytesIO(analyst.download("template.xlsx")))
    for cell in (cell for sheet in workbook for row in sheet for cell in row):
        if cell.value in ("My disease", "sex"):
            cell.value = MARKUP
    workbook.save(tmp_path / "mine.xlsx")
    analyst.give("profile", tmp_path / "mine.xlsx")
    page.locator("[name=rows]").fill("40")
    page.get_by_label("Format").select_option("parquet")
    page.get_by_label("Seed").fill("1")
    analyst.press("Build the cohort")
    expect(page.locator(".verdict")).to_contain_text(MARKUP)
    assert len(pl.read_parquet(io.BytesIO(analyst.release()["cohort.parquet"]))[MARKUP]) == 40


@pytest.mark.parametrize("server", ["its own"], indirect=True)
def test_closing_deletes_everything_and_nothing_was_logged(analyst, server, tmp_path):
    analyst.begin("Make synthetic data")
    analyst.give("data", saved(patients(90), tmp_path / "real.csv"))
    analyst.press("Continue")
    analyst.press("Continue")
    analyst.page.get_by_text("More options").click()
    analyst.page.get_by_label("Patients to make").fill(ENDLESS)
    analyst.press("Make the data")
    assert list(server.temporary.rglob("real.csv"))
    analyst.begin("Close")
    analyst.page.get_by_role("button", name="Close and delete").press("Enter")
    expect(analyst.page.get_by_role("status")).to_contain_text("close this tab")
    status, printed = server.finish()
    assert status == 0 and not list(server.temporary.iterdir())
    assert [line.split()[0] for line in printed.splitlines()] == ["The", "To", "Manikin"]
