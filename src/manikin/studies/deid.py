"""De-identification of a file, a folder or a frame, step by step."""

import csv
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

import polars as pl

from manikin.deid.file_names import released_path
from manikin.deid.intake import Item, list_files, read_item
from manikin.deid.key import Key
from manikin.deid.patients import Patients
from manikin.deid.releasing import Releaser, place
from manikin.deid.tables.cleaning import TableCleaner
from manikin.deid.tables.dates import latest_days
from manikin.deid.tables.erosion import Loss, erode
from manikin.deid.tables.risk import Risk, knowable_columns, measure_risk
from manikin.deid.text.dates import order_of
from manikin.deid.text.language import check_english
from manikin.deid.text.rewriting import Rewriter
from manikin.deid.tracing import clean_headings, lay_out, trace
from manikin.deid.workbooks import released_title, split_workbook
from manikin.files.frames import from_frame, to_frame
from manikin.report.card import CARD_NAME
from manikin.report.deid import Deidentified, write_deid_card, write_deid_report
from manikin.runtime.atomic import NAMES_FILE, atomic_file, atomic_folder, check_output_folder
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import track
from manikin.studies.deid_plan import Plan
from manikin.studies.deid_summary import summarise
from manikin.studies.table_inputs import carry_keys_down


@dataclass
class _Job:
    plan: Plan
    patients: Patients
    items: list[Item]
    is_folder: bool  # or a workbook of several sheets
    risks: dict[Item, Risk] = field(default_factory=dict)
    keys: dict[Item, list[str]] = field(default_factory=dict)  # --keys, by their new names
    losses: list[Loss] = field(default_factory=list)
    data: Any = None  # the one table, cleaned

    @property
    def going(self) -> list[Item]:
        return [item for item in self.items if not item.refusal]

    @contextmanager
    def trying(self, *items: Item) -> Iterator[None]:
        """One bad file does not stop a folder."""
        try:
            yield
        except ManikinError as error:
            if not self.is_folder and items[0].form != "image":
                raise
            for item in items:
                item.refusal = str(error)


def run_deid(data: Any, plan: Plan, folder: Path | None, force: bool) -> Deidentified:
    root = Path(data).expanduser() if isinstance(data, str | PathLike) else None
    if folder is not None:
        check_output_folder(folder, force=force, inputs=[*filter(None, [root]), *plan.files])
        plan.check_key_place(folder)
    is_new = plan.key_file is None or not plan.key_file.exists()
    key = Key.fresh() if is_new or plan.key_file is None else Key.read(plan.key_file)
    items = _items(data, root, plan, folder)
    job = _Job(
        plan, Patients(key, plan.profile), items, len(items) > 1 or bool(root and root.is_dir())
    )
    releaser = _prepare(job)
    if folder is None:
        if [item.form for item in job.items] != ["table"]:
            raise ManikinError(
                "Only one table can be given back as a frame. Name an output folder."
            )
        _clean_table(job, job.items[0], releaser)
        return _result(
            job, releaser, None, _save_key(key, plan.key_file) if is_new else plan.key_file
        )
    with atomic_folder(folder) as fresh:
        _write_files(job, releaser, fresh)
        # A key is named after itself, so that a later run can never write over it.
        key_file = plan.key_file or folder / f"secret-{key.digest('name')[:4].hex()}.key"
        result = _result(job, releaser, folder, key_file)
        write_deid_report(result, fresh)
        if job.going:
            write_deid_card(result.summary, fresh / "release")
        if is_new:
            _save_key(key, key_file)
    return result


def _items(data: Any, root: Path | None, plan: Plan, folder: Path | None) -> list[Item]:
    if root is None:
        return [Item(None, PurePath("table"), "table", ".csv", source=from_frame(data))]
    if folder is not None and root.is_dir() and folder.resolve() == root.resolve():
        raise ManikinError("The output is the input folder itself. Choose another output.")
    skipped = {path.resolve() for path in (*plan.files, *filter(None, [folder]))}
    try:
        items = list(list_files(root, skipped))
    except OSError as error:
        raise ManikinError(f"Cannot list a folder of {root}: {error.strerror}.") from None
    if not items:
        raise ManikinError(f"{root} holds no file. Give a folder of tables, notes or images.")
    if root.is_dir() and (plan.sheet or plan.dictionary):
        raise ManikinError("--sheet and --dictionary are for one file. Give the file itself.")
    return items if plan.sheet else [part for item in items for part in split_workbook(item)]


def _prepare(job: _Job) -> Releaser:
    """Everything is read before anything is cleaned, so that each file gains from the others."""
    plan, patients = job.plan, job.patients
    for item in track(job.items, "Reading", len(job.items)):
        with job.trying(item):
            if item.path is not None:
                read_item(item, plan.sheet, plan.dictionary, plan.encoding)
            if item.source is not None:
                item.source = carry_keys_down(item.source, plan.wishes.patient)
            if item.text is not None:
                check_english(item.text.data.decode(), "the note")
            lay_out(item, plan.wishes)
    sheets = [sheet for item in job.going for sheet in item.sheets.values()]
    plan.check_columns({name for sheet in sheets for name in sheet.labels})
    if plan.erosion and [item.form for item in job.items] != ["table"]:
        raise ManikinError(
            "Erosion takes one table, since k would not hold across several. Give one file, and "
            "for a workbook --sheet."
        )
    trace(job.going, plan.wishes, patients)
    for item in job.going:
        names = clean_headings(item, patients)
        job.keys[item] = [names[name] for name in plan.keys if name in names]
    _name_files(job)
    order = plan.order or order_of(_samples(job.going))
    rewriter = Rewriter(plan.style, plan.finder(), order, patients.name_words)
    return Releaser(TableCleaner(patients, rewriter, latest_days(sheets)), plan.pregan)


def _samples(items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        if item.text:
            yield item.text.data[:20_000].decode(errors="ignore")
        for sheet in item.sheets.values():
            for name in sheet.columns_with("date", "text"):
                yield from sheet.frame[name].drop_nulls().head(500)


def _name_files(job: _Job) -> None:
    taken = {CARD_NAME}
    for items in _by_file(job.items):
        first = min(items, key=lambda item: bool(item.refusal))
        path = released_path(first.relative.parent, first.stem, job.patients)
        name = path.with_name(path.name + first.suffix)
        if name.as_posix().casefold() in taken:  # as a.xls and a.xlsx would be
            code = job.patients.key.digest("path", first.relative.as_posix())[:8].hex()
            name = path.with_name(f"{path.name}_{code}{first.suffix}")
        taken.add(name.as_posix().casefold())
        for item in items:
            item.name = name
            item.title = released_title(item.tab, job.patients) if item.tab else ""


def _by_file(items: Sequence[Item]) -> list[list[Item]]:
    return [list(sheets) for _, sheets in groupby(items, lambda item: item.relative)]


def _write_files(job: _Job, releaser: Releaser, fresh: Path) -> None:
    release = fresh / "release"
    releaser.notes([item for item in job.going if item.form == "note"], release)
    releaser.images([item for item in job.going if item.form == "image"], release)
    others = [item for item in job.going if item.form in ("table", "records")]
    for items in track(files := _by_file(others), "Cleaning tables", len(files)):
        tables = {}
        for item in items:
            with job.trying(item):
                if item.form == "table":
                    tables[item] = _clean_table(job, item, releaser)
                else:
                    releaser.records(item, release)
        if tables:
            with job.trying(*tables):
                releaser.file(tables, release)
    for items in _by_file(job.items):
        first, refusals = items[0], [item.refusal for item in items]
        if any(refusals) and first.form != "other" and first.path is not None:
            if all(refusals):
                (release / first.name).unlink(missing_ok=True)  # it may be half written
            shutil.copyfile(first.path, place(fresh / "withheld", first))
    _write_names(job.items, fresh / NAMES_FILE)


def _write_names(items: Sequence[Item], path: Path) -> None:
    rows = [(item.relative.as_posix(), item.name.as_posix(), _outcome(item)) for item in items]
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        # A name that begins "./" is never run by a spreadsheet as a formula.
        marked = ((f"./{old}", f"./{new}", outcome) for old, new, outcome in rows)
        csv.writer(file).writerows([("input", "new name", "outcome"), *marked])


def _outcome(item: Item) -> str:
    sheet = f"Sheet {item.tab.number}: " if item.tab else ""
    return sheet + item.refusal if item.refusal else "released"


def _clean_table(job: _Job, item: Item, releaser: Releaser) -> pl.DataFrame:
    sheet, plan = item.sheets[""], job.plan
    cleaned = releaser.sheet(sheet)
    keys = job.keys[item] or knowable_columns(sheet, cleaned)
    if plan.erosion:
        seed = job.patients.key.number("erosion", str(plan.seed))
        cleaned, job.losses = erode(sheet, cleaned, keys, plan.erosion, seed)
    if keys:
        job.risks[item] = measure_risk(cleaned, sheet.owners, keys)
    if not job.is_folder:
        job.data = lambda: to_frame(cleaned, *releaser.form_of(item, cleaned))
    return cleaned


def _save_key(key: Key, path: Path | None) -> Path | None:
    if path is not None:
        with atomic_file(path) as scratch:
            key.write(scratch)
    return path


def _result(
    job: _Job, releaser: Releaser, folder: Path | None, key_file: Path | None
) -> Deidentified:
    summary = summarise(job.plan, job.items, job.risks, job.losses, releaser.tables.rewriter.counts)
    thumbnails = {item.name.as_posix(): item.image.thumbnail for item in job.items if item.image}
    return Deidentified(summary, thumbnails, folder, key_file, job.data)
