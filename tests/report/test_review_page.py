import json

import polars as pl
import pytest
from playwright.sync_api import expect

import manikin


@pytest.fixture
def rows(tmp_path):
    manikin.build_cohort("template", rows=20, seed=1).write(tmp_path / "base.csv")
    manikin.review(
        tmp_path / "base.csv", tmp_path / "page.html", rows=4, profile="template", seed=1
    )
    return tmp_path / "base.csv"


@pytest.fixture
def visit(browser, tmp_path):
    """Opens the page. No visit may raise an error or ask for anything but the page itself."""
    contexts, faults = {}, []

    def open_page(rater=None, computer=0, script=""):
        if computer not in contexts:
            contexts[computer] = browser.new_context(offline=True)
        page = contexts[computer].new_page()
        page.add_init_script(script)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(("file:", "blob:")) or faults.append(r.url))
        page.goto((tmp_path / "page.html").as_uri())
        if rater:
            page.fill("#rater", rater)
            page.keyboard.press("Enter")
        return page

    yield open_page
    for context in contexts.values():
        context.close()
    assert not faults


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def save(page, path):
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(path)
    return json.loads(path.read_text(encoding="utf-8"))["ratings"]


def test_a_review_by_keyboard_survives_a_reload_and_is_merged(rows, visit, tmp_path):
    page = visit("one")
    press(page, "3 ArrowDown ArrowDown f n o d d Enter 1")
    page.reload()
    # A browser applies autofocus when it next draws, which may be after the page has loaded.
    expect(page.locator("#rater")).to_be_focused(timeout=60_000)
    press(page, "Enter")
    assert page.text_content("#position") == "Patient 3 of 4"
    press(page, "ArrowDown ArrowDown ArrowDown c Control+a 9 4 Enter p 1 ArrowRight g")
    assert "Every patient is rated" in page.text_content("#notice")
    saved = save(page, tmp_path / "one.json")
    assert [one["rating"] for one in saved] == ["excellent", "poor", "poor", "good"]
    assert (saved[1]["flags"], saved[1]["comment"]) == (["sex"], "odd")
    base = pl.read_csv(rows).with_row_index(offset=1)
    kept = base.filter(pl.col("index").is_in([saved[i]["row"] for i in (0, 2, 3)]))
    age = pl.when(index=saved[2]["row"]).then(94).otherwise("age").alias("age")
    merged = manikin.merge_ratings(rows, tmp_path / "one.json", profile="template")
    assert merged.data.equals(kept.with_columns(age).drop("index"))


def test_work_moves_between_computers_and_raters_stay_apart(rows, visit, tmp_path):
    first = visit("one")
    press(first, "1 1")
    save(first, tmp_path / "old.json")
    press(first, "ArrowLeft 3")
    assert visit("two").text_content("#tally") == "two: 0 of 4 rated"
    for computer, expected in ((1, ["poor", "poor"]), (0, ["poor", "excellent"])):
        page = visit(computer=computer)
        page.set_input_files("#load", tmp_path / "old.json")
        page.wait_for_selector("#work")
        assert [one["rating"] for one in save(page, tmp_path / "new.json")] == expected


def test_a_browser_without_storage_warns_and_still_saves(rows, visit, tmp_path):
    page = visit("one", script="Storage.prototype.setItem = () => { throw new Error() }")
    page.click("button[data-mark=good]")
    assert "will not keep your work" in page.text_content("#notice")
    page.fill("#field-2", "500")
    press(page, "Enter")
    assert "was not changed" in page.text_content("#notice")
    assert [(r["rating"], r["corrections"]) for r in save(page, tmp_path / "a.json")] == [
        ("good", {})
    ]


def test_cells_and_names_stay_text(visit, tmp_path):
    text = "</script><img src=x onerror=alert(1)>"
    manikin.review(
        pl.DataFrame({"diagnosis": [text], text: [text]}), tmp_path / "page.html", seed=1
    )
    page = visit(text)
    assert page.text_content("#headline") == text and page.locator("img").count() == 0
