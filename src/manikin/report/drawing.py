"""Draws each kind of chart, and the gauge that sets a finding against its limit."""

from collections.abc import Sequence
from functools import singledispatch
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from manikin.evaluation.charts import (
    Bars,
    Curves,
    Density,
    Forest,
    Grids,
    Losses,
    Scatter,
    Sweep,
    TradeOff,
    Trajectory,
)
from manikin.evaluation.finding import Finding
from manikin.evaluation.pictures import round_steps
from manikin.evaluation.wording import figure
from manikin.report.svg import INK, MUTED, REAL, RULE, SYNTHETIC, Canvas, scale

_SMALL_WIDTH, _SMALL_HEIGHT, _FULL_WIDTH = 240, 116, 640
_PALE_REAL, _NEGATIVE, _PAPER = "#c5d7e6", "#b5412f", "#f4f6f8"
_OUTCOME_COLOURS = {"pass": "#23694a", "fail": "#a52f22", "inconclusive": "#8a5d00", None: INK}


@singledispatch
def draw(chart: object) -> Markup:
    raise TypeError(type(chart))


@draw.register
def _bars(chart: Bars) -> Markup:
    canvas = Canvas(_SMALL_WIDTH, _SMALL_HEIGHT, f"Shares of {chart.title}")
    row, left = min(_SMALL_HEIGHT / len(chart.labels), 28), 104
    length = scale(0, max(*chart.real, *chart.synthetic), 0, _SMALL_WIDTH - left - 32)
    thick = min(row * 0.38, 8)
    for i, (label, real, other) in enumerate(
        zip(chart.labels, chart.real, chart.synthetic, strict=True)
    ):
        middle = (i + 0.5) * row
        canvas.text(left - 6, middle + 4, label, "end", room=left - 6)
        canvas.box(left, middle - thick, length(real), thick, REAL)
        canvas.box(left, middle, length(other), thick, SYNTHETIC)
        share = f"{real:.0%}" if real >= 0.01 else "<1%"
        canvas.text(left + length(max(real, other)) + 3, middle + 4, share)
    return canvas.finish()


@draw.register
def _density(chart: Density) -> Markup:
    canvas = Canvas(_SMALL_WIDTH, _SMALL_HEIGHT, f"Distribution of {chart.title}")
    heights = np.array([chart.real, chart.synthetic]) / np.diff(chart.edges)
    floor = _SMALL_HEIGHT - 18
    x, y = (
        scale(chart.edges[0], chart.edges[-1], 2, _SMALL_WIDTH - 2),
        scale(0, heights.max(), floor, 4),
    )
    real, synthetic = (
        [
            (x(edge), y(h))
            for ends, h in zip(pairwise(chart.edges), row, strict=True)
            for edge in ends
        ]
        for row in heights
    )
    canvas.line([(2, floor), *real, (_SMALL_WIDTH - 2, floor)], REAL, 1, fill=_PALE_REAL)
    canvas.line(synthetic, SYNTHETIC, 1.8)
    canvas.text(2, floor + 14, f"≤ {chart.ends[0]}")
    canvas.text(_SMALL_WIDTH - 2, floor + 14, f"≥ {chart.ends[1]}", "end")
    return canvas.finish()


@draw.register
def _grids(chart: Grids) -> Markup:
    side, left, gap, top = (250, 124, 14, 18) if chart.labels else (170, 16, 6, 18)
    longest = max(map(len, chart.labels), default=1 if chart.across else -1)
    below = min(12 + 6.2 * longest, 116)
    cell, tall = side / len(chart.real[0]), side / len(chart.real)
    canvas = Canvas(left + 2 * side + gap, top + side + below, chart.title)
    panels = ("Real", chart.real, REAL), ("Synthetic", chart.synthetic, SYNTHETIC)
    for panel, (name, grid, colour) in enumerate(panels):
        start, shades = left + panel * (side + gap), np.array(grid)
        canvas.text(start, 12, name)
        canvas.box(start, top, side, side, _PAPER)
        for shade in np.unique(shades[shades != 0]):
            cells = [
                (start + c * cell, top + r * tall, cell, tall)
                for r, c in np.argwhere(shades == shade)
            ]
            full = _NEGATIVE if shade < 0 else REAL if chart.labels else colour
            canvas.boxes(cells, _blend(full, abs(shade) / 9))
        for i, label in enumerate(chart.labels):
            x = start + (i + 0.5) * cell + 4
            canvas.text(x, top + side + 5, label, "end", room=below - 6, upright=True)
        canvas.text(start + side / 2, top + side + 13, chart.across, "middle", room=side)
    for i, label in enumerate(chart.labels):
        canvas.text(left - 5, top + (i + 0.5) * cell + 4, label, "end", room=left - 6)
    canvas.text(11, top + side / 2, chart.up, "middle", room=side, upright=True)
    return canvas.finish()


def _blend(colour: str, strength: float) -> str:
    paper, full = (np.frombuffer(bytes.fromhex(c[1:]), np.uint8) * 1.0 for c in (_PAPER, colour))
    return "#" + (paper + (full - paper) * strength).astype(np.uint8).tobytes().hex()


@draw.register
def _curves(chart: Curves) -> Markup:
    canvas = Canvas(_FULL_WIDTH, 220, chart.title)
    lowest = np.floor(min(*chart.real, *chart.synthetic, 0.9) * 10) / 10
    x, y = scale(0, chart.times[-1], 42, _FULL_WIDTH - 24), scale(lowest, 1, 198, 8)
    for share in round_steps(lowest, 1, 5):
        canvas.line([(x(0), y(share)), (x(chart.times[-1]), y(share))], RULE)
        canvas.text(36, y(share) + 4, f"{share:.0%}", "end")
    for time in round_steps(0, chart.times[-1], 8):
        canvas.text(x(time), 214, figure(time), "middle")
    for curve, colour in ((chart.real, REAL), (chart.synthetic, SYNTHETIC)):
        canvas.line(zip(map(x, chart.times), map(y, curve), strict=True), colour, 2)
    return canvas.finish()


@draw.register
def _trajectory(chart: Trajectory) -> Markup:
    curves = {REAL: chart.real, SYNTHETIC: chart.synthetic}
    return _lines(chart.title, chart.across, chart.times, curves)


@draw.register
def _losses(chart: Losses) -> Markup:
    return _lines(chart.title, "Steps", chart.steps, {INK: chart.losses})


def _lines(
    title: str, across: str, times: Sequence[float], curves: dict[str, list[float]]
) -> Markup:
    canvas = Canvas(_FULL_WIDTH, 170, title)
    low, high = min(map(min, curves.values())), max(map(max, curves.values()))
    margin = (high - low) / 4 or 1
    x = scale(times[0], times[-1], 56, _FULL_WIDTH - 24)
    y = scale(low - margin, high + margin, 136, 6)
    for level in round_steps(low - margin, high + margin, 4):
        canvas.line([(56, y(level)), (_FULL_WIDTH - 24, y(level))], RULE)
        canvas.text(50, y(level) + 4, f"{level:,.5g}", "end")
    for time in round_steps(times[0], times[-1], 8):
        canvas.text(x(time), 151, figure(time), "middle")
    canvas.text(_FULL_WIDTH / 2, 166, across, "middle")
    for colour, curve in curves.items():
        canvas.line(zip(map(x, times), map(y, curve), strict=True), colour, 2)
    return canvas.finish()


@draw.register
def _forest(chart: Forest) -> Markup:
    row, left = 22, 170
    floor = row * len(chart.labels) + 4
    canvas = Canvas(_FULL_WIDTH, floor + 20, chart.title)
    ends = [0.0, *(end for found in (*chart.real, *chart.synthetic) if found for end in found)]
    x = scale(min(ends), max(ends), left + 14, _FULL_WIDTH - 14)
    for tick in round_steps(min(ends), max(ends), 7):
        written = float(f"{np.exp(tick):.2g}") if chart.ratios else tick
        canvas.line([(x(tick), 0), (x(tick), floor)], RULE if tick else MUTED)
        canvas.text(x(tick), floor + 14, figure(written), "middle")
    for i, label in enumerate(chart.labels):
        middle = (i + 0.5) * row + 2
        canvas.text(left, middle + 4, label, "end", room=left)
        for found, y, colour in (
            (chart.real[i], middle - 3.5, REAL),
            (chart.synthetic[i], middle + 3.5, SYNTHETIC),
        ):
            if found:
                canvas.line([(x(found[0]), y), (x(found[2]), y)], colour, 1.6)
                canvas.dot(x(found[1]), y, colour)
    return canvas.finish()


@draw.register
def _scatter(chart: Scatter) -> Markup:
    left, side = 54, 260
    canvas = Canvas(left + side + 18, side + 44, chart.title)
    # On a scale of roots, chance moves a rare code as far as a common one.
    points = np.array([chart.real, chart.synthetic]) ** (0.5 if chart.shares else 1)
    low, high = 0 if chart.shares else points.min(), points.max()
    x, y = scale(low, high, left, left + side), scale(low, high, side + 8, 8)
    for tick in round_steps(low, high, 6):
        label = f"{figure(100 * tick**2)}%" if chart.shares else figure(tick)
        canvas.line([(x(tick), y(high)), (x(tick), y(low))], RULE)
        canvas.line([(x(low), y(tick)), (x(high), y(tick))], RULE)
        canvas.text(x(tick), side + 23, label, "middle")
        canvas.text(left - 6, y(tick) + 4, label, "end")
    canvas.boxes([(x(a) - 1.5, y(b) - 1.5, 3, 3) for a, b in points.T], SYNTHETIC)
    canvas.line([(x(low), y(low)), (x(high), y(high))], REAL)
    canvas.text(left + side / 2, side + 39, "Real", "middle")
    canvas.text(11, 8 + side / 2, "Synthetic", "middle", upright=True)
    return canvas.finish()


@draw.register
def _trade_off(chart: TradeOff) -> Markup:
    canvas, left, right, floor = Canvas(_FULL_WIDTH, 240, chart.title), 62, _FULL_WIDTH - 110, 200
    spans = []
    for values in list(zip(*chart.points, strict=True))[1:3]:
        margin = max((max(values) - min(values)) / 8, 0.02)
        spans.append((min(values) - margin, max(values) + margin))
    x, y = scale(*spans[0], left, right), scale(*spans[1], floor, 8)
    for tick in round_steps(*spans[0], 7):
        canvas.line([(x(tick), 8), (x(tick), floor)], RULE)
        canvas.text(x(tick), floor + 15, figure(tick), "middle")
    for tick in round_steps(*spans[1], 5):
        canvas.line([(left, y(tick)), (right, y(tick))], RULE)
        canvas.text(left - 6, y(tick) + 4, figure(tick), "end")
    canvas.text((left + right) / 2, floor + 32, chart.across, "middle")
    canvas.text(11, floor / 2, chart.up, "middle", upright=True)
    placed: list[tuple[float, float]] = []
    for label, across, up, passed in sorted(chart.points, key=lambda point: -point[2]):
        spot = x(across) + 8, y(up) + 4
        while any(abs(spot[0] - a) < 100 and abs(spot[1] - b) < 12 for a, b in placed):
            spot = spot[0], spot[1] + 12
        placed.append(spot)
        canvas.line([(x(across), y(up)), (spot[0] - 1, spot[1] - 4)], MUTED, 0.5)
        canvas.dot(x(across), y(up), _OUTCOME_COLOURS["pass"] if passed else MUTED, 4.5)
        canvas.text(*spot, label, room=140)
    return canvas.finish()


@draw.register
def _sweep(chart: Sweep) -> Markup:
    canvas, left, right, floor = Canvas(_FULL_WIDTH, 220, chart.title), 50, _FULL_WIDTH - 150, 182
    low, high = min(map(min, chart.lines.values())), max(map(max, chart.lines.values()))
    low, high = min(low, 0.5 * (low > 0.4)), max(high, low + 0.02)
    logs, y = np.log(chart.epsilons), scale(low, high, floor - 4, 10)
    xs = list(map(scale(logs[0], logs[-1], left + 10, right), logs))
    for level in round_steps(low, high, 5):
        canvas.line([(left, y(level)), (right, y(level))], RULE)
        canvas.text(left - 6, y(level) + 4, figure(level), "end")
    for x, epsilon in zip(xs, chart.epsilons, strict=True):
        canvas.text(x, floor + 15, f"{epsilon:g}", "middle")
    canvas.text((left + right) / 2, floor + 32, "ε (less is more private)", "middle")
    colours = SYNTHETIC, REAL, MUTED
    for place, ((name, values), colour) in enumerate(
        zip(chart.lines.items(), colours, strict=False)
    ):
        points = list(zip(xs, map(y, values), strict=True))
        canvas.line(points, colour, 2)
        for point in *points, (right + 20, 14 + 18 * place):
            canvas.dot(*point, colour)
        canvas.text(right + 28, 18 + 18 * place, name)
    return canvas.finish()


def gauge(finding: Finding) -> Markup | None:
    """The figure and its interval, on a track that turns red at the limit."""
    if finding.value is None or finding.limit is None:
        return None
    low, high = finding.interval or (finding.value, finding.value)
    marks = [
        v for v in (low, high, finding.limit, finding.reference, finding.baseline) if v is not None
    ]
    margin = (max(marks) - min(marks)) or 1
    x = scale(min(marks) - margin * 0.08, max(marks) + margin * 0.2, 0, 200)
    canvas = Canvas(
        200, 18, f"{finding.title}: {figure(finding.value)}, limit {figure(finding.limit)}"
    )
    canvas.box(0, 3, x(finding.limit), 12, "#e3efe8")
    canvas.box(x(finding.limit), 3, 200 - x(finding.limit), 12, "#f6dfdb")
    if finding.reference is not None:
        canvas.box(x(finding.reference) - 1, 0, 2, 18, REAL)
    colour = _OUTCOME_COLOURS[finding.outcome]
    canvas.line([(x(low), 9), (x(high), 9)], colour, 2)
    canvas.dot(x(finding.value), 9, colour, 4)
    return canvas.finish()
