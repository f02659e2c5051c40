"""The report of a PrEGAN training: the comparison of its discriminators, and their curves."""

from pathlib import Path

import msgspec
from markupsafe import Markup

from manikin.deid.pregan.results import Arm, Comparison
from manikin.evaluation.pictures import round_steps
from manikin.report.svg import MUTED, REAL, RULE, SYNTHETIC, Canvas, scale
from manikin.report.writing import templates

_COLOURS = {"none": MUTED, "dense": "#23694a", "convolutional": SYNTHETIC, "both": REAL}
_WIDTH, _HEIGHT, _LEFT, _FLOOR = 240, 170, 34, 138


def percent(share: float | None) -> str:
    return "none" if share is None else f"{share:.2%}"


def write_pregan_report(result: Comparison, folder: Path) -> None:
    (folder / "report.json").write_bytes(msgspec.json.format(msgspec.json.encode(result)) + b"\n")
    charts = {name: _chart(name, result.arms) for name in result.arms[0].curves}
    page = templates().get_template("pregan.html")
    html = page.render(result=result, charts=charts, colours=_COLOURS, percent=percent)
    (folder / "report.html").write_text(html, encoding="utf-8")


def _chart(name: str, arms: list[Arm]) -> Markup:
    canvas = Canvas(_WIDTH, _HEIGHT, f"{name} by epoch")
    last, top = (
        arms[0].epochs[-1],
        max(max(arm.curves[name]) for arm in arms) if name == "loss" else 1,
    )
    x, y = scale(0, last, _LEFT, _WIDTH - 10), scale(0, top, _FLOOR, 8)
    for level in round_steps(0, top, 5):
        canvas.line([(x(0), y(level)), (x(last), y(level))], RULE)
        canvas.text(_LEFT - 5, y(level) + 4, f"{level:g}", "end")
    for epoch in round_steps(0, last, 4):
        canvas.text(x(epoch), _FLOOR + 14, f"{epoch:g}", "middle")
    canvas.text(x(last / 2), _HEIGHT - 3, "epoch", "middle")
    for arm in arms:
        points = zip(map(x, arm.epochs), map(y, arm.curves[name]), strict=True)
        canvas.line(points, _COLOURS[arm.discriminators], 1.4)
    return canvas.finish()
