"""`manikin inspect`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options


@click.command("inspect", short_help="Show the kinds and rules found in a table, and why.")
@click.argument("source", metavar="INPUT", type=options.EXISTING_PLACE)
@options.output("FILE", "Save the schema, to edit and pass to --schema.", required=False)
@options.reading
def command(source: Path | str, output: Path | None, force: bool, **reading: Any) -> None:
    """Show what Manikin infers about INPUT: each column's kind, and the rules between columns.

    \b
    Examples:
      manikin inspect patients.csv
      manikin inspect patients.xlsx --sheet Admissions -o schema.toml
    """
    from manikin.api.models import inspect
    from manikin.runtime.atomic import check_output_file
    from manikin.studies.inputs import files_read

    if output:
        check_output_file(output, force=force, inputs=files_read(source, reading))
    inspection = inspect(source, **reading)
    if output:
        inspection.save(output)
    click.echo(inspection)
    if output:
        click.echo(f"\nSaved {output}. Edit it, then pass it with --schema.")
