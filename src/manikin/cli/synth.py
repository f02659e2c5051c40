"""`manikin synth`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags
from manikin.cli.audit import judging


@click.command("synth", short_help="Make a synthetic table, audit it, and release it if it passes.")
@click.argument("source", metavar="INPUT", type=flags.EXISTING_PLACE)
@flags.output("DIR", "The folder for the release and the report.")
@flags.rows
@flags.notes
@flags.method
@flags.budget
@flags.seed
@judging
@click.option("--origin", default="", metavar="TEXT", help="Where the data is from, for the card.")
@flags.reading
def command(source: Path | str, **settings: Any) -> int:
    """Learn from INPUT, make new rows, attack them, and give a verdict.

    On a pass the data and its card go to DIR/release, the only folder that may be shared.
    Otherwise they go to DIR/withheld, and the exit status is 1.

    \b
    Examples:
      manikin synth patients.csv -o out
      manikin synth patients.xlsx -o out --sensitive hiv --policy public --pdf
      manikin synth patients.csv -o out --purpose ml --target died --seed 1
    """
    from manikin.api.synthesis import synthesize

    result = synthesize(source, **settings)
    click.echo(repr(result))
    return int(result.verdict != "pass")
