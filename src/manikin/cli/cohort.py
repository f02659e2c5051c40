"""`manikin cohort`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags


@click.command("cohort", short_help="Build patients from published figures, with no real data.")
@click.argument("profile")
@flags.output("OUTPUT", "A file; for a pathway, a folder or a database.", to=flags.PLACE)
@click.option("--rows", default=200, metavar="N", help="How many patients. Default: 200.")
@flags.notes
@flags.seed
def command(output: Path | str, force: bool, **settings: Any) -> None:
    """Build a cohort from PROFILE: a .toml or .xlsx file, or uveitis, myasthenia or bowel-cancer.

    \b
    Examples:
      manikin cohort uveitis -o base.csv
      manikin cohort mine.xlsx -o large.parquet --rows 1000000 --seed 1
      manikin cohort bowel-cancer -o pathway --notes letter.txt
    """
    from manikin.api.cohorts import build_cohort
    from manikin.files.databases.address import shown

    cohort = build_cohort(**settings)
    card = cohort.write(output, force=force)
    click.echo(f"{cohort!r}\nWrote {shown(output)}{f', with the card {card}' if card else ''}.")
