"""`manikin fit`."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags


@click.command("fit", short_help="Learn a model from a table.")
@click.argument("source", metavar="INPUT", type=flags.EXISTING_PLACE)
@flags.output("MODEL", "The model file to write.")
@flags.method
@click.option(
    "--continue",
    "start",
    type=flags.EXISTING_PATH,
    metavar="MODEL",
    help="A neural model that goes on learning, from the new rows in INPUT.",
)
@flags.budget
@flags.seed
@flags.purpose
@flags.aiming
@flags.reading
def command(
    source: Path | str,
    output: Path,
    force: bool,
    method: str | None,
    options: dict[str, str],
    start: Path | None,
    epsilon: float | None,
    delta: float | None,
    seed: int | None,
    purpose: str,
    target: str | None,
    protected: tuple[str, ...],
    explained_by: tuple[str, ...],
    **reading: Any,
) -> None:
    """Learn from every row of INPUT, and save a model that holds no real row.

    \b
    Examples:
      manikin fit patients.csv -o patients.model
      manikin fit visits.sav -o visits.model --patient mrn --seed 1
      manikin fit patients.csv -o private.model --epsilon 1
    """
    from manikin.evaluation.comparison import Roles
    from manikin.runtime.atomic import check_output_file
    from manikin.studies.choosing import Choice
    from manikin.studies.fit import is_schema_file, run_fit
    from manikin.studies.inputs import files_read
    from manikin.studies.private import ledger_lines
    from manikin.studies.training import collapse_notes

    roles = Roles(target, protected=protected, explained_by=explained_by)
    choice = Choice(method, options, epsilon=epsilon, delta=delta, purpose=purpose, roles=roles)
    inputs = [*files_read(source, reading), *choice.files, *filter(None, [start])]
    check_output_file(output, force=force, inputs=inputs)
    model, notes = run_fit(source, choice, seed, reading, _import_lightgbm_alone, start)
    model.save(output)
    schemas = [form.written().schema for form in model.body.forms().values()]
    columns, rules = (
        sum(len(one.columns) for one in schemas),
        sum(len(one.rules) for one in schemas),
    )
    origin = "the schema" if is_schema_file(source) else f"{model.rows:,} patients"
    click.echo(f"Learned from {origin} (columns: {columns}, rules: {rules}).")
    guarantee = ledger_lines(model.ledger) if model.ledger else []
    for sentence in (*guarantee, *notes, *model.protections(), *collapse_notes(model)):
        click.echo(f"  {sentence}")
    click.echo(f"Saved {output}. Draw rows from it with `manikin sample`.")


def _import_lightgbm_alone(method: str) -> None:
    """LightGBM loads these optional packages if it can, which takes longer than a small fit."""
    if method not in ("boosted", "causal", "code-chain"):
        return
    hidden = [name for name in ("sklearn", "pandas") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module("lightgbm")
    finally:
        for name in hidden:
            del sys.modules[name]
