"""The pictures of the protocol's report."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from manikin.evaluation.pictures import round_steps
from manikin.report.svg import INK, REAL, RULE, SYNTHETIC, Canvas, scale

_WIDTH = 780
_COLOURS = (REAL, SYNTHETIC, "#23694a", "#a52f22", "#7a52a3", "#8a7a55")


def paired_bars(title: str, shares: Mapping[str, tuple[float, float]]) -> Markup:
    row, left, top = 22, 170, 22
    canvas = Canvas(_WIDTH, top + row * len(shares), title)
    length = scale(0, max(map(max, shares.values())), 0, _WIDTH - left - 100)
    for place, (name, colour) in enumerate((("Base set", REAL), ("Generated", SYNTHETIC))):
        canvas.box(left + 90 * place, 3, 10, 10, colour)
        canvas.text(left + 90 * place + 15, 12, name)
    for place, (label, (base, generated)) in enumerate(shares.items()):
        middle = top + (place + 0.5) * row
        canvas.text(left - 6, middle + 4, label, "end", room=left - 6)
        canvas.box(left, middle - 8, length(base), 8, REAL)
        canvas.box(left, middle, length(generated), 8, SYNTHETIC)
        canvas.text(
            left + length(max(base, generated)) + 5, middle + 4, f"{base:.1%} · {generated:.1%}"
        )
    return canvas.finish()


def accuracy_curves(
    title: str,
    sizes: Sequence[int],
    curves: Mapping[str, Sequence[float]],
    levels: Mapping[str, float],
    lowest: float,
) -> Markup:
    """`levels` are drawn right across, to compare the curves with."""
    canvas, right = Canvas(_WIDTH, 280, title), _WIDTH - 190
    floor = np.floor(lowest * 10) / 10
    x, y = scale(min(sizes), max(sizes), 56, right - 16), scale(floor, 1, 244, 8)
    for share in round_steps(floor, 1, 7):
        canvas.line([(40, y(share)), (right, y(share))], RULE)
        canvas.text(34, y(share) + 4, f"{share:.0%}", "end")
    for size in sizes[:: 1 + len(sizes) // 12]:
        canvas.text(x(size), 260, f"{size:,}", "middle")
    canvas.text((40 + right) / 2, 277, "Rows generated", "middle")
    for name, level in levels.items():
        canvas.boxes([(start, y(level) - 0.5, 4, 1) for start in range(40, right, 8)], INK)
        canvas.text(44, y(level) - 4, f"{name}: {level:.1%}")
    for place, (name, colour) in enumerate(zip(curves, _COLOURS, strict=True)):
        points = list(zip(map(x, sizes), map(y, curves[name]), strict=True))
        canvas.line(points, colour, 1.8)
        for point in (*points, (right + 24, 20 + 20 * place)):
            canvas.dot(*point, colour)
        canvas.text(right + 34, 24 + 20 * place, name)
    return canvas.finish()
