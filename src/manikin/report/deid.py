"""The report and the data card of de-identification."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from manikin.evaluation.finding import Finding, Outcome
from manikin.report.card import Section, write_card_of
from manikin.report.layout import SCREEN, entry_of
from manikin.report.writing import templates

FORMAT_VERSION = 1
_MOST_FILES = 500  # that the page lists; report.json has them all
_STILL_PERSONAL = (
    "These are real patients' records, with identifiers removed or replaced. They are not "
    "anonymous: rare facts can still point to a person, and whoever holds the key can link them."
)
_LIMITS = (
    "Identifiers in text are found by rules and a model, which miss some. Read a sample.",
    "Look over the images on the contact sheet. Faces, in photographs or in 3-D scans of the "
    "head, are not hidden.",
)


class CleanedColumn(msgspec.Struct, frozen=True):
    name: str
    label: str  # primary or vulnerable
    identifier: str
    reason: str
    done: str


class CleanedFile(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # the new one
    form: str
    refusal: str
    notes: tuple[str, ...]
    boxes: int
    columns: tuple[CleanedColumn, ...]


class DeidSummary(msgspec.Struct, frozen=True, kw_only=True):
    format: str = "manikin-deid-report"
    version: int = FORMAT_VERSION
    manikin: str
    date: str
    verdict: Outcome
    eroded: bool
    settings: dict[str, str]
    findings: tuple[Finding, ...]
    files: tuple[CleanedFile, ...]

    @property
    def title(self) -> str:
        return "Eroded real data" if self.eroded else "De-identified real data"

    @property
    def limits(self) -> list[str]:
        forms = {file.form for file in self.files if not file.refusal}
        return [*_LIMITS[: bool(forms - {"image"})], *_LIMITS[1:] * ("image" in forms)]


@dataclass(frozen=True, repr=False)
class Deidentified:
    """The result of de-identification."""

    summary: DeidSummary
    thumbnails: Mapping[str, bytes]
    folder: Path | None
    key_file: Path | None
    _frame: Callable[[], Any] | None

    @property
    def verdict(self) -> Outcome:
        return self.summary.verdict

    @property
    def findings(self) -> dict[str, Finding]:
        return {finding.name: finding for finding in self.summary.findings}

    @property
    def withheld(self) -> dict[str, str]:
        """The reason for each file that was not released, by its new name."""
        return {file.name: file.refusal for file in self.summary.files if file.refusal}

    @property
    def data(self) -> Any:
        """The cleaned frame, where the input was one table. Otherwise None."""
        return self._frame and self._frame()

    def __repr__(self) -> str:
        measured = [f for f in self.summary.findings if f.value or f.outcome]
        lines = [f"{finding.reason} {finding.remedy}".strip() for finding in measured]
        withheld = [f"  Withheld {name}: {why}" for name, why in self.withheld.items()]
        lines[1:1] = [*withheld[:5], *["  The report lists the others."] * (len(withheld) > 5)]
        tables = (file for file in self.summary.files if file.form == "table")
        lines += [f"{file.name}: {note}" for file in tables for note in file.notes][:5]
        if self.folder is not None:
            lines.append(
                f"Share only {self.folder / 'release'}. See {self.folder / 'report.html'}."
            )
        if self.key_file is not None:
            lines.append(
                f"Keep {self.key_file} secret. As --key-file, it gives the same pseudonyms."
            )
        return "\n".join(lines)


def write_deid_report(result: Deidentified, folder: Path) -> None:
    summary = result.summary
    (folder / "report.json").write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    files = sorted(summary.files, key=lambda file: not file.refusal)
    images = sorted((f for f in files if f.name in result.thumbnails), key=lambda f: -f.boxes)
    page = (
        templates()
        .get_template("deid.html")
        .render(
            summary=summary,
            meaning=_STILL_PERSONAL,
            withheld=len(result.withheld),
            entries=[entry_of(finding, SCREEN) for finding in summary.findings],
            files=files[:_MOST_FILES],
            tables=[file for file in files if file.columns][:_MOST_FILES],
            images=[(f, base64.b64encode(result.thumbnails[f.name]).decode()) for f in images],
        )
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def write_deid_card(summary: DeidSummary, release: Path) -> None:
    """It holds no figure from real rows, and nothing of the key or the input's names."""
    columns = [(f.name, c.name, c.label, c.done) for f in summary.files for c in f.columns]
    sections: dict[str, Section] = {
        "What this is": f"{_STILL_PERSONAL} Handle them as personal data.",
        "Limits": [
            "Text may hold an identifier that was missed. Tell the data's owner if you see one.",
            "Any name, place, number or date that looks real is a stand-in, or was missed.",
        ],
        "Settings": (("Setting", "Value"), list(summary.settings.items())),
    }
    if columns:
        sections["Columns"] = ("File", "Column", "Label", "What was done"), columns
    write_card_of(release, summary.title, sections)
