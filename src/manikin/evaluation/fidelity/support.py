"""Association rules between categories, and how many of them each table shares."""

import numpy as np

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.pictures import label_text
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, samples
from manikin.evaluation.wording import detail, percent
from manikin.runtime.arrays import Flags
from manikin.runtime.wording import counted

_SUPPORT, _CONFIDENCE = 0.2, 0.5
_LISTED_RULES = 10

Item = tuple[int, int]  # a column's position and a label's code


def support_rules(comparison: Comparison) -> Finding:
    real, synthetic = tables = samples(comparison)
    items = [
        (i, code)
        for i in real.positions(numeric=False)
        for code in range(real.columns[i].common)
        if any(np.mean(table.labels[i] == code) >= _SUPPORT for table in tables)
    ]
    first, second = _rules(real, items), _rules(synthetic, items)
    if not first.any():
        raise NotApplicable("The real categories give no rule of support 0.2 and confidence 0.5.")
    shared = int((first & second).sum())
    counts = [int(first.sum()), int(second.sum())]
    lost = sorted(np.argwhere(first & ~second).tolist(), key=lambda rule: rule[0] != rule[1])
    shares = [
        (name, n, shared / n if n else None)
        for name, n in zip(("Real", "Synthetic"), counts, strict=True)
    ]
    return Finding(
        value=shared / counts[0],
        reason=f"The synthetic table keeps {percent(shared / counts[0])} of the real one's"
        f" {counted(counts[0], 'rule')}, and adds {counts[1] - shared:,} of its own.",
        details=(
            detail("Rules", ("Table", "Rules", "Share that the other has"), shares),
            detail(
                "Lost rules, simplest first",
                ("If", "Then"),
                [_describe(real, items, rule) for rule in lost[:_LISTED_RULES]],
            ),
        ),
    )


def _rules(sample: Sample, items: list[Item]) -> Flags:
    """[a, b, c] is true where "a and b, then c" is a rule; a == b stands for "a, then c"."""
    has = np.array([sample.labels[i] == code for i, code in items]).reshape(-1, len(sample)).T
    rules = np.zeros((len(items),) * 3, bool)
    for a in range(len(items)):
        rows = has[has[:, a]].astype(np.float32)
        counts = rows[:, a:].T @ rows
        given = counts[:, a : a + 1]
        rules[a, a:] = (counts >= _SUPPORT * len(sample)) & (counts >= _CONFIDENCE * given)
    same = np.arange(len(items))
    rules[same, :, same] = rules[:, same, same] = False
    return rules


def _describe(real: Sample, items: list[Item], rule: list[int]) -> tuple[str, str]:
    parts = [(real.columns[items[at][0]], items[at][1]) for at in rule]
    a, b, c = (f"{column.name} = {label_text(column.levels[code])}" for column, code in parts)
    return a if rule[0] == rule[1] else f"{a} and {b}", c


METRICS = (
    Metric(
        "support_rules",
        "Association rules",
        "fidelity",
        "The share of the real table's common if-then patterns that are kept: 1 is all.",
        support_rules,
        sizing="matched",
        rows=10_000,
        columns=60,
    ),
)
