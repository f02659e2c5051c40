"""What a verdict tells the user to do."""

import math
from collections.abc import Sequence

from manikin.evaluation.finding import Finding
from manikin.evaluation.wording import listed

NEVER_FIT_FOR = (
    "Decisions about the care of any patient",
    "Conclusions about rare groups or extreme values",
)

_MOST_ADVICE = 4
_COPIED = "Generate again with a method that remembers less; gaps left by deleted copies tell too."
_MEMORISED = (
    "The generator follows its training patients too closely: use fewer or coarser columns, "
    "more patients, or a simpler method."
)
_UNFAITHFUL = "Use more patients or a closer method, or see the report for the columns at fault."

_REMEDIES = {
    "copies": _COPIED,
    "certain_copies": _COPIED,
    "repeated_table": _COPIED,
    "near_copies": _COPIED,
    "unusual_patients": "Cap or group the extreme values, or leave those columns out.",
    "identifiers": "Leave the column out, or have its values invented.",
    "rare_values": "Round or group the column, or use a method that does not reuse real values.",
    "orphans": "Correct the keys, so that each names a row of its parent table.",
    "date_order": "Use a method that draws a row's dates within its parent's.",
    "column_distance": _UNFAITHFUL,
    "pair_distance": _UNFAITHFUL,
    "dimension_wise_probability": "Use more patients, or broader codes with --code-prefix 3.",
    "detection_auc": _UNFAITHFUL,
    "train_on_synthetic": _UNFAITHFUL,
    "broken_rules": "Use a method that keeps the table's rules.",
}


def remedy_for(check: str) -> str:
    return _REMEDIES.get(check, _MEMORISED)


def more_evidence(
    value: float, interval: tuple[float, float], limit: float, amount: int, unit: str
) -> str:
    """An interval narrows with the square root of the evidence."""
    reach = interval[1] - value if value <= limit else value - interval[0]
    if reach > 10 * abs(limit - value):
        return f"The figure is so near its limit that more {unit} would hardly settle it."
    needed = amount * max((reach / (limit - value)) ** 2, 1.1)
    step = 10 ** max(int(math.log10(needed)) - 1, 0)
    return (
        f"About {math.ceil(needed / step) * step:,} {unit} in place of {amount:,} would settle "
        f"it, most likely as a {'pass' if value <= limit else 'fail'}."
    )


def advise(judged: Sequence[Finding], lesser_purposes: Sequence[str]) -> tuple[str, ...]:
    """Each remedy once, with the checks that call for it. Beside a failure, doubts can wait."""
    failed = [finding for finding in judged if finding.outcome == "fail"]
    titles: dict[str, list[str]] = {}
    for finding in failed or [finding for finding in judged if finding.outcome != "pass"]:
        titles.setdefault(finding.remedy, []).append(finding.title)
    advice = [
        f"{names[0] if len(names) == 1 else _and_others(names)}: {remedy}"
        for remedy, names in list(titles.items())[:_MOST_ADVICE]
    ]
    if lesser_purposes:
        advice.append(f"It passes as it is with --purpose {lesser_purposes[-1]}.")
    return tuple(advice)


def _and_others(titles: Sequence[str]) -> str:
    return f"{listed(titles, most=1)} check{'s' * (len(titles) > 2)}"
