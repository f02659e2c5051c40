"""From the attackers' guesses to findings, and to a lower bound on epsilon."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from manikin.evaluation.attacks.shadow.attackers import GOALS, KNOWLEDGE, Guesses
from manikin.evaluation.disclosure.check import worst_of
from manikin.evaluation.disclosure.estimates import ranking
from manikin.evaluation.finding import Finding
from manikin.evaluation.wording import detail, figure
from manikin.runtime.arrays import Flags, Floats

_SUREST = (0.03, 0.1, 0.3)  # shares of the trials at each end on which to venture a guess
_AIM = {
    "membership": "whether a target was in the training data",
    "attribute": "which of two values of {secret} a target had",
}


def shadow_findings(guesses: Sequence[Guesses], secret: str) -> list[Finding]:
    findings = []
    for position, knowledge in enumerate(KNOWLEDGE, 1):
        # Whoever knows more can also run the simpler attacks.
        able = [g for g in guesses if g.knowledge in list(KNOWLEDGE)[:position]]
        findings += [_strongest(goal, knowledge, able, secret) for goal in GOALS]
        findings.append(_epsilon(knowledge, able))
    return findings


def epsilon_bound(scores: Floats, truth: Flags, error: float = 0.05) -> float:
    """Under epsilon-DP, guesses at fair coins are right no more often than e^ε / (1 + e^ε).

    That holds for many targets in one run, and where the attacker keeps to the surest guesses
    (Steinke, Nasr and Jagielski, 2023). The bound is wrong with probability `error` at most.
    """
    ranked, bound = truth[np.argsort(scores, kind="stable")], 0.0
    level = error / (2 * len(_SUREST) + 1)
    counts = [max(int(share * len(ranked)), 1) for share in _SUREST]
    half = len(ranked) // 2
    everything = np.concatenate([~ranked[:half], ranked[half:]])
    for right in (everything, *(ranked[-k:] for k in counts), *(~ranked[:k] for k in counts)):
        if right.any():
            least = special.betaincinv(right.sum(), (~right).sum() + 1, level)
            bound = max(bound, math.log(least / (1 - least)))
    return bound


def _strongest(goal: str, knowledge: str, able: Sequence[Guesses], secret: str) -> Finding:
    scored = [(ranking(g.scores[g.truth], g.scores[~g.truth]), g) for g in able if g.goal == goal]
    scored.sort(key=lambda pair: -pair[0].high)
    estimate, best = worst_of(scored[0][0], len(scored)), scored[0][1]
    rows = ((g.attack, g.group, e.members, e.low, e.high, len(g.truth)) for e, g in scored)
    header = "Attack", "Targets", "AUC", "95% from", "95% to", "Trials"
    return Finding(
        name=f"shadow_{goal}_{knowledge}",
        title=f"{goal.capitalize()} inference, knowing {KNOWLEDGE[knowledge]}",
        area="privacy",
        value=estimate.members,
        interval=(float(estimate.low), estimate.high),
        baseline=0.5,
        reason=f"The strongest attack ({best.attack}) has an AUC of {figure(estimate.members)} on "
        f"the {best.group} patients.",
        reading=f"How well an attacker tells {_AIM[goal].format(secret=secret)}. 0.5 is guessing "
        "and 1 is certainty.",
        details=(detail("Every attack", header, rows),),
    )


def _epsilon(knowledge: str, able: Sequence[Guesses]) -> Finding:
    bound = max(epsilon_bound(g.scores, g.truth, 0.05 / len(able)) for g in able)
    shown = f"The method is not differentially private for any epsilon under {figure(bound)}."
    return Finding(
        name=f"epsilon_{knowledge}",
        title=f"Lower bound on epsilon, knowing {KNOWLEDGE[knowledge]}",
        area="privacy",
        value=bound,
        baseline=0.0,
        reason=shown if bound else "No attack did clearly better than guessing.",
        reading="With 95% confidence, the method's true epsilon is at least this. A bound of 0 is "
        "no guarantee: more shadow models or a better attack may raise it.",
    )
