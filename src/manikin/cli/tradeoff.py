"""`manikin tradeoff`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags


@click.command("tradeoff", short_help="Plot likeness and attack success against epsilon.")
@click.argument("source", metavar="INPUT", type=flags.EXISTING_PLACE)
@flags.output("DIR", "The folder for report.html and report.json.")
@click.option("--epsilons", default="0.3,1,3,10", metavar="A,B,C", help="Default: 0.3,1,3,10.")
@click.option("--delta", type=float, metavar="D", help="As for synth.")
@flags.method
@click.option("--target", metavar="COLUMN", help="A column to predict, as a test of usefulness.")
@click.option("--pdf", is_flag=True, help="Write report.pdf too.")
@flags.seed
@flags.reading
def command(source: Path | str, **settings: Any) -> int:
    """Fit a private method on INPUT at several epsilons, to help you choose one.

    Nothing is released. The exit status is 1 if an attack beats the guarantee, or cannot be run.

    \b
    Examples:
      manikin tradeoff patients.csv -o weighed
      manikin tradeoff patients.csv -o weighed --schema public.toml --epsilons 0.5,1,2 --target died
    """
    from manikin.api.weighing import tradeoff

    result = tradeoff(source, **settings)
    click.echo(f"{result!r}\nThe plots are in {settings['output'] / 'report.html'}.")
    return int(result.verdict != "pass")
