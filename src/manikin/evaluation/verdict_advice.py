"""What a verdict tells the user to do."""

from collections.abc import Sequence

from manikin.evaluation.finding import Finding
from manikin.evaluation.wording import listed

NEVER_FIT_FOR = (
    "Decisions about the care of any patient",
    "Conclusions about rare groups or extreme values",
)

_COPIED = "Generate again with a method that keeps no real rows; do not just delete the copies."
_MEMORISED = (
    "The generator follows its training patients too closely: use fewer or coarser columns, "
    "more patients, or a simpler method."
)
_UNFAITHFUL = "Use more patients or a closer method, or see the report for the columns at fault."

REMEDIES = {
    "copies": _COPIED,
    "repeated_table": _COPIED,
    "near_copies": _COPIED,
    "unusual_patients": "Cap or group the extreme values, or leave those columns out.",
    "identifiers": "Leave the column out, or have its values invented.",
    "rare_values": "Round or group the column, or use a method that does not reuse real values.",
    "membership_distance": _MEMORISED,
    "membership_neighbourhood": _MEMORISED,
    "membership_density": _MEMORISED,
    "membership_agreement": _MEMORISED,
    "attribute_closest": _MEMORISED,
    "attribute_model": _MEMORISED,
    "singling_out": _MEMORISED,
    "linkability": _MEMORISED,
    "column_distance": _UNFAITHFUL,
    "pair_distance": _UNFAITHFUL,
    "detection_auc": _UNFAITHFUL,
    "train_on_synthetic": _UNFAITHFUL,
    "broken_rules": "Use a method that keeps the table's rules.",
}


def advise(judged: Sequence[Finding], lesser_purposes: Sequence[str]) -> tuple[str, ...]:
    """Each remedy once, with the checks that call for it. Failures come first."""
    titles: dict[str, list[str]] = {}
    for finding in sorted(judged, key=lambda finding: finding.outcome != "fail"):
        if finding.outcome != "pass":
            titles.setdefault(finding.remedy, []).append(finding.title)
    advice = [
        f"{names[0] if len(names) == 1 else _and_others(names)}: {remedy}"
        for remedy, names in titles.items()
    ]
    if lesser_purposes:
        advice.append(f"It passes as it is with --purpose {lesser_purposes[-1]}.")
    return tuple(advice)


def _and_others(titles: Sequence[str]) -> str:
    return f"{listed(titles, most=1)} check{'s' * (len(titles) > 2)}"
