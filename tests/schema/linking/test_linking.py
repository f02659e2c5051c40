import polars as pl
import pytest
from hospital import hospital, write_folder

import manikin
from manikin.runtime.errors import ManikinError
from manikin.schema.structure import ADDED_PATIENT
from manikin.studies.inputs import open_input


def links(inspection):
    return {
        (name, relation.columns, relation.parent)
        for name, place in inspection.places.items()
        for relation in place.relations
    }


def treatments(inspection):
    return {name: place.treatment for name, place in inspection.places.items()}


USUAL = {
    ("stays", ("patient_id",), "patients"),
    ("results", ("stay_id",), "stays"),
    ("results", ("test_id",), "tests"),
}


def test_it_finds_three_levels_a_dictionary_and_a_stranger():
    stranger = pl.DataFrame({"ward": ["A", "B"], "beds": [20, 31]})
    found = manikin.inspect(hospital() | {"wards": stranger})
    assert links(found) == USUAL
    assert treatments(found) == {
        "patients": "patients",
        "stays": "events",
        "results": "events",
        "tests": "dictionary",
        "wards": "left out",
    }
    assert "stay_id -> stays.stay_id" in repr(found)


def test_a_grandchild_gets_its_parents_patient():
    tables = hospital()
    results = open_input(tables).dataset.tables["results"].frame
    expected = tables["results"].join(tables["stays"], on="stay_id", maintain_order="left")
    assert results[ADDED_PATIENT].cast(int).equals(expected["patient_id"], check_names=False)


def test_each_tables_own_id_is_no_relation():
    tables = hospital(first_key=1)
    tables["patients"] = tables["patients"].rename({"patient_id": "id"})
    tables["stays"] = tables["stays"].rename({"stay_id": "id"})
    tables["results"] = tables["results"].with_row_index("id", 1).with_row_index("row_id")
    assert links(manikin.inspect(tables)) == USUAL


def test_a_composite_key():
    tables = hospital()
    number = pl.int_range(1, pl.len() + 1).over("patient_id")
    stays = tables["stays"].with_columns(visit_no=number)
    tables["results"] = tables["results"].join(
        stays["stay_id", "patient_id", "visit_no"], "stay_id"
    )
    tables |= {"stays": stays.drop("stay_id"), "results": tables["results"].drop("stay_id")}
    assert ("results", ("patient_id", "visit_no"), "stays") in links(manikin.inspect(tables))


def test_tables_that_only_share_a_patient_column():
    stays = hospital()["stays"].drop("stay_id")
    found = manikin.inspect({"stays": stays, "calls": stays[::2].rename({"admitted": "called"})})
    assert treatments(found) == {"stays": "events", "calls": "events"}


def test_orphans_and_repeated_keys_are_reported():
    tables = hospital()
    lost = tables["stays"].head(3).with_columns(patient_id=pl.lit(7, pl.Int64))
    tables["stays"] = pl.concat([tables["stays"], lost])
    notes = " ".join(manikin.inspect(tables).notes)
    assert "stays: a key (stay_id) is repeated in 3 rows" in notes and "stays: 3 orphans" in notes


def test_keys_that_pandas_wrote_with_decimals(tmp_path):
    tables = hospital()
    tables["results"] = tables["results"].with_columns(pl.col("stay_id").cast(float))
    found = manikin.inspect(write_folder(tables, tmp_path / "in"))
    assert links(found) == USUAL and not found.notes


def test_a_link_to_an_earlier_row_is_emptied():
    tables = hospital()
    earlier = pl.col("stay_id").shift().over("patient_id")
    tables["stays"] = tables["stays"].with_columns(previous_stay_id=earlier)
    assert open_input(tables).dataset.tables["stays"].frame["previous_stay_id"].count() == 0


def test_a_list_of_addresses_is_no_dictionary():
    tables = hospital()
    tables["patients"] = tables["patients"].with_columns(address_id=pl.col("patient_id") % 20)
    tables["addresses"] = pl.DataFrame({"address_id": range(20), "town": ["Leeds"] * 20})
    assert treatments(manikin.inspect(tables))["addresses"] == "left out"


def test_the_schema_file_repeats_the_inference_and_overrules_it(tmp_path):
    folder, schema = write_folder(hospital(), tmp_path / "in"), tmp_path / "schema.toml"
    found = manikin.inspect(folder)
    found.save(schema)
    again = manikin.inspect(folder, schema=schema)
    assert links(again) == links(found) and again.schemas == found.schemas
    schema.write_text('[tables.results]\ntreatment = "left out"')
    assert treatments(manikin.inspect(folder, schema=schema))["tests"] == "left out"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[tables.stay]\ntreatment = "events"', "Did you mean 'stays'"),
        ('[tables.tests]\ntreatment = "events"', "No relation leads"),
        ('[tables.stays]\nkey = ["stayid"]', "Did you mean 'stay_id'"),
        ('[tables.stays.columns.patient_id]\nkind = "number"', "is a key"),
        ('[columns.sex]\nkind = "category"', "one table"),
    ],
)
def test_a_wrong_schema_names_the_cause(tmp_path, text, cause):
    (tmp_path / "schema.toml").write_text(text)
    with pytest.raises(ManikinError, match=cause):
        manikin.inspect(hospital(), schema=tmp_path / "schema.toml")


def test_a_folder_may_hold_prose_and_empty_tables(tmp_path):
    folder = write_folder(hospital(), tmp_path / "in")
    (folder / "README.txt").write_text("An extract, in short\nof the hospital, by ward\n")
    (folder / "about.txt").write_text("An extract\nof the hospital\n")
    (folder / "scans").mkdir()
    (folder / "deaths.csv").write_text("patient_id,died\n")
    found = manikin.inspect(folder)
    assert found.notes[0].endswith(": about.txt, deaths.csv, scans.") and len(found.places) == 4


def test_an_empty_frame_is_passed_over_by_name():
    tables = hospital()
    found = manikin.inspect({**tables, "calls": tables["stays"].clear()})
    assert links(found) == USUAL and found.notes == ("Left out, as they have no rows: calls.",)
    with pytest.raises(ManikinError, match="no frame with rows"):
        manikin.inspect({"calls": tables["stays"].clear()})


def test_a_bad_frame_is_refused_by_name():
    with pytest.raises(ManikinError, match=r"^calls: "):
        manikin.inspect({**hospital(), "calls": 7})
