"""The description of the patients that opens a clinical paper, for both tables side by side."""

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Cell, Finding, NotApplicable
from manikin.evaluation.masking import is_few, safe_range
from manikin.evaluation.pictures import bars, number_text
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import MOST_ROWS, Sample, samples
from manikin.evaluation.wording import detail, figure, listed, percent

_NOTABLE = 0.1
_LARGEST = 10.0  # stands for the difference between two different constants
_LEAST_ROWS = 10
_UNITS = {"instant": (1, " days"), "clock": (24, " hours")}

Row = tuple[Cell, Cell, Cell, Cell]


def table_one(comparison: Comparison) -> Finding:
    real, synthetic = samples(comparison)
    found = {i: _difference(real, synthetic, i) for i in range(len(real.columns))}
    differences = {i: difference for i, difference in found.items() if difference is not None}
    if not differences:
        raise NotApplicable("No column has enough values to describe.")
    value = float(np.mean(list(differences.values())))
    if comparison.is_control:
        return Finding(value=value)
    order = sorted(differences, key=lambda i: -differences[i])
    chance = 3 * np.sqrt(1 / real.patient_count + 1 / synthetic.patient_count)
    notable = [real.columns[i].name for i in order if differences[i] > max(_NOTABLE, chance)]
    rows = [row for i in order for row in _rows(real, synthetic, i, round(differences[i], 2))]
    header = "Characteristic", "Real", "Synthetic", "Standardised difference"
    return Finding(
        value=value,
        reason=f"The patients differ notably in {listed(notable)}."
        if notable
        else "In no column do the patients differ both notably and beyond chance.",
        details=(detail("Table 1, largest difference first", header, rows),),
    )


def _difference(real: Sample, synthetic: Sample, position: int) -> float | None:
    """The standardised mean difference; for categories, that of the label that differs most."""
    column, tables = real.columns[position], (real, synthetic)
    if column.numeric:
        numbers = [table.present(position) for table in tables]
        if min(map(len, numbers)) < _LEAST_ROWS:
            return None
        means, variances = np.array([[[n.mean()], [n.var(ddof=1)]] for n in numbers]).swapaxes(0, 1)
    else:
        counts = [np.bincount(t.coarse[position], minlength=column.size) / len(t) for t in tables]
        means = np.array(counts)
        variances = means * (1 - means)
    spread = np.sqrt(variances.mean(axis=0)).clip(1e-9)
    return min(float((np.abs(means[0] - means[1]) / spread).max()), _LARGEST)


def _rows(real: Sample, synthetic: Sample, position: int, difference: float) -> list[Row]:
    name = real.columns[position].name
    if real.columns[position].numeric:
        first, second = _describe(real, position), _describe(synthetic, position)
        return [
            (f"{name}, mean (SD)", first[0], second[0], difference),
            (f"{name}, median [quartiles]", first[1], second[1], None),
        ]
    if (chart := bars(real, synthetic, position)) is None:
        return [(f"{name}: too few patients to show", None, None, difference)]
    shares = zip(chart.labels, chart.real, chart.synthetic, strict=True)
    return [
        (f"{name}: {label}", percent(first), percent(second), None if i else difference)
        for i, (label, first, second) in enumerate(shares)
    ]


def _describe(sample: Sample, position: int) -> tuple[str, str]:
    column, numbers = sample.columns[position], sample.present(position)
    if (span := safe_range(sample.numbers[position], sample.patients)) is None:
        return "too few patients", "too few patients"
    quartiles = np.quantile(numbers, [0.25, 0.5, 0.75]).clip(*span)
    low, median, high = (number_text(column, quartile) for quartile in quartiles)
    # Where all but a few share one number, the mean and SD would give those few away.
    cells = sample.numbers[position]
    if is_few(~np.isnan(cells) & (cells != np.median(numbers)), sample.patients):
        return "too few differ", f"{median} [{low}, {high}]"
    mean = number_text(column, numbers.mean())
    factor, unit = _UNITS.get(getattr(column.kind, "scale", ""), (1, ""))
    return f"{mean} ({figure(factor * numbers.std(ddof=1))}{unit})", f"{median} [{low}, {high}]"


METRICS = (
    Metric(
        "table_one",
        "Table 1",
        "usefulness",
        "The mean standardised difference between the two groups of patients: a column under 0.1"
        " is usually called balanced.",
        table_one,
        sizing="root",
        rows=MOST_ROWS,
    ),
)
