"""The application without a browser: its guard, uploads and corrections."""

import tomllib
from urllib.parse import urlsplit
from uuid import UUID

import polars as pl
import pytest
from clinic import clinic
from hospital import hospital

from manikin.web.app import create_app
from manikin.web.guard import Guard
from manikin.web.workspace import Workspace

OWN = "http://127.0.0.1:8765"
TABLE = clinic(300).select("age", "sex", "admitted", "discharged")


class Visitor:
    """Makes the requests that the page's script makes."""

    def __init__(self, folder):
        self.links, self.forms = [], 0
        self.guard = Guard(8765, "", self.links.append)
        self.workspace = Workspace(folder, 1)
        self.app = create_app(self.workspace, self.guard, close=lambda: None)
        self.app.config["SERVER_NAME"] = urlsplit(OWN).netloc
        self.client = self.app.test_client()
        self.client.environ_base["HTTP_ORIGIN"] = OWN

    def put(self, name, contents, field="data"):
        address = f"/uploads/{UUID(int=self.forms)}/{field}"
        return self.client.put(address, query_string={"name": name}, data=contents)

    def post(self, address, *pairs):
        self.forms += 1
        return self.client.post(f"{address}?upload={UUID(int=self.forms - 1)}", json=pairs).json

    def draft(self, files):
        for name, frame in files.items():
            self.put(name, frame.write_csv())
        return self.post("/synth")["next"]

    def schema(self, draft):
        return tomllib.loads(self.client.get(draft.replace("columns", "schema")).text)

    def stored(self):
        return [path for path in self.workspace.folder.rglob("*") if path.is_file()]


@pytest.fixture
def visitor(tmp_path):
    (tmp_path / "workspace").mkdir()
    visitor = Visitor(tmp_path / "workspace")
    visitor.client.get(visitor.guard.link)
    return visitor


def test_a_link_works_once_and_another_is_announced(tmp_path):
    visitor = Visitor(tmp_path)
    link, other = visitor.guard.link, visitor.app.test_client()
    assert visitor.client.get("/").status_code == 403
    assert visitor.client.get("/?token=gu%C3%A9ss").status_code == 403
    opened = visitor.client.get(link)
    assert opened.location == "/"
    assert "HttpOnly" in opened.headers["Set-Cookie"] and "Strict" in opened.headers["Set-Cookie"]
    assert visitor.client.get(link, follow_redirects=True).status_code == 200
    assert other.get(link).status_code == 403
    assert other.get(visitor.links[0], follow_redirects=True).status_code == 200


def test_nothing_is_served_without_the_cookie(visitor):
    draft, stranger = visitor.draft({"a.csv": TABLE}), visitor.app.test_client()
    for address in ("/", "/static/page.js", "/report.css", draft, "/drafts/1/schema"):
        assert visitor.client.get(address).status_code == 200
        assert stranger.get(address).status_code == 403
    assert stranger.post("/close", headers={"Origin": OWN}).status_code == 403


def test_another_host_is_refused_even_with_the_link(tmp_path):
    visitor = Visitor(tmp_path)
    del visitor.client.environ_base["HTTP_ORIGIN"]
    for host in ("other.invalid:8765", "127.0.0.1:8766"):
        assert visitor.client.get(visitor.guard.link, headers={"Host": host}).status_code == 403
    assert visitor.client.get(visitor.guard.link).status_code == 302


@pytest.mark.parametrize("origin", ["http://other.invalid", "http://127.0.0.1:8766", "null", None])
def test_another_origin_is_refused(visitor, origin):
    visitor.client.environ_base = {"HTTP_ORIGIN": origin} if origin else {}
    assert visitor.put("a.csv", b"a\n1").status_code == 403
    assert visitor.client.get("/").status_code == (403 if origin else 200)


@pytest.mark.parametrize("address", ["/", "/synth", "/audit", "/deid", "/cohort", "/close"])
def test_screens_are_not_cached_and_allow_only_local_assets(visitor, address):
    response = visitor.client.get(address)
    policy = response.headers["Content-Security-Policy"]
    assert response.status_code == 200 and response.headers["Cache-Control"] == "no-store"
    assert "default-src 'none'" in policy and "unsafe" not in policy and "://" not in response.text


def test_the_cap_counts_all_the_files_of_a_form(visitor):
    assert visitor.put("a.csv", bytes(600_000)).status_code == 200
    assert "limit of 1 MB" in visitor.put("b.csv", bytes(600_000)).json["error"]
    assert not visitor.stored()


@pytest.mark.parametrize(
    "name", ["../../../../a", "{folder}/a", "a/../b", "", "a\0", "a/" * 60 + "b"]
)
def test_a_name_cannot_leave_its_folder(visitor, tmp_path, name):
    assert "Rename it" in visitor.put(name.format(folder=tmp_path), b"a").json["error"]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_files_of_one_name_do_not_replace_each_other(visitor):
    for field in ("data", "synthetic", "holdout"):
        visitor.put("-a.csv" if field == "holdout" else "a.csv", TABLE.write_csv(), field)
    visitor.post("/audit")
    expected = ["audit", "a.csv", "synthetic/a.csv", "--holdout", "holdout/-a.csv"]
    assert visitor.workspace.drafts[1].arguments == expected
    visitor.put("a.csv", b"1")
    assert "same name" in visitor.put("a.csv", b"2").json["error"]


def test_a_bad_file_is_named_without_its_folder_and_is_deleted(visitor, tmp_path):
    visitor.put("bad.xlsx", b"PK\x03\x04 no workbook")
    error = visitor.post("/synth")["error"]
    assert "bad.xlsx" in error and str(tmp_path) not in error
    assert not visitor.stored()


def test_a_fault_does_not_show_its_message(visitor, monkeypatch):
    monkeypatch.setattr("manikin.web.drafts.open_input", lambda *_, **__: int("Ada Example"))
    visitor.put("a.csv", b"a\n1")
    error = visitor.post("/synth")["error"]
    assert "ValueError" in error and "Ada" not in error


def test_a_refused_correction_changes_nothing(visitor):
    draft = visitor.draft({"a.csv": TABLE})
    before = visitor.schema(draft)
    assert "'sex'" in visitor.post(draft, ("kind-0-1", "number"))["error"]
    assert "Did you mean 'age'" in visitor.post(draft, ("new-rules-0", "agee > 1"))["error"]
    assert visitor.schema(draft) == before


def test_found_rules_go_with_their_columns_kind(visitor):
    draft = visitor.draft({"a.csv": TABLE})
    (found,) = (rule["holds"] for rule in visitor.schema(draft)["rules"])
    visitor.post(draft, ("rule-0", found), ("new-rules-0", "age >= 0\n"))
    rules = [("rule-0", rule["holds"]) for rule in visitor.schema(draft)["rules"]]
    assert rules == [("rule-0", found), ("rule-0", "age >= 0")]
    visitor.post(draft, *rules, ("kind-0-2", "identifier"))
    assert [rule["holds"] for rule in visitor.schema(draft)["rules"]] == ["age >= 0"]


def test_a_grade_takes_its_order_and_a_patient_column_is_kept(visitor):
    walking = pl.Series(["walks", "stick", "bed"] * 100)
    draft = visitor.draft({"a.csv": TABLE.with_columns(walking=walking)})
    assert "order" in visitor.post(draft, ("kind-0-4", "grade"))["error"]
    order = ("order-0-4", "walks\r\nstick \nbed\n")
    visitor.post(draft, ("kind-0-4", "grade"), order, ("patient", "age"))
    schema = visitor.schema(draft)
    assert schema["columns"]["walking"]["order"] == ["walks", "stick", "bed"]
    assert schema["patient"] == "age"


def test_a_linked_table_can_be_left_out_and_brought_back(visitor):
    draft = visitor.draft({f"export/{name}.csv": rows for name, rows in hospital(60).items()})
    before = visitor.schema(draft)["tables"]
    field = f"treatment-{list(before).index('results')}"
    visitor.post(draft, (field, "left out"))
    after = visitor.schema(draft)["tables"]
    assert after["results"]["treatment"] == "left out"
    assert 'aria-label="Kind of admitted"' in visitor.client.get(draft).text
    visitor.post(draft, (f"treatment-{list(after).index('results')}", "events"))
    again = visitor.schema(draft)["tables"]["results"]
    assert again["columns"]["value"] == before["results"]["columns"]["value"]
