"""Small invented extracts, laid out as other systems do."""

import uuid

import numpy as np
import polars as pl

SIZE = 60
NAMES = ["Ann Okafor", "Bo Lindqvist", "Cy Marchetti", "Di Thackeray"]


def table(**columns):
    return pl.DataFrame({name: list(cells) for name, cells in columns.items()}).cast(pl.String)


def cycled(cells, size):
    return [list(cells)[number % len(cells)] for number in range(size)]


def scattered(size, seed, start=10_000):
    return (start + np.random.default_rng(seed).permutation(50 * size)[:size]).tolist()


def uuids(size, seed):
    random = np.random.default_rng(seed)
    return [str(uuid.UUID(bytes=random.bytes(16))) for _ in range(size)]


def people(key, keys):
    return table(**{key: keys}, sex=cycled("FM", len(keys)), age=cycled(range(30, 47), len(keys)))


def synthea():
    patients, encounters, providers, sites = map(uuids, (SIZE, 3 * SIZE, 4, 2), range(4))
    return {
        "conditions": table(
            PATIENT=cycled(patients, 400),
            ENCOUNTER=cycled(encounters, 400),
            CODE=cycled([44054006, 38341003, 195662009], 400),
        ),
        "encounters": table(
            Id=encounters,
            PATIENT=cycled(patients, 3 * SIZE),
            ORGANIZATION=cycled(sites, 3 * SIZE),
            PROVIDER=cycled(providers, 3 * SIZE),
        ),
        "organizations": table(Id=sites, NAME=["North Clinic", "South Clinic"]),
        "patients": people("Id", patients),
        "providers": table(Id=providers, ORGANIZATION=sites * 2, NAME=NAMES, GENDER="FMFM"),
    }


def eicu():
    stays = scattered(SIZE, 0)
    return {
        "hospital": table(hospitalid=[56, 58], region=["West", "South"]),
        "lab": table(labid=scattered(300, 1, 10**6), patientunitstayid=cycled(stays, 300)),
        "patient": people("patientunitstayid", stays).hstack(
            table(
                hospitalid=cycled([56, 58], SIZE),
                uniquepid=cycled([f"002-{n}" for n in scattered(40, 2)], SIZE),
            )
        ),
    }


def serial():
    """Every table numbers its rows from 1, as `id`."""
    patients = range(1, SIZE + 1)
    return {
        "diagnoses": table(id=range(1, 6), title=["Asthma", "Gout", "Flu", "Acne", "Croup"]),
        "diagnoses_visits": table(
            visit_id=cycled(range(1, 101), 250), diagnosis_id=cycled([1, 2, 3], 250)
        ),
        "invoices": table(id=range(1, 31), supplier=cycled("ABC", 30)),
        "patients": people("id", patients).hstack(table(ward_id=cycled([1, 2, 3], SIZE))),
        "visits": table(id=range(1, 101), patient_id=cycled(patients, 100)),
        "wards": table(id=[1, 2, 3], name=["Elm", "Oak", "Ash"]),
    }
