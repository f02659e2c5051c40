"""What epsilon and delta allow, as rho: the zero-concentrated loss, which adds up over steps."""

import math
from dataclasses import dataclass

import numpy as np

from manikin.runtime.errors import ManikinError

USUAL_DELTA = 1e-5
LEAST_EPSILON, MOST_EPSILON = 0.001, 1000
LEAST_DELTA, MOST_DELTA = 1e-15, 1e-3
WEAK_EPSILON = 10  # above this, the guarantee says next to nothing

_ORDERS = 1 + np.geomspace(0.01, 1e6, 2000)


@dataclass(frozen=True)
class Allowance:
    """A Rényi divergence of `order * rho` at this one order is what the guarantee rests on."""

    rho: float
    order: float


def allowance(epsilon: float, delta: float) -> Allowance:
    """By the conversion of Canonne, Kamath and Steinke (2020), at the order that allows most."""
    slack = np.log1p(-1 / _ORDERS) - np.log(delta * _ORDERS) / (_ORDERS - 1)
    rhos = (epsilon - slack) / _ORDERS
    return Allowance(float(rhos.max()), float(_ORDERS[rhos.argmax()]))


def default_delta(patients: int) -> float:
    return min(USUAL_DELTA, 0.1 / patients)


def best_accuracy(epsilon: float, delta: float) -> float:
    """How often any attacker can at most call a fair coin that decided whether a patient was in."""
    return (1 + delta * math.exp(-epsilon)) / (1 + math.exp(-epsilon))


def check_budget(epsilon: float, delta: float | None) -> None:
    if not LEAST_EPSILON <= epsilon <= MOST_EPSILON:
        raise ManikinError(
            f"Epsilon cannot be {epsilon:g}. Give a number from {LEAST_EPSILON:g} to "
            f"{MOST_EPSILON:,}; 1 is usual, and less is more private."
        )
    if delta is not None and not LEAST_DELTA <= delta <= MOST_DELTA:
        raise ManikinError(
            f"Delta cannot be {delta:g}. Give a number from {LEAST_DELTA:g} to {MOST_DELTA:g}, "
            "well under one over the number of patients, or leave it out."
        )
