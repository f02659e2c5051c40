"""`manikin profile`."""

from pathlib import Path

import click

from manikin.cli import options as flags


@click.command("profile", short_help="Check a disease's profile, convert it, or start one.")
@click.argument("profile", default="template")
@flags.output("FILE", "Save it as .xlsx or .toml.", required=False)
def command(profile: str, output: Path | None, force: bool) -> None:
    """Check PROFILE: a .toml or .xlsx file, or uveitis, myasthenia or bowel-cancer.

    With no PROFILE it is a template to fill in.

    \b
    Examples:
      manikin profile -o new.xlsx
      manikin profile uveitis -o uveitis.xlsx
      manikin profile edited.xlsx
    """
    from manikin.api.cohorts import open_profile

    click.echo(repr(open_profile(profile, output, force=force)))
    if output:
        click.echo(f"Saved {output}. Edit it, then run `manikin cohort {output} -o cohort.csv`.")
