"""`manikin compare`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags
from manikin.cli.audit import judging


@click.command("compare", short_help="Try several methods on your data, and recommend one.")
@click.argument("source", metavar="INPUT", type=flags.EXISTING_PLACE)
@flags.output("DIR", "The folder for report.html and report.json.")
@click.option(
    "--methods",
    default="",
    metavar="A,B,C",
    help="Each may have settings: boosted:trees=50. Default: independent,copula,bayesnet,boosted.",
)
@flags.method_options
@click.option("--seeds", default=2, metavar="N", help="How many runs of each. Default: 2.")
@flags.budget
@flags.seed
@judging
@flags.reading
def command(source: Path | str, **settings: Any) -> int:
    """Show each method's likeness, usefulness, privacy and time on INPUT.

    It recommends the simplest that meets the purpose and the policy on half of the patients, and
    confirms that on the other half. The exit status is 1 when none is confirmed.

    \b
    Examples:
      manikin compare patients.csv -o compared --target died
      manikin compare patients.csv -o compared --methods cart,boosted,vae,aim:epsilon=3 --seeds 3
    """
    from manikin.api.comparing import compare

    result = compare(source, **settings)
    click.echo(f"{result!r}\nThe report is in {settings['output'] / 'report.html'}.")
    return int(result.verdict != "pass")
