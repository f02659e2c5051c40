"""Fits a model that is meant to be saved."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import structs

from manikin.evaluation.comparison import Roles
from manikin.evaluation.policy import check_purpose
from manikin.evaluation.wording import listed
from manikin.files.source import Storage
from manikin.generators.ladder import check_savable
from manikin.generators.registry import make_generator
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import choose_seed, stream
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.stand_in import guessed_columns, stand_in
from manikin.schema.toml import read_schema
from manikin.studies.choosing import Choice
from manikin.studies.continuing import run_continued
from manikin.studies.inputs import open_input
from manikin.studies.training import lasting_seed
from manikin.synthesis.fitting import fit_model
from manikin.synthesis.model import Model
from manikin.synthesis.table_fitting import fit_table, learn_inventors

_USUAL_ROWS = 1000  # of a model that never saw any


def run_fit(
    data: Any,
    choice: Choice,
    seed: int | None,
    reading: Mapping[str, Any],
    on_method: Callable[[str], None] = lambda _: None,
    start: Model | str | PathLike[str] | None = None,
) -> tuple[Model, tuple[str, ...]]:
    """The model, and notes on how the data was read. `reading` is for `open_input`."""
    check_savable(choice.method)
    check_purpose(choice.purpose)
    if start is not None:
        return run_continued(data, start, choice, seed, reading)
    if is_schema_file(data):
        return fit_schema(Path(data), choice, choose_seed(seed)), ()
    opened = open_input(data, **reading, method=choice.fixed, named=choice.roles.columns)
    if choice.roles != Roles():
        from manikin.studies.roles import check_roles  # it loads the whole audit

        check_roles(choice.roles, opened.dataset)
    generator = choice.generator(opened.dataset)
    on_method(generator.name)
    with lasting_seed(seed, opened.dataset, generator) as seed:
        model = fit_model(opened.dataset, generator, opened.storages, seed)
    model.inputs.extend([*opened.files, *choice.files])
    return model, opened.notes


def is_schema_file(data: Any) -> bool:
    return isinstance(data, str | PathLike) and Path(data).suffix.lower() == ".toml"


def fit_schema(path: Path, choice: Choice, seed: int) -> Model:
    if choice.method not in (None, "structural") or choice.roles != Roles():
        raise ManikinError(
            "A schema has no patients to learn from or to analyse, so it takes only --method "
            "structural and no column's role. Give the data itself, with the schema as --schema."
        )
    generator, file = make_generator("structural", choice.options), read_schema(path)
    if not file.columns:
        raise ManikinError(f"{path} describes no lone table. Give each column a [columns.NAME].")
    schema = TableSchema(columns=file.columns, patient=file.patient, rules=file.rules)
    table = stand_in(schema, stream(seed, "stand-in"))
    body = fit_table(table, generator, Storage(), seed, real_people=False)
    notes = ["No real data was read."]
    if not file.public:
        notes.append("The schema's kinds and rules were first inferred from real data.")
    if guessed := guessed_columns(schema):
        notes.append(f"Made up, for want of bounds or levels in the schema: {listed(guessed, 20)}.")
    # Shown no cells, each inventor takes its usual form.
    inventors = learn_inventors(Table(schema.empty(), schema), seed)
    body = structs.replace(body, rows=_USUAL_ROWS, inventors=inventors, protections=notes)
    model = Model(generator=generator, body=body)
    model.inputs.append(path)
    return model
