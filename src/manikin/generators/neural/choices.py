"""Draws each row's symbol from its chances, within what the rules allow."""

import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows, Symbols, as_flags
from manikin.runtime.arrays import Floats

_ROUNDS = 60
_DAMPING = 2  # rows; a symbol that is expected less often than this is hardly corrected


def put(
    canvas: Canvas, chances: Floats, shares: Floats | None, random: np.random.Generator
) -> None:
    """Rows that stand for all patients are held to `shares`, which barring symbols would bend."""
    free = chances
    if (sets := canvas.allowed()) is not None:
        allowed = as_flags(sets, chances.shape[1])
        chances = (chances + 1e-20) * allowed
        free = chances[allowed.sum(axis=1) > 1]
    if shares is not None and canvas.representative:
        chances = chances * gains(free, shares * len(free), _DAMPING)
    canvas.put(choose(chances, random))


def free_shares(rows: EncodedRows, index: int) -> Floats | None:
    """A variable's shares in the real rows where the rules leave a choice."""
    symbols, size = rows.symbols[index], rows.variables[index].size
    if (allowed := rows.allowed[index]) is not None:
        symbols = symbols[as_flags(allowed, size).sum(axis=1) > 1]
    return np.bincount(symbols, minlength=size) / len(symbols) if len(symbols) else None


def gains(weights: Floats, wanted: Floats, damping: float) -> Floats:
    """What to multiply each column by, so that the rows' chances add up to the wanted counts."""
    weights, factors = weights.astype(float), np.ones(weights.shape[1])
    for _ in range(_ROUNDS):
        steps = (wanted + damping) / (((1 / (weights @ factors)) @ weights + damping) * factors)
        factors *= steps
        if np.ptp(steps) < 0.002:
            break
    return factors.astype(np.float32)


def odds(log_odds: Floats) -> Floats:
    return np.exp(log_odds - log_odds.max(axis=1, keepdims=True))


def choose(weights: Floats, random: np.random.Generator) -> Symbols:
    """One symbol for each row of weights."""
    sums = np.cumsum(weights, axis=1)
    spots = random.random((len(sums), 1), np.float32) * sums[:, -1:]
    return (sums[:, :-1] <= spots).sum(axis=1).astype(np.uint8)
