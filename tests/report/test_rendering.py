"""The page in a browser, and the PDF's text."""

import json
import subprocess

import msgspec
import numpy as np
import polars as pl
import pytest
from ward import shuffled, ward

import manikin
from manikin.report.summary import Summary
from manikin.report.writing import to_html, to_pdf

MARKUP = "<img src=x onerror=document.title=1>"
TYPST = '#panic("x") $a^$ *b* ]'
NAMES = {"age": MARKUP, "sex": TYPST, "weight": "</text></svg>&\x01{{7*7}}", "days": "w" * 300}


@pytest.fixture(scope="module")
def audit():
    unit = pl.col("unit").replace({"A": "<i>&amp;", "B": "#x $y$"})
    real, other, holdout = (ward(400, s).with_columns(unit).rename(NAMES) for s in range(3))
    roles = {"target": "died", "time": NAMES["days"], "event": "died"}
    return manikin.audit(real, shuffled(other), holdout=holdout, **roles)


@pytest.fixture(scope="module")
def folder(audit, tmp_path_factory):
    audit.save(folder := tmp_path_factory.mktemp("report"), pdf=True)
    return folder


@pytest.mark.parametrize("width", [400, 1280])
def test_the_page_is_whole_offline_and_escaped(audit, folder, browser, width):
    page, requests, messages = browser.new_page(viewport={"width": width, "height": 900}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(address := (folder / "report.html").as_uri())
    assert (requests, messages) == ([address], [])
    assert page.locator("img, script, svg i").count() == 0
    assert page.locator("article").count() == len(audit.findings)
    assert page.locator("#privacy .checks svg").count() > 3

    first = page.locator("#verdict").inner_text()
    assert "Failed" in first and "Signature" in first
    assert page.locator(".worst li").count() == 3
    assert {MARKUP, TYPST} <= set(page.locator(".cards figcaption").all_inner_texts())
    assert {"<i>&amp;", "#x $y$"} <= set(page.locator(".cards text").all_text_contents())

    page.locator("#finding-table_one summary").click()
    assert page.locator("#finding-table_one td").first.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_it_shows_in_a_notebook(audit, browser):
    page = browser.new_page()
    page.set_content(f"<h1>Notebook</h1>{audit._repr_html_()}")
    assert page.frame_locator("iframe").locator(".verdict strong").inner_text() == "Failed"
    assert page.locator("h1").all_inner_texts() == ["Notebook"]


def test_the_pdf_has_a_first_page_to_sign_and_keeps_text_as_text(folder, program):
    command = [program("pdftotext"), folder / "report.pdf", "-"]
    text = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    first = text.split("\f")[0]
    assert "Failed" in first and "Signature" in first
    assert TYPST in text and "#x $y$" in text and "<img src=x" in text


def test_the_json_has_the_promised_fields(audit, folder):
    report = json.loads(written := (folder / "report.json").read_bytes())
    assert (report["version"], report["verdict"]) == (1, "fail")
    promised = {"name", "status", "outcome", "value", "interval", "reference", "reason"}
    assert all(promised <= set(finding) for finding in report["findings"])
    assert msgspec.json.decode(written, type=Summary).variables == audit.summary.variables


def test_a_report_on_a_method_has_nothing_to_sign(audit):
    found = tuple(f for f in audit.summary.findings if f.area == "privacy")
    words = {"title": "Attack", "subject": "A method.", "purpose": "", "worst": ()}
    summary = msgspec.structs.replace(
        audit.summary, findings=found, variables=(), tables={}, **words
    )
    page = to_html(summary)
    assert "<h1>Attack</h1>" in page and "#privacy" in page
    assert not any(part in page for part in ("Sign-off", "Good for", "#columns", "#fidelity"))
    assert to_pdf(summary).startswith(b"%PDF")


def test_two_hundred_columns_stay_small_with_the_worst_first(tmp_path):
    random = np.random.default_rng(0)
    names = [f"lab_{i}" for i in range(200)]
    real, other = (pl.DataFrame(random.normal(50, 9, (150, 200)).round(), names) for _ in "ab")
    audit = manikin.audit(real, other.with_columns(pl.col("lab_123") + 25))
    audit.save(tmp_path)
    assert audit.summary.variables[0].name == "lab_123"
    assert (tmp_path / "report.html").stat().st_size < 2_000_000
