import os
import sqlite3
import uuid
from contextlib import closing

import polars as pl
import pytest
import sqlalchemy as sa
from hospital import hospital

import manikin
from manikin.cli.main import main
from manikin.files.databases import writing
from manikin.files.databases.address import shown, without_password
from manikin.runtime.errors import ManikinError

HOSTILE = 'x"; DROP TABLE patients; -- %s :y'


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request, tmp_path):
    """Makes an empty database, and gives its URL. `.ci/run` starts the PostgreSQL server."""
    if request.param == "sqlite":
        return lambda: f"sqlite:///{tmp_path / uuid.uuid4().hex}.db"
    if "PGVERSION" not in os.environ:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run under pg_virtualenv")
    server = "postgresql://{PGUSER}:{PGPASSWORD}@{PGHOST}:{PGPORT}".format_map(os.environ)

    def make():
        name = f"test_{uuid.uuid4().hex}"
        engine = sa.create_engine(
            f"{server}/postgres", isolation_level="AUTOCOMMIT", poolclass=sa.NullPool
        )
        with engine.connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    return make


def connect(url):
    return sa.create_engine(url, poolclass=sa.NullPool)


def fill(url, patients=150):
    """The foreign keys have names that no inference would find."""
    catalogue, tables = sa.MetaData(), hospital(patients)
    layout = {
        "patients": [
            sa.Column("patient_id", sa.Integer, primary_key=True),
            sa.Column("sex", sa.String(1), nullable=False),
            sa.Column("born", sa.Date),
            sa.Column("diabetes", sa.Boolean),
            sa.Column(HOSTILE, sa.String(5)),
        ],
        "tests": [
            sa.Column("test_id", sa.SmallInteger, primary_key=True),
            sa.Column("label", sa.Text),
        ],
        "stays": [
            sa.Column("stay_id", sa.BigInteger, primary_key=True),
            sa.Column("who", sa.ForeignKey("patients.patient_id")),
            sa.Column("admitted", sa.DateTime),
            sa.Column("discharged", sa.DateTime),
        ],
        "results": [
            sa.Column("stay_id", sa.ForeignKey("stays.stay_id")),
            sa.Column("what", sa.ForeignKey("tests.test_id")),
            sa.Column("taken", sa.Date),
            sa.Column("value", sa.Numeric(6, 1)),
        ],
    }
    tables["patients"] = tables["patients"].with_columns(
        pl.col("diabetes") == "yes", pl.lit("007").alias("odd")
    )
    tables["stays"] = tables["stays"].rename({"patient_id": "who"})
    tables["results"] = tables["results"].rename({"test_id": "what"})
    layout["patients"][-1].key = "odd"
    with connect(url).begin() as connection:
        for name, columns in layout.items():
            table = sa.Table(name, catalogue, *columns)
            table.create(connection)
            connection.execute(table.insert(), tables[name].to_dicts())
    return url


def structure(url):
    inspector = sa.inspect(connect(url))
    return {
        name: (
            [(c["name"], str(c["type"]), c["nullable"]) for c in inspector.get_columns(name)],
            inspector.get_pk_constraint(name)["constrained_columns"],
            sorted(
                (k["constrained_columns"], k["referred_table"])
                for k in inspector.get_foreign_keys(name)
            ),
        )
        for name in inspector.get_table_names()
    }


def query(url, text):
    with connect(url).connect() as connection:
        return connection.exec_driver_sql(text).all()


def test_keys_and_types_come_through(new_database, tmp_path):
    real, made, model = fill(new_database()), new_database(), str(tmp_path / "model")
    assert main(["fit", real, "-o", model, "--seed", "1"]) == 0
    assert main(["sample", model, "-o", made, "--seed", "1", "--rows", "80"]) == 0
    assert structure(made) == structure(real)
    patients = query(made, "SELECT * FROM patients")
    assert len(patients) == 80 and {row[-1] for row in patients} == {"007"}
    assert not {row[0] for row in patients} & set(range(1000, 1150))
    assert sorted(query(made, "SELECT label FROM tests")) == [("Glucose",), ("Sodium",), ("Urea",)]


def test_a_write_is_all_or_nothing_and_needs_force(new_database, monkeypatch):
    model, made = manikin.fit(hospital(100), seed=1), new_database()
    model.write(made, 30, seed=1)
    with pytest.raises(ManikinError, match="--force"):
        model.write(made, 40, seed=1)
    with monkeypatch.context() as patch:
        whole = writing._as_declared
        patch.setattr(
            writing,
            "_as_declared",
            lambda rows, table: pl.concat([whole(rows, table)] * (1 + (table.name == "stays"))),
        )
        with pytest.raises(ManikinError, match="Nothing was changed"):
            model.write(made, 40, seed=1, force=True)
    assert query(made, "SELECT count(*) FROM patients") == [(30,)]
    model.write(made, 40, seed=1, force=True)
    assert query(made, "SELECT count(*) FROM patients") == [(40,)]


@pytest.mark.parametrize("new_database", ["postgresql"], indirect=True)
def test_a_password_reaches_no_message_report_or_model(new_database, tmp_path, capsys):
    url, password = fill(new_database(), 40), os.environ["PGPASSWORD"]
    assert main(["synth", url, "-o", str(tmp_path / "out"), "--seed", "1"]) in (0, 1)
    assert main(["inspect", f"{url}_absent"]) == 2
    assert main(["sample", url, "-o", "x.csv"]) == 2
    assert password not in "".join(capsys.readouterr())
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) == 4 and not any(password.encode() in path.read_bytes() for path in written)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:secret@host:5432/db",
        "postgresql://me:se@cr/et?@host/db",
        "postgresql://host/db?user=me&password=se@cret",
        "postgresql://me:secret?x=@host/db",
    ],
)
def test_a_url_is_shown_without_its_password(url):
    assert "cr" not in shown(url) and shown(url).startswith("postgresql://")


def test_a_missing_or_damaged_file_is_refused_and_left_alone(tmp_path):
    with pytest.raises(ManikinError, match="Cannot connect"):
        manikin.inspect(f"sqlite:///{tmp_path}/none.db")
    (tmp_path / "text.db").write_text("a,b\n" * 100)
    with pytest.raises(ManikinError, match="no SQLite database"):
        manikin.inspect(tmp_path / "text.db")
    assert [path.name for path in tmp_path.iterdir()] == ["text.db"]


def test_a_url_in_a_study_keeps_its_user_and_schema():
    url = sa.make_url(without_password("postgresql://me:secret@host/db?options=-cx=y&password=s"))
    assert (url.username, url.password, dict(url.query)) == ("me", None, {"options": "-cx=y"})


def test_composite_keys_in_another_letter_case_and_odd_or_empty_tables(tmp_path):
    with closing(sqlite3.connect(tmp_path / "in.db")) as database:
        database.executescript("""
            CREATE TABLE "Our Patients" (mrn INTEGER PRIMARY KEY, sex TEXT);
            CREATE TABLE "order" (a INTEGER REFERENCES "OUR PATIENTS", b INTEGER, ward TEXT,
                PRIMARY KEY (a, b));
            CREATE TABLE "lab.results" (c INTEGER, d INTEGER, value REAL, e REFERENCES gone (id),
                FOREIGN KEY (C, D) REFERENCES "ORDER" (A, B));
            CREATE TABLE deaths (mrn INTEGER);
            WITH RECURSIVE n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 159)
            INSERT INTO "Our Patients" SELECT i, substr('FM', i % 2 + 1, 1) FROM n;
            INSERT INTO "order" SELECT mrn, column1, 'Elm' FROM "Our Patients", (VALUES (1), (2));
            INSERT INTO "lab.results" SELECT a, b, a % 7 + column1, NULL
                FROM "order", (VALUES (0.5), (1.5));
        """)
    assert manikin.inspect(tmp_path / "in.db").notes == ("Left out, as they have no rows: deaths.",)
    manikin.fit(tmp_path / "in.db", method="independent", seed=1).write(tmp_path / "out.db", seed=1)
    made = structure(f"sqlite:///{tmp_path}/out.db")
    assert made["order"][1:] == (["a", "b"], [(["a"], "Our Patients")])
    assert made["lab.results"][2] == [(["c", "d"], "order")]


@pytest.mark.parametrize("new_database", ["postgresql"], indirect=True)
def test_a_partitioned_table_is_read_once(new_database):
    with connect(url := new_database()).begin() as connection:
        connection.exec_driver_sql("""
            CREATE TABLE visits (mrn int, year int) PARTITION BY LIST (year);
            CREATE TABLE visits_2024 PARTITION OF visits FOR VALUES IN (2024);
            INSERT INTO visits SELECT generate_series(1, 30), 2024
        """)
    assert list(manikin.inspect(url).sizes.values()) == [(30, 30)]
