"""`manikin review`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags


@click.command("review", short_help="Have clinicians rate patients, and merge their ratings.")
@click.argument("data", type=flags.EXISTING_PATH)
@click.argument("ratings", nargs=-1, type=flags.EXISTING_PATH)
@flags.output("OUTPUT", "The page to write, ending in .html; with RATINGS, a folder.")
@click.option("--profile", metavar="PROFILE", help="For its labels, levels and rules.")
@click.option("--rows", default=200, metavar="N", help="How many patients to show. Default: 200.")
@click.option("--by", metavar="COLUMN", help="Show each class of this column in its share.")
@flags.seed
def command(
    data: Path, ratings: tuple[Path], output: Path, profile: str | None, force: bool, **page: Any
) -> None:
    """Put a sample of DATA on one offline page, to send to clinicians.

    With the RATINGS files that they send back, write a report and the accepted rows.

    \b
    Examples:
      manikin review base.csv -o review.html --profile uveitis --by etiology --rows 100
      manikin review base.csv ratings-*.json -o reviewed --profile uveitis
    """
    from manikin.api.cohorts import merge_ratings, review

    if ratings:
        result = merge_ratings(data, ratings, output, profile=profile, force=force)
        click.echo(f"{result!r}\nWrote {output / result.file_name} and {output / 'report.html'}.")
    elif output.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("End the page's name in .html, or give RATINGS files to merge.")
    else:
        review(data, output, profile=profile, force=force, **page)
        click.echo(
            f"Wrote {output}, which shows its rows in full. When the ratings come back, run:\n"
            f"  manikin review {data} RATINGS... -o reviewed"
            + (f" --profile {profile}" if profile else "")
        )
