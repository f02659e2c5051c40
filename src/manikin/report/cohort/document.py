"""A report on a cohort: chapters of findings, as one offline page and as JSON."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from markupsafe import Markup

from manikin.evaluation.finding import Detail, Finding, Outcome
from manikin.evaluation.wording import figure, percent
from manikin.report.writing import templates

FORMAT_VERSION = 1
_NOT_SHARES = ("agreement", "broken_rules", "missing_diagnoses", "missed_quotas")


@dataclass(frozen=True)
class Chapter:
    title: str
    lead: str
    findings: Sequence[Finding]
    pictures: Mapping[str, Markup] = field(default_factory=dict)
    tables: Sequence[Detail] = ()


@dataclass(frozen=True, repr=False)
class Document:
    title: str
    remarks: Sequence[str]
    chapters: Sequence[Chapter]
    about: Mapping[str, Any]

    @property
    def findings(self) -> list[Finding]:
        return [finding for chapter in self.chapters for finding in chapter.findings]

    @property
    def verdict(self) -> Outcome | None:
        """None where no finding has a limit."""
        outcomes = {finding.outcome for finding in self.findings}
        return "fail" if "fail" in outcomes else "pass" if "pass" in outcomes else None

    def lines(self) -> list[str]:
        return [
            f"{finding.title}: {_value(finding)}"
            + (f" ({finding.outcome})" if finding.outcome else "")
            for finding in self.findings
        ]

    def html(self) -> str:
        shown = {"value": _value, "beside": _beside, "numeric": _numeric, "date": date.today()}
        return templates().get_template("cohort/document.html").render({"document": self, **shown})

    def write(self, folder: Path) -> None:
        contents = {
            "format": "manikin-cohort-report",
            "version": FORMAT_VERSION,
            "manikin": version("manikin"),
            "title": self.title,
            "verdict": self.verdict,
            "notes": self.remarks,
            "about": self.about,
            "findings": self.findings,
            "tables": [table for chapter in self.chapters for table in chapter.tables],
        }
        (folder / "report.json").write_bytes(msgspec.json.format(msgspec.json.encode(contents)))
        (folder / "report.html").write_text(self.html(), encoding="utf-8")


def _spelt(finding: Finding, number: float) -> str:
    if finding.name.endswith("_gap"):
        return f"{number * 100:.1f} points"
    return figure(number) if finding.name.endswith(_NOT_SHARES) else percent(number)


def _value(finding: Finding) -> str:
    return "not done" if finding.value is None else _spelt(finding, finding.value)


def _beside(finding: Finding) -> list[str]:
    marks = {"Published": finding.reference, "Guessing": finding.baseline, "Limit": finding.limit}
    ends = " to ".join(_spelt(finding, end) for end in finding.interval or ())
    said = [f"{name} {_spelt(finding, mark)}" for name, mark in marks.items() if mark is not None]
    return [f"({ends})"] * bool(ends) + said


def _numeric(table: Detail) -> list[bool]:
    return [
        place > 0 and all(re.fullmatch(r"[-+\d.,% to]*|n/a", str(cell)) for cell in cells)
        for place, cells in enumerate(zip(*table.rows, strict=True))
    ]
