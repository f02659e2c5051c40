"""The report's words, tables and pictures in reading order. The templates only set the type."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from manikin.evaluation.charts import Chart, Grids, Losses, Scatter, TradeOff
from manikin.evaluation.finding import Area, Cell, Detail, Finding
from manikin.evaluation.wording import figure, percent
from manikin.report.drawing import draw, gauge
from manikin.report.summary import Summary, Variable, concern
from manikin.report.svg import printable

Block = dict[str, Any]


@dataclass(frozen=True)
class Room:
    """How much a medium shows. The rest is in report.json."""

    rows: int
    rows_of_analyses: int
    column_charts: int
    letters: int
    tables_of_passes: bool


SCREEN = Room(
    rows=250, rows_of_analyses=1_000, column_charts=300, letters=600, tables_of_passes=True
)
PAPER = Room(rows=5, rows_of_analyses=80, column_charts=48, letters=300, tables_of_passes=False)

VERDICTS = {
    "pass": (
        "Passed",
        "Every required check is within its limit. The attacks that were tried did not learn more"
        " about the real patients than the policy allows.",
    ),
    "fail": ("Failed", "At least one check is beyond its limit. Do not share this data."),
    "inconclusive": (
        "Not settled",
        "No check is clearly beyond its limit, but the evidence is not enough to pass them all."
        " Do not share this data yet.",
    ),
}
_AREAS: dict[Area, tuple[str, str]] = {
    "privacy": (
        "Privacy",
        "Does the synthetic data give away anything about a real patient? Attacks are run on the"
        " patients it was made from, and on others who were held out. Only the gap between the two"
        " is a leak.",
    ),
    "fidelity": (
        "Likeness",
        "Does the synthetic data look like the real data? Even two samples of real patients"
        " differ by chance, and the reference shows by how much.",
    ),
    "usefulness": (
        "Usefulness",
        "Does work done on the synthetic data reach the answers that the real data gives?",
    ),
    "fairness": (
        "Fairness",
        "Did synthesis change bias? Here the reference is the same figure for the real data, or for"
        " a model trained on it. The definitions conflict, so choose the one that suits the use."
        " None counts towards the verdict.",
    ),
}
_SIGNED_FOR = ("Input", "Real table", "Synthetic table", "Synthetic SHA-256")
_LABELS = {"pass": "pass", "fail": "fail", "inconclusive": "not settled"}


def lay_out(summary: Summary, room: Room) -> Block:
    headline, meaning = VERDICTS[summary.verdict]
    worst = [entry_of(summary.finding(name), room) for name in summary.worst]
    terms = {"Policy": summary.policy, "Purpose": summary.purpose}
    areas = [area for area in _AREAS if any(f.area == area for f in summary.findings)]
    charted = [variable for variable in summary.variables if variable.chart]
    return {
        "date": summary.date,
        "title": summary.title,
        "subject": summary.subject or _subject(summary),
        "files": [
            (label, _text(str(summary.about[label]), room))
            for label in _SIGNED_FOR
            if label in summary.about
        ],
        "verdict": summary.verdict,
        "headline": headline,
        "meaning": summary.meaning or meaning,
        "terms": " ".join(f"{label}: {name}." for label, name in terms.items() if name),
        "is_release": bool(summary.purpose),
        "uses": [
            ("Good for", summary.fit_for or ["No use has been shown to be safe and sound."]),
            ("Not good for", summary.unfit_for),
        ],
        "lead_tables": [_table(one, room.rows_of_analyses, room) for one in summary.overview],
        "lead_charts": [_chart(chart, room) for chart in summary.pictures],
        "worst_title": "Closest to their limits" if summary.verdict == "pass" else "Main findings",
        "worst": worst,
        "advice": summary.advice,
        "signatures": ["Name", "Role", "Signature", "Date"],
        "decisions": ["Approved for release", "Not approved"],
        "handling": "Keep this report inside your organisation: its figures come from real records."
        " A pass is evidence for a decision, not proof that the data is anonymous.",
        "guide": _guide(summary),
        "sections": [_section(area, summary, room) for area in areas],
        "columns_lead": _columns_lead(len(charted), room),
        "columns": [_column(variable, room) for variable in charted[: room.column_charts]],
        "overview": _table(_overview(summary), room.rows_of_analyses * 3, room)
        if summary.variables
        else None,
        "about": [
            (label, _sentences(fact)) for label, fact in _about(summary).items() if fact != []
        ],
    }


def _subject(summary: Summary) -> str:
    real, synthetic = summary.tables["real"], summary.tables["synthetic"]
    patients = f" of {real.patients:,} patients" if real.patients < real.rows else ""
    held = summary.tables.get("holdout")
    control = f"{held.rows:,} more real rows held out as a control" if held else "no holdout"
    return (
        f"{synthetic.rows:,} synthetic rows set against {real.rows:,} real rows{patients}, in"
        f" {len(summary.variables):,} columns, with {control}."
    )


def _guide(summary: Summary) -> str:
    reference = (
        "A reference is what real patients score whom the generator never saw."
        if "holdout" in summary.tables or "synthetic" not in summary.tables
        else "There was no holdout, so most figures have no reference. Those that have one take it"
        " from two halves of the real rows."
    )
    return (
        f"{reference} Brackets give a 95% interval. In the gauges, the dot and line are the figure"
        " and its interval, the blue bar is the reference, and red is beyond the limit. Groups of"
        " fewer than five patients are merged or left blank."
    )


def _section(area: Area, summary: Summary, room: Room) -> Block:
    findings = [finding for finding in summary.findings if finding.area == area]
    # The judged ones lead, worst first; the others keep their order, with the skipped last.
    findings.sort(key=lambda f: (concern(f), f.status == "skipped"))
    entries = [entry_of(finding, room) for finding in findings]
    title, lead = _AREAS[area]
    return {
        "id": area,
        "title": title,
        "lead": lead,
        "tally": _tally(findings),
        "checks": [entry for entry in entries if entry["outcome"]],
        "entries": entries,
    }


def _tally(findings: list[Finding]) -> Block:
    """`findings` come worst first."""
    counts = Counter(finding.outcome for finding in findings if finding.outcome)
    words = {"pass": "passed", "inconclusive": "not settled", "fail": "failed"}
    return {
        "outcome": next(iter(counts), ""),
        "text": ", ".join(f"{count} {words[outcome]}" for outcome, count in counts.items())
        or ("Shown, not judged" if findings[0].area == "fairness" else "No check applies"),
    }


def entry_of(finding: Finding, room: Room) -> Block:
    interval = f"({' to '.join(map(figure, finding.interval))})" if finding.interval else ""
    value = "" if finding.value is None else figure(finding.value)
    beside = {"Reference": finding.reference, "Guessing": finding.baseline, "Limit": finding.limit}
    if finding.baseline == finding.reference:
        del beside["Guessing"]
    source = finding.limit_source and f"Limit: {finding.limit_source}"
    most = room.rows_of_analyses if finding.area in ("usefulness", "fairness") else room.rows
    details = finding.details if room.tables_of_passes or finding.outcome != "pass" else ()
    state = {"measured": "", "skipped": "not measured", "failed": "could not be computed"}
    return {
        "id": finding.name,
        "title": finding.title,
        "outcome": finding.outcome or "",
        "label": _LABELS.get(finding.outcome or "", state[finding.status]),
        "value": value,
        "interval": interval,
        "reference": _cell(finding.reference, room),
        "limit": _cell(finding.limit, room),
        "beside": [f"{name} {figure(v)}" for name, v in beside.items() if v is not None],
        "gauge": gauge(finding),
        "reason": _text(finding.reason, room),
        "remedy": "" if finding.remedy == finding.reason else _text(finding.remedy, room),
        "small_print": " ".join(filter(None, [finding.reading, finding.basis, source])),
        "charts": [_chart(chart, room) for chart in finding.charts],
        "tables": [_table(detail, most, room) for detail in details if detail.rows],
    }


def _chart(chart: Chart, room: Room) -> Block:
    small = isinstance(chart, Scatter) or (isinstance(chart, Grids) and not chart.labels)
    key = not isinstance(chart, Grids | Losses | Scatter | TradeOff)
    return {"title": _text(chart.title, room), "svg": draw(chart), "small": small, "key": key}


def _table(detail: Detail, most: int, room: Room) -> Block:
    rows = detail.rows if len(detail.rows) <= most + 3 else detail.rows[:most]
    more = len(detail.rows) - len(rows)
    cells = [[_cell(cell, room) for cell in row] for row in rows]
    return {
        "title": _text(detail.title, room),
        "letters": [
            max(map(len, [*column, *title.split()]))
            for title, *column in zip(detail.header, *cells, strict=True)
        ],
        "header": detail.header,
        "numeric": [
            any(isinstance(cell, int | float) for cell in cells)
            for cells in zip(*rows, strict=True)
        ],
        "rows": cells,
        "more": f"{more:,} more rows are in report.json." if more else "",
    }


def _cell(cell: Cell, room: Room) -> str:
    if isinstance(cell, str):
        return _text(cell, room)
    return "" if cell is None else f"{cell:,}" if isinstance(cell, int) else figure(cell)


def _text(text: str, room: Room) -> str:
    return printable(text if len(text) <= room.letters else f"{text[: room.letters]}…")


def _columns_lead(count: int, room: Room) -> str:
    some = (
        f"The {room.column_charts} worst of {count}"
        if count > room.column_charts
        else "Worst first"
    )
    return f"{some}. The end bins take in the tails, and percentages are those of the real rows."


def _column(variable: Variable, room: Room) -> Block:
    distance, reference = (percent(share or 0) for share in (variable.distance, variable.reference))
    return {
        "title": _text(variable.name, room),
        "svg": draw(variable.chart),
        "note": "" if variable.distance is None else f"Gap {distance}; by chance {reference}",
    }


def _overview(summary: Summary) -> Detail:
    header = "Column", "Kind", "Missing, real", "Missing, synthetic", "Left out because it"
    rows = [(v.name, v.kind, *v.missing, v.left_out) for v in summary.variables]
    rows.sort(key=lambda row: not row[-1])
    width = len(header) - (not rows[0][-1])
    return Detail("All columns", header[:width], tuple(row[:width] for row in rows))


def _about(summary: Summary) -> dict[str, Any]:
    return {
        **summary.about,
        "Notes": list(summary.notes),
        "Made with": f"Manikin {summary.manikin}",
    }


def _sentences(fact: object) -> list[str]:
    if isinstance(fact, dict):
        fact = [f"{name}: {value}" for name, value in fact.items()]
    return [printable(str(part)) for part in (fact if isinstance(fact, list | tuple) else [fact])]
