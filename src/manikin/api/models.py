"""`inspect` and `fit`."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from manikin.runtime.randomness import choose_seed
from manikin.schema.dataset import TableSchema
from manikin.studies.choosing import Choice
from manikin.studies.inputs import open_input
from manikin.studies.inspection import Inspection, describe
from manikin.synthesis.fitting import fit_model
from manikin.synthesis.model import Model


def fit(
    data: Any,
    *,
    method: str | None = None,
    options: Mapping[str, object] | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    seed: int | None = None,
    schema: str | PathLike[str] | TableSchema | None = None,
    patient: str | None = None,
    sheet: str | None = None,
    dictionary: str | PathLike[str] | None = None,
    encoding: str | None = None,
) -> Model:
    """Learn from every row of `data`: a path, or a Polars or pandas frame."""
    choice = Choice(method, options or {}, epsilon=epsilon, delta=delta)
    seed = choose_seed(seed)
    opened = open_input(
        data, schema=schema, patient=patient, sheet=sheet, dictionary=dictionary, encoding=encoding
    )
    model = fit_model(opened.dataset, choice.generator(opened.dataset), opened.storages, seed)
    model.inputs.extend(opened.files)
    return model


def inspect(
    data: Any,
    *,
    schema: str | PathLike[str] | TableSchema | None = None,
    patient: str | None = None,
    sheet: str | None = None,
    dictionary: str | PathLike[str] | None = None,
    encoding: str | None = None,
) -> Inspection:
    """The kinds and rules found in `data`, with reasons. Print it, or save it to edit it."""
    reading: dict[str, Any] = {"sheet": sheet, "dictionary": dictionary, "encoding": encoding}
    return describe(open_input(data, schema=schema, patient=patient, strict=False, **reading))
