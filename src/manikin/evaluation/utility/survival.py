"""Kaplan-Meier curves and Cox hazard ratios."""

import numpy as np

from manikin.evaluation.charts import Curves
from manikin.evaluation.codebook import Column
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.masking import merge_neighbours, safe_range, witnesses
from manikin.evaluation.models import Fit, fit_cox
from manikin.evaluation.pictures import round_steps
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, samples
from manikin.evaluation.utility.regression import OVERLAP_READING, ROWS, compare_fits, one_row_each
from manikin.evaluation.wording import percent
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags, Floats

_HAPPENED = {"true", "t", "yes", "y", "dead", "died", "death", "deceased", "event"}
_MOST_STEPS = 40
_AT_RISK = 0.1  # the curves are compared while this share of the real patients is still followed


def _events(sample: Sample, position: int) -> Flags:
    """The larger of two numbers is the event (0 and 1, or R's 1 and 2), as is a word like yes."""
    column = sample.columns[position]
    if column.numeric and column.bins <= 2:
        return sample.numbers[position] > (column.edges[0] if len(column.edges) else np.inf)
    levels = _outcomes(column)
    happened = [code for code, text in levels.items() if text.casefold() in _HAPPENED]
    if len(levels) == 2 and all(text.replace(".", "", 1).isdecimal() for text in levels.values()):
        happened = [max(levels, key=lambda code: float(levels[code]))]
    if len(levels) != 2 or len(happened) != 1:
        raise NotApplicable(f"{column.name} must hold two values, such as 0 and 1, or no and yes.")
    return sample.labels[position] == happened[0]


def _outcomes(column: Column) -> dict[int, str]:
    return {
        c: level for c, level in enumerate(column.levels) if level and not column.means_missing[c]
    }


def _followed(comparison: Comparison) -> tuple[tuple[Sample, Sample], int, int]:
    """One row for each patient whose time and outcome are known, and where those columns are."""
    roles = comparison.roles
    if roles.time is None or roles.event is None:
        raise NotApplicable("Name the follow-up time and the outcome with --time and --event.")
    real, _ = tables = samples(comparison)
    time, event = real.position(roles.time), real.position(roles.event)
    first, second = (one_row_each(t, (t.numbers[time] >= 0) & ~t.missing(event)) for t in tables)
    if _events(first, event).sum() < MIN_PATIENTS or len(second) < MIN_PATIENTS:
        raise NotApplicable(f"It needs {MIN_PATIENTS} patients with a time and the event.")
    return (first, second), time, event


def survival_at(moments: Floats, times: Floats, events: Flags) -> Floats:
    """The Kaplan-Meier estimate."""
    steps, deaths = np.unique(times[events], return_counts=True)
    at_risk = len(times) - np.searchsorted(np.sort(times), steps)
    curve = np.cumprod(np.append(1, 1 - deaths / at_risk))
    return curve[np.searchsorted(steps, moments, "right")]


def kaplan_meier(comparison: Comparison) -> Finding:
    tables, time, event = _followed(comparison)
    cohorts = [(table.numbers[time], _events(table, event)) for table in tables]
    moments = np.unique(np.concatenate([times[events] for times, events in cohorts]))
    moments = moments[moments <= np.quantile(cohorts[0][0], 1 - _AT_RISK)]
    first, second = (survival_at(moments, *cohort) for cohort in cohorts)
    gap = float(np.abs(first - second).max(initial=0))
    chart = _curves(cohorts, f"Free of {comparison.roles.event}, by {comparison.roles.time}")
    return Finding(
        value=gap,
        reason=f"The two survival curves are at most {percent(gap)} apart.",
        charts=(chart,) if chart else (),
    )


def _curves(cohorts: list[tuple[Floats, Flags]], title: str) -> Curves | None:
    """Read at round times, far enough apart that no step is that of one to four patients."""
    spans = [safe_range(times, np.arange(len(times))) for times, _ in cohorts]
    end = min(span[1] if span else 0 for span in spans)
    if len(grid := round_steps(0, end, _MOST_STEPS)) < 2:
        return None
    seen = []
    for times, events in cohorts:
        steps = np.searchsorted(grid[1:], times[events & (times <= grid[-1])])
        seen.append(witnesses(steps, len(grid) - 1, np.arange(len(steps))))
    if not (starts := merge_neighbours(seen)):
        return None
    moments = grid[[*starts[1:], -1]]
    first, second = ([1.0, *survival_at(moments, *c).round(3).tolist()] for c in cohorts)
    return Curves(title=title, times=[0.0, *moments.tolist()], real=first, synthetic=second)


def hazard_ratios(comparison: Comparison) -> Finding:
    tables, time, event = _followed(comparison)

    def fit(rows: Sample, terms: Floats) -> Fit:
        return fit_cox(terms, rows.numbers[time], _events(rows, event))

    title = f"Hazard ratios for {comparison.roles.event}"
    return compare_fits(comparison, tables, fit, title, ratios=True)


METRICS = (
    Metric(
        "kaplan_meier",
        "Survival curves",
        "usefulness",
        "The widest gap between the two Kaplan-Meier curves: 0 is none.",
        kaplan_meier,
        sizing="root",
        rows=ROWS,
    ),
    Metric(
        "hazard_ratios",
        "Hazard ratios",
        "usefulness",
        OVERLAP_READING,
        hazard_ratios,
        sizing="paired",
        rows=ROWS,
    ),
)
