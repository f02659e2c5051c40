"""Rows as points, so that matrix products can compare them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from manikin.evaluation.disclosure.cells import Cells, Column
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.randomness import stream

_LABEL_AXES = 16


@dataclass(frozen=True)
class Axes:
    """One column's coordinates: those of code c are `points[slots[c]]`, and `line[c]` if any."""

    column: Column
    points: Floats
    slots: Integers
    line: Floats | None = None

    @property
    def width(self) -> int:
        return self.points.shape[1] + (self.line is not None)


@dataclass(frozen=True)
class Space:
    axes: Sequence[Axes]

    @cached_property
    def spans(self) -> list[slice]:
        ends = np.cumsum([axes.width for axes in self.axes]).tolist()
        return [slice(end - axes.width, end) for axes, end in zip(self.axes, ends, strict=True)]

    def real(self, rows: Integers) -> Floats:
        return self._points([axes.column.real[rows] for axes in self.axes])

    def synthetic(self, rows: Integers | slice) -> Floats:
        return self._points([axes.column.synthetic[rows] for axes in self.axes])

    @property
    def synthetic_rows(self) -> int:
        return len(self.axes[0].column.synthetic)

    def _points(self, columns: Sequence[Integers]) -> Floats:
        points = np.empty((len(columns[0]), self.spans[-1].stop), np.float32)
        for axes, span, codes in zip(self.axes, self.spans, columns, strict=True):
            points[:, span.start : span.start + axes.points.shape[1]] = axes.points[
                axes.slots[codes]
            ]
            if axes.line is not None:
                points[:, span.stop - 1] = axes.line[codes]
        return points


def distance_space(cells: Cells) -> Space:
    """Two different labels lie 1 apart, and so do numbers about two standard deviations apart."""
    return Space([_distance_axes(column, cells.seed) for column in cells.columns])


def _distance_axes(column: Column, seed: int) -> Axes:
    count = len(column.numbers)
    points, slots = _label_points(column.holders[count:], column.name, seed)
    slots, weights = np.pad(slots, (count, 0), constant_values=-1), column.holders[:count]
    if not weights.any():
        return Axes(column, points * np.float32(0.5**0.5), slots)
    centred = column.numbers - np.average(column.numbers, weights=weights)
    spread = np.sqrt(np.average(centred**2, weights=weights)) or 1.0
    # Tails are drawn in, so that one wild value does not outweigh every other column.
    line = np.clip(np.arcsinh(centred / spread), -6, 6) / 2
    return Axes(
        column, points * np.float32(0.75**0.5), slots, np.pad(line, (0, len(slots) - count))
    )


def _label_points(holders: Integers, name: str, seed: int) -> tuple[Floats, Integers]:
    """Unit vectors for the real labels; slot -1, for all others, is the origin.

    Many labels get random directions, which are nearly at right angles and need few axes.
    """
    held = np.flatnonzero(holders)
    slots = np.full(len(holders), -1)
    if len(held) <= _LABEL_AXES:
        points = np.eye(len(held) + 1, len(held))
        slots[held] = np.arange(len(held))
    else:
        count = min(len(held), 2**_LABEL_AXES)
        signs = stream(seed, f"directions/{name}").integers(2, size=(count, _LABEL_AXES)) * 2 - 1
        points = np.pad(signs / _LABEL_AXES**0.5, ((0, 1), (0, 0)))
        slots[held] = np.arange(len(held)) % count
    return points.astype(np.float32), slots
