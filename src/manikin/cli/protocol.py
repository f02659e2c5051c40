"""`manikin protocol`."""

from typing import Any

import click

from manikin.cli import options as flags


def _as_sizes(_: click.Context, __: click.Parameter, text: str) -> list[int]:
    try:
        return [] if text == "none" else [int(size) for size in text.split(",")]
    except ValueError:
        raise click.BadParameter("write sizes as 1000,2000 or none.") from None


@click.command("protocol", short_help="Build a cohort, grow it with a method, and study it.")
@click.argument("profile")
@flags.output("DIR", "The folder for the data, the review pages and the report.")
@flags.method
@click.option("--rows", default=2000, metavar="N", help="Rows to generate. Default: 2,000.")
@click.option("--base-rows", default=200, metavar="N", help="Rows to learn from. Default: 200.")
@click.option(
    "--rebalance", metavar="CONDITION", help="The small class, or none. Default: the profile's."
)
@click.option(
    "--sizes",
    default=",".join(map(str, range(1000, 10_001, 1000))),
    metavar="N,N",
    callback=_as_sizes,
    help="Of the consistency study's sets, or none. Default: 1,000 to 10,000.",
)
@click.option("--runs", default=1, metavar="N", help="Sets of each size. Default: 1.")
@click.option(
    "--ratings",
    multiple=True,
    type=flags.EXISTING_PATH,
    metavar="FILE",
    help="Ratings of an earlier run's pages, or a folder of them. May be repeated.",
)
@click.option("--seed", default=0, metavar="N", help="Default: 0, so that a run can be repeated.")
def command(**settings: Any) -> int:
    """Run the protocol of Sliman et al. on PROFILE, a file or a built-in name. The method is
    cart unless you name another; the paper's is medwgan.

    Reviews that have no ratings are marked as not done. Send out the pages in DIR/review, one step
    at a time, and run it again with --ratings. The exit status is 1 when a check fails.

    \b
    Examples:
      manikin protocol uveitis -o study --method medwgan
      manikin protocol uveitis -o study --method medwgan --ratings returned --force
    """
    from manikin.api.cohorts import run_protocol

    result = run_protocol(**settings)
    click.echo(f"{result!r}\nThe report is in {settings['output'] / 'report.html'}.")
    return int(result.verdict != "pass")
