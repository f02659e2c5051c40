"""`manikin ui`."""

import click


@click.command("ui", short_help="Do it all on a page in your browser.")
@click.option(
    "--port", type=click.IntRange(1024, 65535), metavar="N", help="Default: any that is free."
)
@click.option(
    "--max-upload",
    type=click.IntRange(1),
    default=2000,
    metavar="MB",
    help="The most that the files of one job may weigh. Default: 2,000.",
)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def command(port: int | None, max_upload: int, no_browser: bool) -> None:
    """Open a page that synthesises, audits, de-identifies and builds cohorts.

    Only this computer can reach it. Its copies of your files, and its results, are deleted when
    it ends, so download what you want to keep.

    \b
    Examples:
      manikin ui
      manikin ui --no-browser --port 8765 --max-upload 10000
    """
    from manikin.runtime.extras import require

    for module in ("flask", "waitress"):
        require(module, extra="ui", needed_for="The page")
    from manikin.web.server import serve

    serve(port or 0, max_upload, click.echo, None if no_browser else click.launch)
