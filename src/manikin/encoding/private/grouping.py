"""Joins labels and cells into as few symbols as the noise can bear."""

import numpy as np

from manikin.runtime.arrays import Floats, Integers

_MOST_LABELS = 32
_FEWEST_BINS, _MOST_BINS = 8, 24
_LEAST_COUNT = 2  # of a symbol, in standard deviations of the noise


def pool_the_rare(counts: Floats, sigma: float) -> Integers:
    """A symbol for each common label, and one for all the others."""
    alone = np.zeros(len(counts), bool)
    alone[np.argsort(-counts, kind="stable")[:_MOST_LABELS]] = True
    alone &= counts >= _LEAST_COUNT * sigma
    return np.where(alone, np.cumsum(alone) - 1, alone.sum())


def group_in_order(counts: Floats, sigma: float, values: float) -> Integers:
    """Symbols of about equal count. A spike stands alone, and the rest share out the symbols.

    Where there are few different `values`, each that can be told from noise has its own.
    """
    least = _LEAST_COUNT * sigma
    if values <= _MOST_BINS:
        return _runs(counts, least)
    wanted = np.clip(0.6 * np.sqrt(counts.sum() / sigma), _FEWEST_BINS, _MOST_BINS)
    size = counts.sum() / wanted
    for _ in range(2):
        spikes = counts >= 1.5 * size
        size = counts[~spikes].sum() / max(wanted - spikes.sum(), wanted / 2)
    return _runs(counts, max(size, 2 * least))


def _runs(counts: Floats, size: float) -> Integers:
    """A run ends where that brings its count nearest to the size. Scraps join the run before."""
    symbols, held = np.zeros(len(counts), np.int64), 0.0
    for place, count in enumerate(counts):
        starts = held >= size / 4 and held + count / 2 > size
        symbols[place], held = symbols[place - 1] + starts, count + held * (not starts)
    return np.minimum(symbols, symbols.max(initial=1) - 1) if held < size / 4 else symbols
