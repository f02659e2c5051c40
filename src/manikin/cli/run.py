"""`manikin run`."""

from pathlib import Path

import click

from manikin.cli import options as flags


@click.command("run", short_help="Run a whole study from one file, or take it up again.")
@click.argument("study", type=flags.EXISTING_PATH)
@click.option("-o", "--output", type=flags.PATH, metavar="DIR", help="Default: STUDY-results.")
def command(study: Path, output: Path | None) -> int:
    """Run the steps of STUDY. Those that are done, and whose inputs are unchanged, are kept.

    Any other command writes its own study with --save-study. The exit status is 1 when a step's
    verdict is not pass, and 2 when a step failed.

    \b
    Examples:
      manikin run study.toml
      manikin run study.toml --cluster tls://scheduler:8786
    """
    from manikin.studies.runs.running import run_study

    result = run_study(study, output)
    click.echo(repr(result))
    return result.exit_status
