"""What an attacker reads from one run of the method."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from manikin.encoding.alphabet import Alphabet
from manikin.evaluation.attacks.search import nearest
from manikin.evaluation.attacks.space import distance_space
from manikin.evaluation.disclosure.cells import Cells, Column
from manikin.runtime.arrays import Floats, Integers
from manikin.schema.values import Values

_BINS = 10
_MOST_LABELS = 50
_MOST_AXES = 60
_NEIGHBOURS = 8
_TINY = 0.01


def naive(cells: Cells) -> Floats:
    """Groundhog's summary of each column."""
    features: list[float | np.floating[Any]] = []
    for column in cells.columns:
        numbers, counts = _numbers(column), _label_counts(column)
        features += [numbers.mean(), np.median(numbers), numbers.var()] if len(numbers) else [0] * 3
        seen = counts[counts > 0]
        features += [len(seen), seen.max(), seen.min()] if len(seen) else [0] * 3
    return np.array(features)


def histogram(cells: Cells) -> Floats:
    """Groundhog's counts: of even bins over the real range, and of the rarest real labels."""
    parts = []
    for column in cells.columns:
        held = column.holders[len(column.numbers) :]
        rarest = np.argsort(held[held > 0], kind="stable")[:_MOST_LABELS]
        parts.append(_label_counts(column)[held > 0][rarest])
        if len(real := column.numbers[column.holders[: len(column.numbers)] > 0]):
            parts.append(np.histogram(_numbers(column), _BINS, (real[0], real[-1]))[0])
    return np.concatenate(parts).astype(float)


def correlation(cells: Cells) -> Floats:
    """Groundhog's correlations, between numbers and indicators of labels."""
    points = distance_space(cells).synthetic(slice(None))
    points = points[:, :: -(-points.shape[1] // _MOST_AXES)]
    scores = (points - points.mean(axis=0)) / (points.std(axis=0) + 1e-4)
    return (scores.T @ scores / len(scores))[np.triu_indices(scores.shape[1], 1)]


def proximity(cells: Cells, rows: Integers) -> dict[str, Floats]:
    """A score for each of the rows, from the output and the attacker's own real sample alone."""
    space = distance_space(cells)
    points, others = space.real(rows), np.setdiff1d(np.arange(len(cells.patients)), rows)
    made = nearest(points, [space.synthetic(slice(None))], _NEIGHBOURS)[0] + _TINY
    real = nearest(points, [space.real(others)], _NEIGHBOURS)[0] + _TINY
    return {
        "Closest distance": np.log(real[:, 0] / made[:, 0]),
        "Local neighbourhood": (made <= real[:, 3:4]).sum(axis=1).astype(float),
        "Density estimate": np.log(real / made).mean(axis=1),
    }


def queries(cells: Cells, rows: Integers) -> Floats:
    """For each of the rows, counts of synthetic rows that share its values, alone and together."""
    features, alike = [], []
    for column in cells.columns:
        own, made = column.real[rows, None], column.synthetic
        ranges = column.classes(5, len(column.holders))
        alike.append(ranges[own] == ranges[made])
        above = (made >= own) & (made < len(column.numbers))
        counts = (made == own).sum(axis=1), above.sum(axis=1), (made <= own).sum(axis=1)
        features += [np.log1p(count) for count in counts]
    matches = np.stack(alike, axis=1).astype(np.float32)
    pairs = matches @ matches.transpose(0, 2, 1)
    singles = np.log1p(matches.sum(axis=2))
    together = np.log1p(pairs) - singles[:, None] - singles[:, :, None]
    agreement = matches.sum(axis=1)
    features += [together.mean(axis=(1, 2)), agreement.max(axis=1)]
    features += [
        np.log(np.exp(sharp * (agreement - len(alike)), dtype=float).sum(axis=1) + 1e-300)
        for sharp in (0.5, 2)
    ]
    return np.column_stack([*features, together.mean(axis=2), *proximity(cells, rows).values()])


def stored(alphabets: Mapping[str, Alphabet], targets: Mapping[str, Values]) -> Floats:
    """For each target, what the saved model holds about its values: ranges, labels and counts."""
    features = []
    for name, alphabet in alphabets.items():
        numbers = targets[name].numbers[:, None]
        holds = (alphabet.lows <= numbers) & (numbers <= alphabet.highs)
        for piece, level in enumerate(alphabet.levels):
            holds[:, piece] = targets[name].has(level)
        features += [
            holds.any(axis=1),
            np.log1p(holds @ alphabet.counts),
            np.log(holds @ (alphabet.counts / alphabet.points) + _TINY),
            np.log1p((alphabet.lows > numbers) @ alphabet.counts),
            np.full(len(numbers), np.nan_to_num(np.fmax.reduce(alphabet.highs))),
            np.full(len(numbers), np.nan_to_num(np.fmin.reduce(alphabet.lows))),
        ]
    return np.column_stack(features)


def _numbers(column: Column) -> Floats:
    return column.numbers[column.synthetic[column.synthetic < len(column.numbers)]]


def _label_counts(column: Column) -> Integers:
    return np.bincount(column.synthetic, minlength=len(column.holders))[len(column.numbers) :]
