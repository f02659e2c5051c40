"""The data card, which travels with the release.

It is built from outcomes and settings alone. So it can hold no figure from real rows, and neither
the seed nor the input's name or hash, with which a recipient could test guesses about the input.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

from manikin.evaluation.verdict import RELEASE_LIMITS, Judgement
from manikin.generators.ladder import level_of
from manikin.schema.dataset import TableSchema

# Markdown, or plain text as a list or as a table's header and rows.
Section: TypeAlias = str | list[str] | tuple[Sequence[str], Sequence[Sequence[str]]]

CARD_NAME = "data-card.md"
CARD_VERSION = 1
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.")
_MEANING = {
    "pass": "Every required check was inside its limit. That is evidence against known attacks, "
    "and no guarantee of anonymity.",
    "fail": "A check was outside its limit. **Do not share this data.**",
    "inconclusive": "Not every check could be settled. **Do not share this data.**",
}


@dataclass(frozen=True)
class Provenance:
    origin: str  # in the data owner's words
    patients: int
    schemas: Mapping[str, TableSchema]  # by table
    settings: Mapping[str, str]
    protections: Sequence[str]
    splits: int
    rows: int


def write_card(folder: Path, judgement: Judgement, provenance: Provenance) -> None:
    kinds = [
        (f"{table}: " * (len(provenance.schemas) > 1) + name, kind.name)
        for table, schema in provenance.schemas.items()
        for name, kind in schema.columns.items()
    ]
    verdict = (
        f"**{judgement.verdict}**, under the policy {_text(judgement.policy)} and for the purpose "
        f"{judgement.purpose}. {_MEANING[judgement.verdict]}"
    )
    sections = {
        "Verdict": verdict,
        "Fit for": _bullets(judgement.fit_for or ["No use has been shown to be safe and sound"]),
        "Unfit for": _bullets(judgement.unfit_for),
        "Level of fidelity": level_of(
            provenance.settings["Method"],
            sum(len(one.rules) for one in provenance.schemas.values()),
        ),
        "Where it came from": _origin(provenance),
        "How it was made": _steps(provenance),
        "Settings": _table(("Setting", "Value"), provenance.settings.items()),
        "What was protected or dropped": _bullets(provenance.protections or ["Nothing had to be"]),
        "Checks": _checks(judgement, provenance.splits),
        "Columns": _table(("Column", "Kind"), kinds),
    }
    write_sections(folder, provenance.rows, sections)


def write_sections(folder: Path, rows: int, sections: Mapping[str, Section]) -> None:
    write_card_of(folder, f"Synthetic data: {rows:,} rows that a model made up", sections)


def write_card_of(folder: Path, subject: str, sections: Mapping[str, Section]) -> None:
    """Describes every file that is in the folder."""
    paths = sorted(filter(Path.is_file, folder.rglob("*")))
    hashes = [(path.relative_to(folder).as_posix(), file_hash(path)) for path in paths]
    sections = {**sections, "Files": (("File", "SHA-256"), hashes)}
    lead = (
        f"# Data card\n\n{subject}. Made on "
        f"{date.today()} by Manikin {version('manikin')} (card version {CARD_VERSION}).\n"
    )
    body = "".join(f"\n## {title}\n\n{_markdown(one)}\n" for title, one in sections.items())
    (folder / CARD_NAME).write_text(lead + body, encoding="utf-8")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _origin(provenance: Provenance) -> str:
    patients = provenance.patients
    size = "under 100" if patients < 100 else f"about {float(f'{patients:.1g}'):,.0f}"
    said = f" Its owner describes it as: {_text(provenance.origin)}" if provenance.origin else ""
    return (
        f"The records of {size} real patients.{said}\n\nThe owner's report, which is not released, "
        "identifies those records and has the figures."
    )


def _steps(provenance: Provenance) -> str:
    count = provenance.splits
    times = "once" if count == 1 else f"{count} times"
    audit = (
        f"Audit fits: the patients were split at random {times}. The method learned from one part, "
        "and its output was attacked and compared, with the other part as the control group."
    )
    steps = (
        "The kind of each column, and the rules between columns, were worked out. Rules kept in "
        f"every row: {sum(len(schema.rules) for schema in provenance.schemas.values())}.",
        audit if count else "There were too few patients to hold any out for an audit.",
        "Final fit: the method learned from all the patients, and this data was drawn from it. No "
        "row was removed for being near a real one, since the gaps would show where they are.",
        "The file was read back and checked for copies, identifiers and rare values.",
    )
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))


def _checks(judgement: Judgement, splits: int) -> str:
    rows = (
        (
            f.title,
            "audit fits" if splits and f.name not in RELEASE_LIMITS else "final fit",
            f.outcome,
        )
        for f in judgement.findings
        if f.outcome
    )
    return _table(("Check", "Measured on", "Outcome"), rows)


def _markdown(section: Section) -> str:
    if isinstance(section, str):
        return section
    return _bullets(section) if isinstance(section, list) else _table(*section)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {_text(item)}" for item in items)


def _text(text: str) -> str:
    """A column's name stays text on one line, whatever it holds."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
