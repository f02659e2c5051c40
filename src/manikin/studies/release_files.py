"""Writes the data of a release in the input's shape, and reads that very data back."""

from pathlib import Path

from manikin.files.folders import read_tables
from manikin.runtime.errors import ManikinError
from manikin.schema.codes.unpacking import code_sets
from manikin.schema.dataset import LONE_TABLE, Dataset
from manikin.studies.inputs import Input, read_like
from manikin.studies.linked_matching import match_tables
from manikin.studies.matching import Match
from manikin.synthesis.model import Model
from manikin.synthesis.notes.template import Template


def write_release(
    model: Model, folder: Path, rows: int | None, seed: int, notes: Template | None
) -> Path:
    """Gives the file, or the folder if the input was one."""
    storage = next(iter(model.body.forms().values())).storage
    if storage.format == "database":
        path = folder / "synthetic.sqlite"
    else:
        path = (
            folder if storage.name or storage.partitioned else folder / f"synthetic{storage.suffix}"
        )
    model.write(path, rows, seed, notes=notes)
    return path


def read_back(path: Path, opened: Input, model: Model, *, noted: bool) -> Dataset:
    """Without the notes, which hold nothing but their template and the other columns."""
    storage = next(iter(model.body.forms().values())).storage
    if opened.dataset.places:
        return match_tables(opened, read_tables(path), "release").dataset
    real = opened.dataset.table
    encoding = storage.dialect.encoding if storage.format == "delimited" else None
    source = read_like(path, real.schema, "release", encoding)
    if source.frame.width != real.frame.width + noted:
        raise ManikinError(
            "The synthetic file reads back with other columns, so it cannot be checked. Give the "
            "input as CSV with a header, or as Parquet."
        )
    names = dict(zip(real.frame.columns, source.frame.columns, strict=False))
    names |= {name: name for name in code_sets(real.schema)}  # they come after the notes
    return Dataset({LONE_TABLE: Match(source, names, [], []).table(real)})
