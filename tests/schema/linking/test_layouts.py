import polars as pl
import pytest
from layouts import NAMES, SIZE, cycled, eicu, people, scattered, serial, synthea, table

import manikin
from manikin.runtime.errors import ManikinError
from manikin.studies.inputs import open_input

KEYS = scattered(SIZE, 0)


def parents(tables, **options):
    places = manikin.inspect(tables, **options).places
    return {
        name: (place.treatment, *sorted(relation.parent for relation in place.relations))
        for name, place in places.items()
    }


def made(tables):
    return manikin.fit(tables, method="independent", seed=1).sample(seed=1)


def test_uuids_under_the_parents_names_and_a_list_of_staff():
    tables = synthea()
    assert parents(tables) == {
        "patients": ("patients",),
        "encounters": ("events", "organizations", "patients", "providers"),
        "conditions": ("events", "encounters", "patients"),
        "providers": ("dictionary", "organizations"),
        "organizations": ("dictionary",),
    }
    staff = made(tables)["providers"]
    assert len(staff) == 4 and not {*staff["NAME"], *staff["Id"]} & {
        *NAMES,
        *tables["providers"]["Id"],
    }


@pytest.mark.parametrize("column", ["name", "full_name", "signature", "lead", "title"])
def test_no_name_of_staff_passes_through(column):
    tables = {
        "patients": people("patient_id", KEYS).hstack(table(doctor_id=cycled(range(4), SIZE))),
        "doctors": table(doctor_id=range(4), grade=["junior", "senior"] * 2, **{column: NAMES}),
    }
    staff = made(tables)["doctors"]
    assert not set(staff[column]) & set(NAMES) and set(staff["grade"]) == {"junior", "senior"}


def test_a_table_of_patients_that_has_a_row_for_each_stay():
    tables = open_input(eicu()).dataset.tables
    assert tables["patient"].patient_count == tables["lab"].patient_count == 40


def test_tables_that_all_count_their_rows_as_id():
    assert parents(serial()) == {
        "patients": ("patients", "wards"),
        "visits": ("events", "patients"),
        "diagnoses_visits": ("events", "diagnoses", "visits"),
        "diagnoses": ("dictionary",),
        "wards": ("dictionary",),
        "invoices": ("left out",),
    }


def test_a_shared_id_of_some_patients_is_still_a_relation():
    tables = {"cohort": people("id", range(SIZE)), "scans": table(id=range(0, SIZE, 2))}
    assert parents(tables)["scans"] == ("events", "cohort")


@pytest.mark.parametrize(
    ("column", "ours", "theirs"),
    [("PATIENT_ID", "AB{}", "ab{}"), ("PatientId", "{}", "00{}"), ("subject_no", "{}", "{}")],
)
def test_a_key_that_is_named_or_spelt_another_way(column, ours, theirs):
    tables = {
        "patients": people("patient_id", [theirs.format(key) for key in KEYS]),
        "visits": table(**{column: cycled([ours.format(key) for key in KEYS], 150)}),
    }
    opened = open_input(tables)
    assert set(opened.dataset.tables["visits"].frame[column]) == {*tables["patients"]["patient_id"]}
    assert not opened.notes


def test_keys_that_differ_only_in_case_stay_apart():
    keys = [f"{letter}{key}" for letter in "aA" for key in KEYS]
    tables = {"patients": people("patient_id", keys), "visits": table(patient_id=keys * 2)}
    assert open_input(tables).dataset.tables["visits"].patient_count == 2 * SIZE


def test_a_table_that_each_patient_refers_to_alone_is_theirs():
    forms = scattered(SIZE, 1, 10**6)
    tables = {
        "baseline": table(form_no=forms, hiv=cycled(["yes", "no"], SIZE)),
        "patients": people("patient_id", KEYS).hstack(table(form_no=forms)),
    }
    assert parents(tables)["baseline"] == ("events", "patients")
    new = made(tables)
    assert set(new["baseline"]["form_no"]) == set(new["patients"]["form_no"]) - set(map(str, forms))
    assert len(new["baseline"]) == SIZE


def visits_of(name, **columns):
    return {
        name: table(ref=KEYS, hiv=cycled(["yes", "no"], SIZE), **columns),
        "visits": table(id=range(6 * SIZE), ref=KEYS * 6),
        "tests": table(visit_id=cycled(range(6 * SIZE), 500)),
    }


def test_real_patients_are_never_taken_for_a_dictionary():
    with pytest.raises(ManikinError, match=r"'register' may be the patients.*--patient"):
        manikin.inspect(visits_of("register"))
    assert parents(visits_of("register"), patient="REF")["register"] == ("patients",)
    described = visits_of("pacientes", sexo=cycled("FM", SIZE))
    assert parents(described)["pacientes"] == ("patients",)
    assert parents(described, patient="id")["pacientes"] == ("left out",)


@pytest.mark.parametrize("name", ["families", "mothers", "carers", "twin_pairs"])
def test_other_people_are_no_dictionary(name):
    traits = {"age": range(30, 40)} if name == "twin_pairs" else {}
    tables = {
        "patients": people("patient_id", KEYS).hstack(table(group_id=cycled(range(10), SIZE))),
        name: table(group_id=range(10), hiv=["yes", "no"] * 5, **traits),
    }
    assert parents(tables)[name] == ("left out",)


def test_staff_are_not_taken_for_the_patients():
    tables = {
        "cohort": people("id", KEYS).with_columns(person_id=pl.int_range(SIZE) % 5),
        "staff": people("person_id", range(5)),
        "visits": table(id=KEYS * 2),
    }
    assert parents(tables)["cohort"] == ("patients", "staff")


def test_the_head_of_a_ward_is_replaced_and_its_title_kept():
    wards = table(ward_id=range(4), title=["Elm Ward", "Oak Ward", "Day Unit", "Ash"], head=NAMES)
    patients = people("patient_id", KEYS).hstack(table(ward_id=cycled(range(4), SIZE)))
    new = made({"patients": patients, "wards": wards})["wards"]
    assert set(new["title"]) == set(wards["title"]) and not set(new["head"]) & set(NAMES)


def test_two_tables_are_never_written_to_one_file(tmp_path):
    visits = table(patient_id=KEYS * 2, kind="ab" * SIZE)
    tables = {"patients": people("patient_id", KEYS), "a/b": visits, "A_b": visits}
    with pytest.raises(ManikinError, match="share a file"):
        manikin.fit(tables, method="independent", seed=1).write(tmp_path / "out")


def test_the_name_of_a_ward_is_its_title():
    assert set(made(serial())["wards"]["name"]) == {"Elm", "Oak", "Ash"}


@pytest.mark.parametrize("dead", [15, 45])
def test_a_table_of_some_patients_makes_no_orphans_of_the_rest(dead):
    tables = {
        "deaths": table(mrn=[f"AB{key}" for key in KEYS[:dead]]),
        "visits": table(MRN=[f"ab{key}" for key in KEYS * 3]),
    }
    opened = open_input(tables)
    deaths, visits = (opened.dataset.tables[name].frame.to_series() for name in tables)
    assert len(visits) == 3 * SIZE and set(deaths) < set(visits) and not opened.notes
    assert made(tables)["deaths"]["mrn"].is_unique().all()
