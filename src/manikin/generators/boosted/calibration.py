"""Fits each decision's log-odds to the answers that real rows gave."""

import numpy as np

from manikin.generators.boosted.decisions import Taken
from manikin.runtime.arrays import Floats, sum_by

_ROUNDS = 6
_FIRMNESS = 10  # the precision with which a slope is held to the mean slope


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def fit_lines(taken: Taken, leanings: Floats, nodes: int) -> tuple[Floats, Floats]:
    """Each node's intercept and slope on its leaning. Slopes are drawn towards their mean."""

    def by_node(weights: Floats) -> Floats:
        return sum_by(taken.nodes, weights, nodes)

    totals, yeses = np.bincount(taken.nodes, minlength=nodes), by_node(taken.answers * 1.0)
    centres = by_node(leanings) / np.maximum(totals, 1)
    leanings = (leanings - centres[taken.nodes]).astype(np.float32)
    intercepts, slopes = np.log((yeses + 0.01) / (totals - yeses + 0.01)), np.zeros(nodes)
    usual = 0.0
    for _ in range(_ROUNDS if leanings.any() else 0):
        chances = sigmoid(intercepts[taken.nodes] + slopes[taken.nodes] * leanings)
        errors, curvature = taken.answers - chances, chances * (1 - chances)
        weight, moment = by_node(curvature) + 0.05, by_node(curvature * leanings)
        inertia = by_node(curvature * leanings**2) - moment**2 / weight + 1e-9
        error = by_node(errors)
        aims = slopes + (by_node(errors * leanings) - moment * error / weight) / inertia
        trust = inertia / (inertia + _FIRMNESS)
        usual = (trust @ aims + 0.1 * usual) / (trust.sum() + 0.1)
        change = np.clip(trust * aims + (1 - trust) * usual, 0, 4) - slopes
        change = change.clip(-0.5, 0.5 + 0.5 * slopes)
        slopes += change
        intercepts += ((error - moment * change) / weight).clip(-2, 2)
    intercepts += fit_shifts(taken, intercepts[taken.nodes] + slopes[taken.nodes] * leanings, nodes)
    return intercepts - slopes * centres, slopes


def fit_shifts(taken: Taken, log_odds: Floats, nodes: int) -> Floats:
    """What to add at each node, so that it expects as many yeses as it had."""
    shifts = np.zeros(nodes)
    for _ in range(_ROUNDS):
        chances = sigmoid(log_odds + shifts[taken.nodes])
        errors = np.bincount(taken.nodes, taken.answers - chances, nodes)
        curvature = np.bincount(taken.nodes, chances * (1 - chances), nodes)
        shifts += (errors / (curvature + 0.01)).clip(-1, 1)
        if np.abs(errors).max(initial=0) < 0.2:
            break
    return shifts
