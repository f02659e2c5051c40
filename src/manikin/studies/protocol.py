"""The protocol of Sliman et al.: build, review, rebalance, grow, review again, and study."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import structs

from manikin.cohort.accepting import ACCEPTED, CORRECTED, UNRATED, decide
from manikin.cohort.augmentation import Augmenter
from manikin.cohort.base import BaseCohort
from manikin.cohort.distribution import best_guesses
from manikin.cohort.profile import Profile
from manikin.cohort.quotas import draw_codes
from manikin.cohort.ratings import MAX_REVIEWED, Ratings, fingerprint, sample_rows
from manikin.evaluation.consistency import run_trials
from manikin.evaluation.finding import Detail, Finding
from manikin.files.frames import to_frame
from manikin.files.source import Storage
from manikin.files.writing import write_table
from manikin.generators.private.base import PrivateGenerator
from manikin.generators.registry import AnyGenerator
from manikin.report.cohort.card import BY_QUOTA, write_cohort_card
from manikin.report.cohort.chapters import Study, base_chapter, growth_chapter, study_chapters
from manikin.report.cohort.document import Chapter, Document
from manikin.report.cohort.page import review_page
from manikin.runtime.atomic import atomic_folder
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import track
from manikin.runtime.randomness import derive_seed
from manikin.studies.review import judge_rows
from manikin.studies.synth import method_settings

CONTENTS = ("release", "review", "report.html", "report.json")
_LARGE, _FRESH, _SECOND_REVIEW, _FEWEST_ROWS = 100_000, 3_000, 200, 20


@dataclass(frozen=True, kw_only=True)
class Steps:
    generator: AnyGenerator
    small_class: str | None
    base_rows: int
    rows: int
    sizes: Sequence[int]
    runs: int
    seed: int

    def __post_init__(self) -> None:
        if isinstance(self.generator, PrivateGenerator):
            raise ManikinError("A cohort has nobody to protect. Choose a method with no budget.")
        if not _FEWEST_ROWS <= self.base_rows <= MAX_REVIEWED:
            raise ManikinError(f"Give a base set of {_FEWEST_ROWS} to {MAX_REVIEWED:,} rows.")
        if not all(_FEWEST_ROWS <= size <= _LARGE for size in (self.rows, *self.sizes)):
            raise ManikinError(f"Give sets of {_FEWEST_ROWS} to {_LARGE:,} rows.")
        if self.runs < 1:
            raise ManikinError("Give at least one run for each size.")


@dataclass
class _Reviews:
    """Gives each step the ratings that were made of its very rows."""

    profile: Profile
    waiting: list[tuple[Path, Ratings]]
    seed: int
    pages: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    tables: list[Detail] = field(default_factory=list)
    said: list[str] = field(default_factory=list)

    def __call__(self, step: str, frame: pl.DataFrame, most: int = MAX_REVIEWED) -> pl.DataFrame:
        rows = sample_rows(frame, most, self.profile.column, self.seed)
        self.pages[step] = review_page(frame, rows, self.profile.column, self.profile, step)
        table = fingerprint(frame)
        files = [file for file in self.waiting if file[1].table == table]
        self.waiting = [file for file in self.waiting if file[1].table != table]
        title = f"Review of the {step} rows"
        if not files:
            reason = (
                "Not done: no ratings were given, so the rows that keep the rules were accepted. "
                f"The page to send out is review/{step}.html."
            )
            self.findings.append(Finding(name=step, title=title, status="skipped", reason=reason))
            self.said.append(f"{title} by clinicians: not done.")
            return decide(frame, [], self.profile).rows(UNRATED)
        decisions, findings, fates = judge_rows(frame, files, self.profile)
        self.findings += [
            structs.replace(f, name=f"{step}_{f.name}", title=f"{title}: {f.title.lower()}")
            for f in findings
        ]
        self.tables.append(structs.replace(fates, title=f"What became of the {step} rows"))
        self.said.append(f"{title}: {'; '.join(f'{n} {fate}' for fate, n in fates.rows)}.")
        return decisions.rows(ACCEPTED, CORRECTED, UNRATED)

    def chapter(self) -> Chapter:
        if self.waiting:
            raise ManikinError(
                f"{self.waiting[0][0].name} rates rows that this run did not make. Use the "
                "profile, seed, options and earlier ratings of the run that wrote its page."
            )
        lead = "Rejected rows are left out, and corrections are made. Rows that nobody rated stay."
        return Chapter("Clinicians' reviews", lead, self.findings, {}, self.tables)


@dataclass(frozen=True, repr=False)
class Protocol:
    """The generated cohort and its report. In a notebook it shows as the report."""

    document: Document
    profile: Profile
    frames: dict[str, pl.DataFrame]
    pages: dict[str, str]
    steps: list[str]

    @property
    def verdict(self) -> str | None:
        return self.document.verdict

    @property
    def findings(self) -> list[Finding]:
        return self.document.findings

    @property
    def data(self) -> pl.DataFrame:
        return to_frame(self.frames["synthetic"], Storage(), self.profile.schema)

    def __repr__(self) -> str:
        return "\n".join([*self.document.lines(), *self.profile.remarks()])

    def _repr_html_(self) -> str:
        return self.document.html()

    def write(self, folder: Path) -> None:
        with atomic_folder(folder, CONTENTS) as fresh:
            for part in ("release", "review"):
                (fresh / part).mkdir()
            for name, frame in self.frames.items():
                write_table([frame], fresh / f"release/{name}.csv", Storage(), self.profile.schema)
            rows = len(self.frames["synthetic"])
            write_cohort_card(fresh / "release", self.profile, rows, self.steps)
            for step, page in self.pages.items():
                (fresh / f"review/{step}.html").write_text(page, encoding="utf-8")
            self.document.write(fresh)


def follow_protocol(profile: Profile, steps: Steps, files: list[tuple[Path, Ratings]]) -> Protocol:
    body, seed = BaseCohort.of(profile), steps.seed
    review = _Reviews(profile, files, seed)
    built = profile.spell(draw_codes(profile, body.distribution, steps.base_rows, seed))
    if len(base := review("base", built)) < _FEWEST_ROWS:
        raise ManikinError("Too few base rows were accepted to learn from. Correct the profile.")
    augmenter = Augmenter(profile, steps.generator, steps.small_class, base, seed)
    added = augmenter.candidates()
    added = review("rebalancing", added) if len(added) else added
    run = augmenter.runs(added)
    drawn, generated = run(0, steps.rows)
    released = review("generated", generated, max(_SECOND_REVIEW, len(profile.diagnoses)))
    reviews = review.chapter()
    codes = draw_codes(profile, body.distribution, _LARGE, derive_seed(seed, "large"))
    large, grown = profile.spell(codes), _growth(augmenter, len(added), steps.rows)
    sizes = [size for size in sorted(set(steps.sizes)) for _ in range(steps.runs)]
    sets = [run(n, size).raked for n, size in track(enumerate(sizes, 1), "Generating", len(sizes))]
    alone, main, *trials = run_trials([base, generated, *sets], large.head(_FRESH), profile, seed)
    best = np.mean(best_guesses(profile, body.distribution, codes) == codes[profile.column])
    chapters = [
        base_chapter(profile, built, large),
        growth_chapter(profile, base, drawn, generated, grown),
        reviews,
        *study_chapters(profile, Study(alone, main, trials, float(best), _FRESH)),
    ]
    settings = method_settings(steps.generator)
    about = {name: value for name, value in settings.items() if value != "None"} | {
        "Seed": str(seed)
    }
    remarks = [*profile.remarks(), *review.said]
    document = Document(
        f"{profile.title}: a cohort from published figures", remarks, chapters, about
    )
    made = [
        f"base.csv: {BY_QUOTA}",
        f"synthetic.csv: {grown}",
        *review.said,
        f"The seed was {seed}.",
    ]
    return Protocol(document, profile, {"base": base, "synthetic": released}, review.pages, made)


def _growth(augmenter: Augmenter, added: int, rows: int) -> str:
    method, base = augmenter.generator.name, len(augmenter.base)
    learned = f"The method {method} learned from the {base} base rows."
    if added:
        learned = (
            f"The method {method} made {added} more rows where {augmenter.small_class}, and "
            f"learned from them together with the {base} base rows."
        )
        learned += " It went on learning from the base rows alone." * augmenter.continues
    return (
        f"{learned} From a larger draw, {rows:,} rows were then chosen by raking, which gives each "
        "column the base set's shares."
    )
