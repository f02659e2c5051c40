"""A causal graph as an arc diagram, which stays legible however many edges cross."""

from collections.abc import Collection, Sequence

import numpy as np

from manikin.generators.causal.graph import Edge
from manikin.report.svg import INK, REAL, RULE, Canvas

_ROW, _TOP, _LEFT = 30, 64, 200
_PLAIN, _REMOVED = "#8793a1", "#c4402f"
_WIDEST_ARC = 420


def draw_graph(
    order: Sequence[str],
    edges: Sequence[Edge],
    required: Collection[Edge],
    removed: Collection[Edge],
) -> str:
    """Causes stand above their effects."""
    heights = {name: _TOP + _ROW * place for place, name in enumerate(order)}
    width, height = _LEFT + _WIDEST_ARC + 30, _TOP + _ROW * len(order)
    canvas = Canvas(width, height, "Causal graph")
    canvas.box(0, 0, width, height, "#ffffff")
    canvas.text(
        12, 18, "Each arrow runs down from a cause to an effect. A learned graph is an assumption."
    )
    key = [
        ("edge", _PLAIN, edges),
        ("required", REAL, required),
        ("removed for fairness", _REMOVED, removed),
    ]
    for place, (label, colour, _) in enumerate(entry for entry in key if entry[2]):
        canvas.line([(12 + 100 * place, 34), (32 + 100 * place, 34)], colour, 2)
        canvas.text(37 + 100 * place, 38, label)
    for name, y in heights.items():
        canvas.line([(12, y + _ROW / 2), (_LEFT, y + _ROW / 2)], RULE, 0.5)
        canvas.text(_LEFT - 12, y + 4, name, "end", room=_LEFT - 20)
        canvas.dot(_LEFT, y, INK, 4)
    turn = np.linspace(0, np.pi, 40)
    for edge in sorted(edges, key=lambda edge: (edge in removed, edge in required)):
        colour = _REMOVED if edge in removed else REAL if edge in required else _PLAIN
        top, bottom = heights[edge[0]] + 4, heights[edge[1]] - 4
        reach = _WIDEST_ARC * (bottom - top) / (_ROW * max(len(order), 10)) + 12
        xs, ys = _LEFT + 6 + reach * np.sin(turn), top + (bottom - top) * (1 - np.cos(turn)) / 2
        canvas.line(zip(xs, ys, strict=True), colour, 1.3)
        head = [(_LEFT + 13, bottom - 4), (_LEFT + 5, bottom), (_LEFT + 13, bottom + 3)]
        canvas.line(head, colour, 1, fill=colour)
    return str(canvas.finish()).replace("<svg ", '<svg font-family="sans-serif" ', 1)
