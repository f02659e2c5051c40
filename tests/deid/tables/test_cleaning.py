from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest
from registry_export import KEY

import manikin
from manikin.deid.identity import shift_days
from manikin.deid.key import Key, plain_number
from manikin.deid.profiles import PROFILES
from manikin.deid.tables.postcodes import coarse_postcode

SECRET = Key(KEY.encode())
IDS = ["1001", "1002", "1003"]


@pytest.fixture
def clean(tmp_path):
    (tmp_path / "key").write_text(KEY)

    def run(columns, **settings):
        frame = (
            pl.DataFrame({"patient_id": IDS} | columns) if isinstance(columns, dict) else columns
        )
        return manikin.deidentify(frame, key_file=tmp_path / "key", **settings)

    return run


@pytest.mark.parametrize(
    ("header", "cell", "identifier"),
    [
        ("Surname", "Whitlock", "name"),
        ("street_address", "14 Larch Close", "street address"),
        ("County", "Berkshire", "place smaller than a state"),
        ("latitude", "51.4543", "exact location"),
        ("LSOA", "E01016351", "place smaller than a state"),
        ("HomePhone", "0118 496 0123", "telephone number"),
        ("fax", "0118 496 0124", "fax number"),
        ("contact", "iw@example.com", "email address"),
        ("SSN", "912-03-4567", "social security number"),
        ("MRN", "4471", "medical record number"),
        ("insurance_no", "BX-77", "health plan number"),
        ("Account Number", "5512", "account number"),
        ("drivers_license", "D1234", "certificate or licence number"),
        ("license_plate", "AB12 CDE", "vehicle identifier"),
        ("device_serial", "PJN48", "device identifier"),
        ("profile_url", "https://example.org/7", "web address"),
        ("ip_address", "192.0.2.7", "IP address"),
        ("fingerprint", "a81f", "biometric identifier"),
        ("photo", "7.jpg", "photograph"),
        ("NHS No", "943 476 5919", "NHS number"),
        ("NINO", "QQ123456C", "UK national number"),
        ("hospital", "Royal Berkshire", "place of care"),
        ("admitted", "2021-03-14", "date"),
    ],
)
def test_each_kind_of_identifier_is_labelled_and_gone_even_in_a_tiny_table(
    clean, header, cell, identifier
):
    result = clean({header: [cell, None, None]})
    column = result.summary.files[0].columns[1]
    assert (column.label, column.identifier) == ("vulnerable", identifier)
    assert column.reason
    assert cell not in result.data[header].to_list()


def test_primary_columns_pass_unchanged(clean):
    columns = {
        "site": ["lung", "breast", "lung"],
        "days_in_hospital": [3, 14, 120],
        "race": ["White", "Black", "Puerto Rican"],
        "unit": ["MICU", "CSRU", "TSICU"],
        "drug": ["Isosorbide Mononitrate", "Allegra", "Lasix"],
        "income": ["25000-34999", "35000-44999", "more"],
        "gestational_age_days": [280, 266, 91],
        "condition_concept_id": [4112343, 40481087, 4294548],
    }
    assert clean(columns).data.drop("patient_id").equals(pl.DataFrame(columns))


def test_dates_of_any_type_move_by_the_patients_own_shift(clean):
    days, moments = [date(2021, 3, 14)] * 3, [datetime(2021, 3, 14, 9, 30)] * 3
    data = clean({"seen": days, "taken": moments, "timestamp": [1615714200] * 3}).data
    shifts = [shift_days(SECRET, patient) for patient in IDS]
    assert [(day - days[0]).days for day in data["seen"]] == shifts
    assert [(moment - moments[0]).total_seconds() / 86400 for moment in data["taken"]] == shifts
    assert [(count - 1615714200) / 86400 for count in data["timestamp"]] == shifts
    assert len(set(shifts)) == 3


def test_safe_harbor_leaves_years_and_no_sign_of_an_age_over_89(clean):
    columns = {
        "dob": ["1925-03-14", "1925-03-14", "1980-06-15"],
        "seen": ["2021-03-14", "1999-07-20", "2021-03-15"],
        "age": ["96", "74", "40"],
        "zip": ["02139", "03601", "97401-1234"],
    }
    assert clean(columns, profile="safe-harbor").data.drop("patient_id").rows() == [
        (None, "2021", "90", "021"),
        ("1925", "1999", "74", "000"),
        ("1980", "2021", "40", "974"),
    ]


def test_postcodes_by_profile():
    cut = {name: coarse_postcode("sw1a1aa", profile) for name, profile in PROFILES.items()}
    assert cut == {"shift": "SW1A", "month": "SW", "safe-harbor": None}
    assert coarse_postcode("N1 9GU", PROFILES["shift"]) == "N1"
    assert coarse_postcode("2139", PROFILES["shift"]) == "021"
    assert coarse_postcode("K1A 0B1", PROFILES["shift"]) is None


def test_ambiguous_dates_need_the_users_word(clean):
    columns = {"seen": ["03/04/2021", "05/06/2021", "07/08/2021"]}
    with pytest.raises(manikin.ManikinError, match="--date-order"):
        clean(columns)
    moved = datetime.strptime(clean(columns, date_order="dmy").data["seen"][0], "%d/%m/%Y")
    assert (moved - datetime(2021, 4, 3)).days == shift_days(SECRET, "1001")


def test_strays_and_copies_of_identifiers_are_found(clean):
    columns = {
        "mrn": ["4471920", "5582031", "6693142"],
        "x": ["4471920", "5582031", "6693142"],
        "weight": ["71", "ring 07700 900123", "80"],
        "2021-03-14": [1, 2, 3],
    }
    data = clean(columns, style="tag").data
    assert data["x"].to_list() == data["mrn"].to_list() != columns["x"]
    assert data["weight"].to_list() == ["71", "ring [PHONE]", "80"]
    assert "2021-03-14" not in data.columns


def test_the_user_may_keep_or_drop_a_column(clean):
    columns = {"city": ["Leeds", "Bath", "York"], "score": [1, 2, 3]}
    data = clean(columns, keep="city", drop="score").data
    assert (data["city"].to_list(), data["score"].null_count()) == (columns["city"], 3)
    with pytest.raises(manikin.ManikinError, match="Did you mean 'city'"):
        clean(columns, drop="citty")


def test_pandas_comes_back_without_the_real_categories(clean):
    names = pd.Categorical(["Whitlock", "Adeyemi", "Lindqvist"])
    data = clean(pd.DataFrame({"patient_id": IDS, "surname": names, "sbp": [120, 130, 140]})).data
    assert data["sbp"].tolist() == [120, 130, 140]
    assert not set(pd.Categorical(data["surname"]).categories) & set(names)


def test_a_statistics_file_loses_the_names_among_its_value_labels(tmp_path):
    import pyreadstat

    frame = pd.DataFrame({"id": [1.0, 2, 3, 4], "team": [1.0, 2, 1, 2], "arm": [1.0, 1, 2, 2]})
    labels = {"team": {1: "Dr Whitlock", 2: "Dr Adeyemi"}, "arm": {1: "drug", 2: "placebo"}}
    pyreadstat.write_sav(frame, tmp_path / "data.sav", variable_value_labels=labels)
    manikin.deidentify(tmp_path / "data.sav", tmp_path / "out")
    written = (tmp_path / "out/release/data.sav").read_bytes()
    assert b"placebo" in written
    assert b"Whitlock" not in written


def test_a_number_is_one_number_however_it_is_spelt():
    assert len({plain_number(n) for n in ("943 476 5919", "9434765919", "09434765919.0")}) == 1
    assert plain_number("1-11") != plain_number("11-1")
