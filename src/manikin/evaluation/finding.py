"""One figure of an audit, with what is needed to judge it."""

from typing import Literal

import msgspec

from manikin.evaluation.charts import Chart

Status = Literal["measured", "skipped", "failed"]
Outcome = Literal["pass", "fail", "inconclusive"]
Area = Literal["fidelity", "usefulness", "privacy", "fairness"]
Cell = str | int | float | None


class Detail(msgspec.Struct, frozen=True):
    """A table behind a figure, worst row first. It holds no real row and no real count under 5."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    name: str = ""
    status: Status = "measured"
    outcome: Outcome | None = None  # against `limit`; None where the policy sets none
    value: float | None = None
    interval: tuple[float, float] | None = None  # 95%
    reference: float | None = None  # what real rows that the generator never saw score
    reason: str = ""  # what the figure says here, or why there is none, in plain words
    title: str = ""
    area: Area = "fidelity"
    reading: str = ""  # one sentence on how to read such a figure
    baseline: float | None = None  # what guessing scores
    limit: float | None = None
    limit_source: str = ""
    remedy: str = ""  # what would help, where the outcome is not a pass
    basis: str = ""  # the rows and columns used, where they are not all of them
    details: tuple[Detail, ...] = ()
    charts: tuple[Chart, ...] = ()


def skipped(reason: str) -> Finding:
    return Finding(status="skipped", reason=reason)


class NotApplicable(Exception):
    """Raised from deep in a metric to have it skipped. The message is the reason."""
