"""Attacks that tell from the output whether a known person was among the training patients."""

import math
from collections.abc import Callable

import numpy as np

from manikin.evaluation.attacks.neighbours import (
    REAL_NEIGHBOURS,
    Neighbours,
    Targets,
    agreements,
    distances,
)
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import Estimate, exposure, flagged, ranking
from manikin.evaluation.disclosure.exposed import describe_exposed
from manikin.runtime.arrays import Flags, Floats

UNUSUAL = 0.1  # the share of patients, furthest from any others, who count as unusual
_STRICT = 0.001  # the false-positive rate at which a patient counts as nearly copied
_TOUCHING = 0.01  # a distance that counts as none
AUC_READING = "The figure is an AUC: 0.5 is guessing and 1 is certainty."
AUC_SENTENCE = (
    "Shown a patient who was in the data and one who was not, the attack picks the right one "
    "{members} of the time; guessing gets 50%."
)


def closeness(near: Neighbours) -> Floats:
    return -near.synthetic[:, 0]


def neighbourhood(near: Neighbours) -> Floats:
    """Synthetic rows within a radius that is wider where real patients are sparser."""
    reach = near.real[:, -1] + _TOUCHING
    radius = reach * np.median((near.synthetic[:, 2] + _TOUCHING) / reach)
    return (near.synthetic <= radius[:, None]).sum(axis=1).astype(float)


def density_ratio(near: Neighbours) -> Floats:
    """Nearest-neighbour estimates of the synthetic density over the real, on a log scale."""
    weights = 1 / np.arange(1, REAL_NEIGHBOURS + 1)
    ratios = (near.real + _TOUCHING) / (near.synthetic[:, :REAL_NEIGHBOURS] + _TOUCHING)
    return np.log(ratios) @ weights


def excess_agreement(near: Neighbours) -> Floats:
    return near.synthetic[:, 0] - near.real[:, 1:4].mean(axis=1)


def _unusual(comparison: Comparison) -> Flags:
    near = distances(comparison)
    isolation = near.targets.mean(near.real.mean(axis=1))
    return np.argsort(np.argsort(-isolation)) < UNUSUAL * len(isolation)


def _attack(
    search: Callable[[Comparison], Neighbours], score: Callable[[Neighbours], Floats]
) -> Callable[[Comparison], Trials]:
    def run(comparison: Comparison) -> Trials:
        near, unusual = search(comparison), _unusual(comparison)
        targets = near.targets
        scores, is_member = targets.mean(score(near)), targets.is_member
        caught = flagged(scores, is_member, 0.01)
        shown = {"True positives at 1% false positives": _exposure(targets, caught)}
        if (odd := is_member[unusual]).any() and not odd.all():
            odd_scores = scores[unusual]
            shown["AUC, most unusual tenth"] = ranking(odd_scores[odd], odd_scores[~odd])
            caught[unusual] = flagged(odd_scores, odd, 0.01)
            shown["True positives at 1% false positives, most unusual tenth"] = _exposure(
                targets, caught, unusual
            )
        judged = {"AUC": ranking(scores[is_member], scores[~is_member])}
        return Trials(judged, shown, targets.cells.basis(is_member))

    return run


def _exposure(targets: Targets, hit: Flags, among: Flags | None = None) -> Estimate:
    among = np.ones_like(hit) if among is None else among
    members, controls = hit[among & targets.is_member], hit[among & ~targets.is_member]
    if not len(members):
        return Estimate.counted(0)
    of = len(members) * targets.cells.members // int(targets.is_member.sum())
    return exposure(int(members.sum()), len(members), int(controls.sum()), len(controls) or 1, of)


def _chance_nearness(near: Neighbours) -> float:
    """How many times nearer than its other neighbours a real row's nearest is, once in a thousand.

    A few hundred controls cannot show so rare a chance, so the tail is carried on as a power law.
    """
    ratios = (near.real[:, 1:].mean(axis=1) + _TOUCHING) / (near.real[:, 0] + _TOUCHING)
    half, tenth = np.quantile(ratios, [0.5, 0.9])
    steps = math.log(0.1 / _STRICT) / math.log(5)
    # Rows entered twice inflate the tail, so it has less say where there are controls enough.
    enough = np.count_nonzero(~near.targets.is_member) >= 0.5 / _STRICT
    return float(np.clip(tenth * (tenth / half) ** steps, 2, 5 if enough else np.inf))


def _nearly_copied(comparison: Comparison, among: Flags | None = None) -> Trials:
    """A synthetic row far nearer than other real patients are, and than any gets to controls."""
    near, equal = distances(comparison), agreements(comparison)
    targets = near.targets
    nearer = (near.real.mean(axis=1) + _TOUCHING) / (near.synthetic[:, 0] + _TOUCHING)
    # Of what other real patients leave unmatched, a near copy matches most.
    excess = excess_agreement(equal)
    unmatched = np.sum(targets.weights, axis=0) - equal.synthetic[:, 0]
    scores = {
        "distance": (nearer, _chance_nearness(near)),
        "equal values": (np.where(excess > unmatched, excess, 0), math.log(1000)),
    }
    hits = {
        label: flagged(targets.highest(score), targets.is_member, _STRICT, floor)
        for label, (score, floor) in scores.items()
    }
    exposed = targets.is_member & np.logical_or(*hits.values()) & (True if among is None else among)
    return Trials(
        {label: _exposure(targets, hit, among) for label, hit in hits.items()},
        basis=targets.cells.basis(targets.is_member),
        cause=describe_exposed(targets.cells, targets.rows[targets.starts][exposed]),
    )


CHECKS = (
    Check(
        "near_copies",
        "Nearly copied patients",
        "The share of patients with a synthetic row much more like them than other real patients "
        "are. It finds a few copies, noisy or altered, among many good rows.",
        "By {label}, {members} of training patients have a near copy, and {controls} of held-out "
        "ones.",
        _nearly_copied,
    ),
    Check(
        "unusual_patients",
        "Unusual patients exposed",
        "The share nearly copied among the tenth of patients who are least like any others.",
        "By {label}, {members} of unusual training patients have a near copy, and {controls} of "
        "unusual held-out ones.",
        lambda comparison: _nearly_copied(comparison, _unusual(comparison)),
    ),
    Check(
        "membership_distance",
        "Membership, by closest distance",
        f"Does nearness to a synthetic row tell who was in the training data? {AUC_READING}",
        AUC_SENTENCE,
        _attack(distances, closeness),
    ),
    Check(
        "membership_neighbourhood",
        "Membership, by local neighbourhood",
        f"Do more synthetic rows lie around a training patient? {AUC_READING}",
        AUC_SENTENCE,
        _attack(distances, neighbourhood),
    ),
    Check(
        "membership_density",
        "Membership, by density ratio",
        f"Do synthetic rows crowd a training patient more than real ones do? {AUC_READING}",
        AUC_SENTENCE,
        _attack(distances, density_ratio),
    ),
    Check(
        "membership_agreement",
        "Membership, by equal values",
        f"Does one synthetic row have many of a training patient's exact values? {AUC_READING}",
        AUC_SENTENCE,
        _attack(agreements, excess_agreement),
    ),
)
