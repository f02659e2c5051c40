"""Sends patients out for review, and merges the ratings that come back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from manikin.cohort.accepting import ACCEPTED, CORRECTED, Decisions, decide
from manikin.cohort.profile import Profile
from manikin.cohort.ratings import Ratings, check_ratings, read_ratings, sample_rows
from manikin.evaluation.finding import Detail, Finding
from manikin.evaluation.ratings import rating_findings
from manikin.evaluation.wording import detail
from manikin.files.frames import to_frame
from manikin.files.source import Source
from manikin.files.writing import write_table
from manikin.report.cohort.document import Chapter, Document
from manikin.report.cohort.page import review_page
from manikin.runtime.atomic import atomic_folder, check_output_folder
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.dataset import TableSchema
from manikin.schema.kinds import Category

_USUAL_NAMES = ("etiology", "aetiology", "diagnosis")


def check_columns(frame: pl.DataFrame, profile: Profile | None, *more: str | None) -> None:
    for name in filter(None, (*more, *(profile.features if profile else ()))):
        if name not in frame.columns:
            raise unknown("column", name, frame.columns)


def make_page(
    frame: pl.DataFrame, rows: int, by: str | None, profile: Profile | None, seed: int
) -> str:
    check_columns(frame, profile, by)
    usual = next((name for name in frame.columns if name.casefold() in _USUAL_NAMES), None)
    diagnosis = profile.column if profile else usual or by
    return review_page(frame, sample_rows(frame, rows, by, seed), diagnosis, profile)


def judge_rows(
    frame: pl.DataFrame, files: Sequence[tuple[Path, Ratings]], profile: Profile | None
) -> tuple[Decisions, list[Finding], Detail]:
    check_ratings(files, frame)
    raters = [own for _, own in files]
    if not any(rating.rating for own in raters for rating in own.ratings):
        names = ", ".join(path.name for path, _ in files)
        raise ManikinError(
            f"No patient is rated in {names or 'any file'}. Give a file with ratings."
        )
    decisions = decide(frame, raters, profile)
    fates = detail(
        "What became of the rows", ("Rows", "Count"), Counter(decisions.fates).most_common()
    )
    return decisions, rating_findings(frame, raters, raters[0].by), fates


@dataclass(frozen=True, repr=False)
class Review:
    """Merged ratings. In a notebook it shows as the report."""

    document: Document
    accepted: pl.DataFrame
    source: Source
    schema: TableSchema

    @property
    def findings(self) -> list[Finding]:
        return self.document.findings

    @property
    def data(self) -> Any:
        """The new base set: the accepted rows, with their corrections."""
        return to_frame(self.accepted, self.source.storage, self.schema)

    @property
    def file_name(self) -> str:
        return f"base{self.source.storage.suffix}"

    def __repr__(self) -> str:
        kept = f"Accepted: {len(self.accepted):,} of the table's {len(self.source.frame):,} rows."
        return "\n".join([self.findings[0].reason, *self.document.lines(), kept])

    def _repr_html_(self) -> str:
        return self.document.html()

    def write(self, folder: Path, force: bool, inputs: Sequence[Path]) -> None:
        names = [self.file_name, "report.html", "report.json"]
        check_output_folder(folder, force=force, inputs=inputs, contents=names)
        with atomic_folder(folder, names) as fresh:
            write_table([self.accepted], fresh / self.file_name, self.source.storage, self.schema)
            self.document.write(fresh)


def merge(source: Source, paths: Sequence[Path], profile: Profile | None) -> Review:
    check_columns(source.frame, profile)
    files = [(path, read_ratings(path)) for path in paths]
    decisions, findings, fates = judge_rows(source.frame, files, profile)
    lead = (
        "A row is accepted when more than half of its raters call it good or excellent, or correct "
        "it. Brackets give a 95% interval."
    )
    about = {"Ratings": ", ".join(path.name for path in paths)}
    about["Rules"] = f"Those of {profile.title}" if profile else "Not checked: no profile was given"
    document = Document(
        "Clinicians' ratings", (), [Chapter("Ratings", lead, findings, {}, [fates])], about
    )
    schema = TableSchema(columns=dict.fromkeys(source.frame.columns, Category()))
    return Review(document, decisions.rows(ACCEPTED, CORRECTED), source, schema)
