"""Flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from manikin.files.databases.address import is_url

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)
EXISTING_PATH = click.Path(path_type=Path, exists=True)


class _Place(click.ParamType[Any]):
    """A path, or a database URL, which as a path would lose a slash."""

    name = "place"

    def __init__(self, paths: click.Path) -> None:
        self._paths = paths

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if is_url(value) else self._paths.convert(value, param, ctx)


PLACE, EXISTING_PLACE = _Place(PATH), _Place(EXISTING_PATH)


def together(*flags: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return add


def output(
    metavar: str, meaning: str, *, required: bool = True, to: click.ParamType[Any] = PATH
) -> Callable[[Command], Command]:
    """Gives `output` and `force`."""
    return together(
        click.option("-o", "--output", type=to, required=required, metavar=metavar, help=meaning),
        click.option("--force", is_flag=True, help="Replace earlier output."),
    )


def table(command: Command) -> Command:
    """Gives `schema`, `patient`, `sheet`, `dictionary` and `encoding`."""
    return together(
        click.option(
            "--schema",
            type=EXISTING_PATH,
            metavar="FILE",
            help="Kinds and rules, as `manikin inspect -o` writes them.",
        ),
        click.option("--patient", metavar="COLUMN", help="The column that tells whose row it is."),
        click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
        click.option(
            "--dictionary", type=EXISTING_PATH, metavar="FILE", help="A REDCap data dictionary."
        ),
        click.option("--encoding", metavar="NAME", help="The text's encoding, such as cp1252."),
    )(command)


def reading(command: Command) -> Command:
    """Gives the options of `open_input` that say how a table is read."""
    return together(
        table,
        click.option(
            "--code-prefix",
            type=click.IntRange(1),
            metavar="N",
            help="Cut the ICD codes of a code matrix to N characters: 3 makes 250.01 into 250.",
        ),
    )(command)


def method(command: Command) -> Command:
    """Gives `method`, and `options` as a dictionary."""
    return together(
        click.option(
            "--method",
            metavar="NAME",
            help="Default: the one that suits the data and the purpose, as a rule boosted.",
        ),
        method_options,
    )(command)


def method_options(command: Command) -> Command:
    return click.option(
        "--set",
        "options",
        multiple=True,
        metavar="OPTION=VALUE",
        callback=_as_options,
        help="An option of the method. May be repeated.",
    )(command)


def budget(command: Command) -> Command:
    """Gives `epsilon` and `delta`."""
    meaning = "Guarantee differential privacy for each patient. 1 is usual; less is more private."
    default = "With --epsilon. Default: 1e-5, or less for over 10,000 patients."
    return together(
        click.option("--epsilon", type=float, metavar="E", help=meaning),
        click.option("--delta", type=float, metavar="D", help=default),
    )(command)


def aiming(command: Command) -> Command:
    """Gives `target`, `protected` and `explained_by`."""
    return together(
        column("--target", meaning="An outcome to predict, to regress and to be fair in."),
        column("--protected", meaning="A column whose groups are to fare alike.", multiple=True),
        column("--explained-by", meaning="A column that may rightly explain a gap.", multiple=True),
    )(command)


def column(*names: str, meaning: str, multiple: bool = False) -> Any:
    meaning += " May be repeated." * multiple
    return click.option(*names, metavar="COLUMN", multiple=multiple, help=meaning)


def purpose(command: Command) -> Command:
    meaning = "The likeness needed: structure, testing, teaching, analysis (the default) or ml."
    return click.option("--purpose", default="analysis", metavar="NAME", help=meaning)(command)


def seed(command: Command) -> Command:
    meaning = "The same seed gives the same result. Default: a random one."
    return click.option("--seed", type=click.IntRange(0), metavar="N", help=meaning)(command)


def notes(command: Command) -> Command:
    meaning = "Add a note for each patient or visit, written from this text file."
    return click.option("--notes", type=EXISTING_PATH, metavar="TEMPLATE", help=meaning)(command)


def rows(command: Command) -> Command:
    meaning = "How many patients to make. Default: as many as there are real ones."
    return click.option("--rows", type=click.IntRange(1), metavar="N", help=meaning)(command)


def _as_options(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in text for text in texts):
        raise click.BadParameter("write OPTION=VALUE.")
    return dict(text.split("=", 1) for text in texts)
