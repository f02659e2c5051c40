"""`manikin sample`."""

from pathlib import Path

import click

from manikin.cli import options


@click.command("sample", short_help="Draw synthetic rows from a model.")
@click.argument("source", metavar="MODEL", type=options.EXISTING_PATH)
@options.output("OUTPUT", "The file to write. Its ending picks the format.")
@options.rows
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Only rows with this value, or in a range: age=40..65 or 'age>=65'. May be repeated.",
)
@click.option("--balance", metavar="COLUMN", help="Give each class of this column an equal share.")
@options.seed
def command(
    source: Path,
    output: Path,
    force: bool,
    rows: int | None,
    where: tuple[str, ...],
    balance: str | None,
    seed: int | None,
) -> None:
    """Draw new rows from MODEL. They are not audited: use `manikin synth` for a release.

    \b
    Examples:
      manikin sample patients.model -o synthetic.csv --rows 10000
      manikin sample patients.model -o older.parquet --where sex=F --where age=65..
      manikin sample patients.model -o training.csv --balance death
    """
    from manikin.runtime.atomic import check_output_file
    from manikin.synthesis.model import load

    check_output_file(output, force=force, inputs=[source])
    model = load(source)
    model.write(output, rows, seed, where=where, balance=balance)
    click.echo(f"Wrote {rows or model.rows:,} synthetic rows to {output}.")
