import json

import polars as pl
import pytest
from fhir.resources.R4B import get_fhir_model_class
from hospital import hospital, write_folder

import manikin
from manikin.cli.main import main

MAPPING = """
[[Patient]]
table = "patients"
id = "patient_id"
gender = "sex"
birth = "born"

[[Encounter]]
table = "stays"
id = "stay_id"
patient = "patient_id"
class = { fixed = "inpatient" }
time = "admitted"
end = "discharged"

[[Observation]]
table = "results"
encounter = "stay_id"
code = "test_id"
time = "taken"
value = "value"
"""


def valid_resources(folder):
    """Checked by another library, and with every reference resolved."""
    found = {}
    for path in folder.iterdir():
        for line in path.read_text().splitlines():
            get_fhir_model_class(path.stem).model_validate_json(line)
            assert f"{path.stem}/{json.loads(line)['id']}" not in found
            found[f"{path.stem}/{json.loads(line)['id']}"] = json.loads(line)
    for resource in found.values():
        for field in resource.keys() & {"subject", "encounter"}:
            assert resource[field]["reference"] in found
    return found


def table(header, *rows):
    return pl.DataFrame([row.split(",") for row in rows], header.split(","), orient="row")


def test_omop_needs_no_mapping(tmp_path):
    tables = {
        "PERSON": table(
            "PERSON_ID,GENDER_CONCEPT_ID,YEAR_OF_BIRTH,MONTH_OF_BIRTH",
            "1,8532,1950,3",
            "a b,0,1961,",
        ),
        "death": table("person_id,death_date", "1,2021-05-30"),
        "concept": table(
            "concept_id,concept_name,vocabulary_id,concept_code", "7,Diabetes,SNOMED,44054006"
        ),
        "visit_occurrence": table(
            "visit_occurrence_id,person_id,visit_concept_id,visit_start_date", "5,1,9203,2020-01-20"
        ),
        "condition_occurrence": table(
            "condition_occurrence_id,person_id,condition_concept_id,condition_start_date,"
            "condition_end_date,visit_occurrence_id",
            "1,1,7,2020-01-20,2020-02-20,5",
            "1,a b,8,2020-01-20,2019-01-20,99",
            "2,404,7,2020-01-20,,",
        ),
        "measurement": table(
            "measurement_id,person_id,measurement_concept_id,measurement_datetime,value_as_number",
            "1,1,0,2020-07-20 09:30:00,0",
        ),
        "drug_exposure": table(
            "person_id,drug_concept_id,drug_exposure_start_date", "1,9,2020-01-20"
        ),
    }
    counts = manikin.export_fhir(tables, tmp_path / "out", zone="Europe/London")
    found = valid_resources(tmp_path / "out")
    assert counts["Condition"] == (2, 1) and len(found) == 7
    assert found["Patient/1"] == {
        "resourceType": "Patient",
        "id": "1",
        "gender": "female",
        "birthDate": "1950-03",
        "deceasedDateTime": "2021-05-30",
    }
    assert found["Condition/1"]["code"]["coding"] == [
        {"system": "http://snomed.info/sct", "code": "44054006"}
    ]
    assert "abatementDateTime" not in found["Condition/1.row.2"]
    assert found["Encounter/5"]["class"]["code"] == "EMER"
    assert found["Observation/1"]["effectiveDateTime"] == "2020-07-20T09:30:00+01:00"
    assert found["Observation/1"]["valueQuantity"] == {"value": 0}


@pytest.fixture
def arguments(tmp_path):
    folder = write_folder(hospital(20), tmp_path / "in")
    return ["fhir", str(folder), "-o", str(tmp_path / "out"), "--mapping", str(tmp_path / "map")]


def test_a_mapping(tmp_path, arguments):
    (tmp_path / "map").write_text(MAPPING)
    assert main(arguments) == 0
    found, tables = valid_resources(tmp_path / "out"), hospital(20)
    assert len(found) == sum(len(tables[name]) for name in ("patients", "stays", "results"))
    assert found["Patient/1000"]["birthDate"] == str(tables["patients"]["born"][0])


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ('"sex"', '"sexx"', "Did you mean 'sex'"),
        ("gender =", "gendre =", "Did you mean 'gender'"),
        ('"born"', '"sex"', "does not hold clear dates"),
        ("[[Encounter]]", "[[Visit]]", "Visit"),
    ],
)
def test_a_wrong_mapping_names_the_cause(tmp_path, arguments, capsys, right, wrong, cause):
    (tmp_path / "map").write_text(MAPPING.replace(right, wrong))
    assert main(arguments) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_result_gets_its_own_patients_encounter(tmp_path):
    tables = {
        "visits": table("mrn,visit", "a,1", "b,1", "b,2"),
        "results": table("id,mrn,visit", "x,b,1", "y,,2", "z,a,2"),
    }
    (tmp_path / "map").write_text("""
        Patient = [{ table = "visits", id = "mrn" }]
        Encounter = [{ table = "visits", patient = "mrn", id = "visit" }]
        Observation = [{ table = "results", id = "id", patient = "mrn", encounter = "visit" }]
    """)
    manikin.export_fhir(tables, tmp_path / "out", mapping=tmp_path / "map")
    found = valid_resources(tmp_path / "out")
    for result in found["Observation/x"], found["Observation/y"]:
        assert found[result["encounter"]["reference"]]["subject"] == {"reference": "Patient/b"}
    assert "encounter" not in found["Observation/z"]


@pytest.mark.parametrize("named", ['table = "people", ', ""])
def test_a_lone_file_is_the_table_of_its_name(tmp_path, named):
    (tmp_path / "people.csv").write_text("mrn,sex\na,F\nb,M\n")
    (tmp_path / "map").write_text(f'Patient = [{{ {named}id = "mrn" }}]')
    manikin.export_fhir(tmp_path / "people.csv", tmp_path / "out", mapping=tmp_path / "map")
    assert set(valid_resources(tmp_path / "out")) == {"Patient/a", "Patient/b"}
