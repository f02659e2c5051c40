"""`manikin sample`."""

from pathlib import Path

import click

from manikin.cli import options


@click.command("sample", short_help="Draw synthetic rows from a model.")
@click.argument("source", metavar="MODEL", type=options.EXISTING_PATH)
@options.output(
    "OUTPUT",
    "A file, whose ending picks the format; a folder; or a database URL.",
    to=options.PLACE,
)
@options.rows
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Only rows with this value, or in a range: age=40..65 or 'age>=65'. May be repeated.",
)
@click.option("--balance", metavar="COLUMN", help="Give each class of this column an equal share.")
@options.notes
@click.option(
    "--do",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="In a causal model, set this for everyone. Only its effects follow. May be repeated.",
)
@options.seed
def command(
    source: Path,
    output: Path | str,
    force: bool,
    rows: int | None,
    where: tuple[str, ...],
    balance: str | None,
    do: tuple[str, ...],
    notes: Path | None,
    seed: int | None,
) -> None:
    """Draw new rows from MODEL. They are not audited: use `manikin synth` for a release.

    \b
    Examples:
      manikin sample patients.model -o synthetic.csv --rows 10000
      manikin sample patients.model -o older.parquet --where sex=F --where age=65..
      manikin sample patients.model -o training.csv --balance death
      manikin sample hospital.model -o postgresql://analyst@localhost/test
    """
    from manikin.files.databases.address import shown
    from manikin.runtime.wording import counted
    from manikin.synthesis.model import load

    model = load(source)
    model.inputs.append(source)
    model.write(output, rows, seed, where=where, balance=balance, do=do, notes=notes, force=force)
    click.echo(f"Wrote {counted(rows or model.rows, 'synthetic patient')} to {shown(output)}.")
