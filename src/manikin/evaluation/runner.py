"""Runs metrics, so that each gets its names, its reference and a status."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Area, Finding
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    area: Area
    reading: str
    measure: Callable[[Comparison], Finding]
    # An attack measures its own control group; other metrics are rerun on the holdout.
    has_own_reference: bool = False


def run_metrics(metrics: Sequence[Metric], comparison: Comparison) -> list[Finding]:
    holdout = comparison.holdout
    control = None if holdout is None else replace(comparison, synthetic=holdout)
    findings = parallel_map(lambda metric: _run(metric, comparison, control), metrics)
    return list(track(findings, "Auditing", len(metrics)))


def _run(metric: Metric, comparison: Comparison, control: Comparison | None) -> Finding:
    try:
        finding = metric.measure(comparison)
        if control and finding.status == "measured" and not metric.has_own_reference:
            finding = structs.replace(finding, reference=metric.measure(control).value)
    except Exception as error:
        # Only the type is kept: a library's message may quote a patient's value.
        finding = Finding(status="failed", reason=f"It broke with {type(error).__name__}.")
    return structs.replace(
        finding, name=metric.name, title=metric.title, area=metric.area, reading=metric.reading
    )
