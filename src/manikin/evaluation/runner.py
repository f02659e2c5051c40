"""Runs metrics, so that each gets its names, its reference and a status."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from msgspec import structs

from manikin.evaluation.comparison import Comparison, Extent
from manikin.evaluation.finding import Area, Finding, NotApplicable, skipped
from manikin.evaluation.samples import compared_columns, row_limit
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track

# How a reference is made fair when the holdout and the synthetic table differ in size.
#   free     the figure does not depend on size
#   matched  the synthetic and the holdout rows are cut to the same number
#   paired   each is set against as many real rows as it has itself
#   root, linear   all rows are used, and the reference is rescaled: chance alone gives such a
#                  figure in proportion to 1/n + 1/m, or to its square root
Sizing = Literal["free", "matched", "paired", "root", "linear"]
_NOISE_POWER = {"root": 0.5, "linear": 1.0}


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    area: Area
    reading: str
    measure: Callable[[Comparison], Finding]
    # An attack measures its own control group; other metrics are rerun on the holdout.
    has_own_reference: bool = False
    sizing: Sizing = "free"
    rows: int | None = None  # the most that it uses of each table; None leaves that to the metric
    columns: int | None = None


def run_metrics(metrics: Sequence[Metric], comparison: Comparison) -> list[Finding]:
    findings = parallel_map(lambda metric: _run(metric, comparison), metrics)
    return list(track(findings, "Auditing", len(metrics)))


def _run(metric: Metric, comparison: Comparison) -> Finding:
    try:
        finding = _measure(metric, comparison)
    except NotApplicable as reason:
        finding = skipped(str(reason))
    except Exception as error:
        # Only the type is kept: a library's message may quote a patient's value.
        finding = Finding(status="failed", reason=f"It broke with {type(error).__name__}.")
    return structs.replace(
        finding, name=metric.name, title=metric.title, area=metric.area, reading=metric.reading
    )


def _measure(metric: Metric, comparison: Comparison) -> Finding:
    extent = _extent(metric, comparison, comparison)
    finding = metric.measure(replace(comparison, extent=extent))
    if finding.status != "measured":
        return finding
    if finding.value is not None and math.isnan(finding.value):
        raise FloatingPointError
    basis = " ".join(filter(None, [_basis(extent, comparison), finding.basis]))
    if metric.has_own_reference:
        return structs.replace(finding, basis=basis)
    return structs.replace(finding, basis=basis, reference=_reference(metric, comparison, extent))


def _reference(metric: Metric, comparison: Comparison, extent: Extent) -> float | None:
    power = _NOISE_POWER.get(metric.sizing)
    if comparison.holdout is not None:
        control = replace(comparison, synthetic=comparison.holdout)
        own = _extent(metric, control, comparison)
    elif power:
        control, own = comparison, replace(extent, halves=True)
    else:
        return None
    try:
        value = metric.measure(replace(control, extent=own)).value
    except NotApplicable:
        return None
    return value * (_noise(extent) / _noise(own)) ** power if value and power else value


def _noise(extent: Extent) -> float:
    if extent.halves:
        return 4 / (extent.real_rows or 1)
    return sum(1 / rows for rows in (extent.real_rows, extent.synthetic_rows) if rows)


def _extent(metric: Metric, measured: Comparison, subject: Comparison) -> Extent:
    if metric.rows is None:
        return Extent(columns=metric.columns)
    most = min(metric.rows, row_limit(measured.real))
    real, other = min(most, len(measured.real)), min(most, len(measured.synthetic))
    if metric.sizing == "paired":
        real = other = min(real, other)
    elif metric.sizing == "matched" and subject.holdout is not None:
        other = min(other, len(subject.synthetic), len(subject.holdout))
    return Extent(real, other, metric.columns)


def _basis(extent: Extent, comparison: Comparison) -> str:
    width = len(comparison.once(compared_columns, comparison.real))
    parts = [
        f"{used:,} of the {total:,} {what}"
        for used, total, what in (
            (extent.real_rows, len(comparison.real), "real rows"),
            (extent.synthetic_rows, len(comparison.synthetic), "synthetic rows"),
            (extent.columns, width, "columns"),
        )
        if used and used < total
    ]
    return f"Drawn at random: {', '.join(parts)}." if parts else ""
