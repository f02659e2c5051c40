"""`manikin deid`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags


@click.command("deid", short_help="Remove what identifies people from tables, notes and images.")
@click.argument("source", metavar="INPUT", type=flags.EXISTING_PATH)
@flags.output("DIR", "The folder for the release, the report and the key.")
@click.option(
    "--style",
    default="surrogate",
    metavar="NAME",
    help="What replaces an identifier in text: surrogate (the default), tag or mask.",
)
@click.option(
    "--profile",
    default="shift",
    metavar="NAME",
    help="For dates and postcodes: shift (the default), month or safe-harbor.",
)
@click.option(
    "--key-file",
    type=flags.PATH,
    metavar="FILE",
    help="The same key gives the same pseudonyms and date shifts. It is made if it is not there.",
)
@click.option(
    "--date-order", metavar="dmy|mdy", help="How to read 03/04/2021, if nothing shows it."
)
@click.option("--drop", multiple=True, metavar="COLUMN", help="Empty a column. May be repeated.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Release a column as it is.")
@click.option(
    "--keys",
    multiple=True,
    metavar="COLUMN",
    help="What a stranger may know, for the risk and --erode. Default: age, sex and the like.",
)
@click.option("--erode", is_flag=True, help="Blur one table until k patients share each look.")
@click.option("--k", type=int, metavar="N", help="Erosion's k. Default: 5.")
@click.option("--jitter", type=float, metavar="SHARE", help="Erosion's noise. Default: 0.1.")
@click.option("--relocate", type=float, metavar="SHARE", help="Patients moved. Default: 0.05.")
@click.option("--seed", type=int, metavar="N", help="Varies erosion's noise, and never the key.")
@click.option("--text-model", metavar="NAME", help="Add a Hugging Face tagger, by name or folder.")
@click.option(
    "--pregan", type=flags.PATH, metavar="MODEL", help="Add a PrEGAN model, or `shipped`."
)
@flags.table
def command(source: Path, **settings: Any) -> int:
    """De-identify INPUT: a file, or a folder that mixes tables, notes and images.

    Each patient gets one pseudonym and one date shift throughout. Only DIR/release may be shared.
    If a file cannot be cleaned it is withheld, the others go on, and the exit status is 1.

    \b
    Examples:
      manikin deid export -o out
      manikin deid notes.jsonl -o out --style tag --key-file study.key
      manikin deid patients.csv -o out --profile safe-harbor
      manikin deid patients.csv -o out --erode --k 10
    """
    from manikin.api.deidentifying import deidentify

    result = deidentify(source, **settings)
    click.echo(repr(result))
    return int(result.verdict != "pass")
