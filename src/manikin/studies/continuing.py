"""Reads new rows as a saved model knows them, and has it go on learning."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from manikin.evaluation.wording import listed
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import LONE_TABLE, Dataset
from manikin.studies.choosing import Choice
from manikin.studies.inputs import files_read, read_like
from manikin.studies.matching import match_columns
from manikin.studies.training import lasting_seed
from manikin.synthesis.continuing import continuable, continue_model
from manikin.synthesis.model import Model, load

_EXAMPLE_ROWS = 2000


def run_continued(
    data: Any,
    start: Model | str | PathLike[str],
    choice: Choice,
    seed: int | None,
    reading: Mapping[str, Any],
) -> tuple[Model, tuple[str, ...]]:
    """The new model, and notes on how the data was read. `start` is left as it is."""
    earlier = start if isinstance(start, Model) else load(start)
    body, method = continuable(earlier), earlier.generator.name
    if choice.fixed not in (None, method):
        raise ManikinError(f"The model stays a {method}. Leave out --method and --epsilon.")
    for option in "schema", "patient", "code_prefix":
        if reading.get(option) is not None:
            flag = option.replace("_", "-")
            raise ManikinError(f"The model has settled its columns already. Leave out --{flag}.")
    file_options = {name: reading.get(name) for name in ("encoding", "sheet", "dictionary")}
    source = read_like(data, body.schema, "new table", **file_options)
    # The real rows are gone, so drawn ones show how the columns are written.
    example = earlier.sample_table(_EXAMPLE_ROWS, 0)
    match = match_columns(example, body.storage, source, "new table")
    if absent := [name for name in body.schema.columns if name not in match.names]:
        raise ManikinError(f"The new table lacks {listed(absent)}. Give it the model's columns.")
    dataset = Dataset({LONE_TABLE: match.table(example)})
    with lasting_seed(seed, dataset, earlier.generator) as seed:
        model = continue_model(earlier, dataset, seed, choice.options)
    model.inputs.extend([*earlier.inputs, *files_read(data, reading)])
    return model, (*source.notes, *match.notes)
