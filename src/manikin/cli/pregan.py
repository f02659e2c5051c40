"""`manikin pregan`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags

_FOLDER = click.Path(path_type=Path, exists=True, file_okay=False)
_FILE = click.Path(path_type=Path, exists=True, dir_okay=False)


@click.command("pregan", short_help="Train PrEGAN to find identifiers in images and notes.")
@flags.output("DIR", "The folder for pregan.model, report.html and report.json.")
@click.option(
    "--images",
    type=_FOLDER,
    metavar="FOLDER",
    help="Clean images, or labelled ones with boxes.json. Default: invented ones.",
)
@click.option(
    "--notes",
    type=_FILE,
    metavar="FILE",
    help="JSON Lines: clean notes, or labelled ones with spans. Default: invented ones.",
)
@click.option("--test-images", type=_FOLDER, metavar="FOLDER", help="Default: a fifth of --images.")
@click.option("--test-notes", type=_FILE, metavar="FILE", help="Default: a fifth of --notes.")
@click.option("--fonts", type=_FOLDER, metavar="FOLDER", help="Default: this computer's fonts.")
@click.option("--epochs", default=20.0, metavar="N", help="Each is 100 steps. Default: 20.")
@click.option(
    "--start", type=flags.PATH, metavar="MODEL", help="Go on from this model, or from `shipped`."
)
@click.option(
    "--compare/--no-compare",
    default=True,
    help="Also train with one discriminator and with none. Default: yes.",
)
@flags.seed
def command(output: Path, **settings: Any) -> None:
    """Train the mask generator, and compare its discriminators on images and notes kept from it.

    Invented identifiers are put into images and notes that have no labels.

    \b
    Examples:
      manikin pregan -o pregan
      manikin pregan -o pregan --images scans --notes notes.jsonl --start shipped
      manikin deid records -o out --pregan pregan/pregan.model
    """
    from manikin.api.pregan import train_pregan
    from manikin.report.pregan import percent

    result = train_pregan(output, **settings)
    click.echo(f"{'Balanced accuracy':<20}{'Images':>8}{'Notes':>8}")
    for arm in result.arms:
        figures = (percent(scores.balanced_accuracy) for scores in (arm.images, arm.notes))
        click.echo(f"  {arm.discriminators:<18}" + "".join(f"{figure:>8}" for figure in figures))
    click.echo(f"The model is {output / 'pregan.model'}, and the report {output / 'report.html'}.")
