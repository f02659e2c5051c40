"""Takes some of the noise out of a histogram of numbers. It reads no real row."""

from dataclasses import replace

import numpy as np

from manikin.encoding.private.histogram import Cell

_ROUGHNESS = 0.2  # how far a true count lies from what its neighbours suggest, as a share
_SPIKE = 2.5  # standard deviations, beyond which the neighbours have no say


def smoothed(cells: list[Cell], sigma: float) -> list[Cell]:
    """Each count moves towards what its neighbours suggest, as far as noise explains the gap."""
    if len(cells) < 3:
        return cells
    trios = zip(cells, cells[1:], cells[2:], strict=False)
    inner = [_between(before, cell, after, sigma) for before, cell, after in trios]
    return [cells[0], *inner, cells[-1]]


def _between(before: Cell, cell: Cell, after: Cell, sigma: float) -> Cell:
    if before.stop != cell.low or cell.stop != after.low:
        return cell
    widths = np.array([before.width, after.width])
    nearness = 1 / (widths + cell.width)
    weights = nearness / nearness.sum() * cell.width / widths
    suggested = weights @ [before.count, after.count]
    # Neighbours that disagree, as beside a spike, tell little.
    slope = cell.width * (before.count / before.width - after.count / after.width)
    doubt = weights**2 @ [before.looks, after.looks] * sigma**2
    doubt += _ROUGHNESS**2 * (suggested**2 + slope**2)
    gap, noise = suggested - cell.count, cell.looks * sigma**2
    if gap**2 > _SPIKE**2 * (doubt + noise):
        return cell
    return replace(cell, count=cell.count + gap * noise / (doubt + noise))
