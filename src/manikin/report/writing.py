"""A summary as JSON, as one offline page, and as a PDF."""

from importlib.resources import files
from pathlib import Path

import jinja2
import msgspec

from manikin.report.layout import PAPER, SCREEN, lay_out
from manikin.report.summary import Summary


def write_report(summary: Summary, folder: Path, pdf: bool = False) -> None:
    (folder / "report.json").write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    (folder / "report.html").write_text(to_html(summary), encoding="utf-8")
    if pdf:
        (folder / "report.pdf").write_bytes(to_pdf(summary))


def templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def to_html(summary: Summary) -> str:
    return templates().get_template("report.html").render(lay_out(summary, SCREEN))


def to_pdf(summary: Summary) -> bytes:
    import typst

    # The text travels as data beside the template, so none of it is ever read as markup.
    page = msgspec.json.encode(lay_out(summary, PAPER), enc_hook=str).decode()
    template = files(__package__).joinpath("report.typ").read_bytes()
    return typst.compile(template, sys_inputs={"page": page})
