"""`manikin attack`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags


@click.command("attack", short_help="Test a method on your data with shadow models.")
@click.argument("source", metavar="INPUT", type=flags.EXISTING_PATH)
@flags.output("DIR", "The folder for report.html and report.json.")
@flags.method
@flags.budget
@click.option("--models", default=100, metavar="N", help="How many shadow models. Default: 100.")
@click.option(
    "--rows",
    type=int,
    metavar="N",
    help="The patients that each learns from. Default: 1,000, or half of a smaller table.",
)
@click.option(
    "--knowledge",
    default="method",
    metavar="NAME",
    help="What the attacker of the verdict has: data, method (the default) or model.",
)
@click.option("--knows-others", is_flag=True, help="The attacker knows every other patient.")
@click.option("--sensitive", multiple=True, metavar="COLUMN", help="The column to guess.")
@click.option("--policy", default="partner", metavar="NAME", help="As for synth. Default: partner.")
@click.option("--pdf", is_flag=True, help="Write report.pdf too.")
@flags.seed
@flags.reading
def command(source: Path, **settings: Any) -> int:
    """Run a method many times on INPUT, with and without its most exposed patients.

    Attackers then try to tell the runs apart. The report gives their success and a lower bound
    on epsilon. The exit status is 1 when the verdict is not pass.

    \b
    Examples:
      manikin attack patients.csv -o attack
      manikin attack patients.csv -o attack --method cart --sensitive hiv --knowledge model
    """
    from manikin.api.attacking import attack

    result = attack(source, **settings)
    click.echo(f"{result!r}\nThe report is in {settings['output'] / 'report.html'}.")
    return int(result.verdict != "pass")
