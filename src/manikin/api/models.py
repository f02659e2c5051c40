"""`inspect` and `fit`."""

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from manikin.api.arguments import as_names
from manikin.evaluation.comparison import Roles
from manikin.evaluation.policy import DEFAULT_PURPOSE
from manikin.schema.dataset import TableSchema
from manikin.studies.choosing import Choice
from manikin.studies.fit import run_fit
from manikin.studies.inputs import open_input
from manikin.studies.inspection import Inspection, describe
from manikin.studies.training import collapse_notes
from manikin.synthesis.model import Model


def fit(
    data: Any,
    *,
    method: str | None = None,
    options: Mapping[str, object] | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    seed: int | None = None,
    continue_from: Model | str | PathLike[str] | None = None,
    purpose: str = DEFAULT_PURPOSE,
    target: str | None = None,
    protected: str | Sequence[str] = (),
    explained_by: str | Sequence[str] = (),
    schema: str | PathLike[str] | TableSchema | None = None,
    patient: str | None = None,
    sheet: str | None = None,
    dictionary: str | PathLike[str] | None = None,
    encoding: str | None = None,
    code_prefix: int | None = None,
) -> Model:
    """Learn from every row of `data`: a path, or a Polars or pandas frame.

    With `continue_from`, a neural model or its file, a copy of that model goes on learning.
    """
    roles = Roles(target, protected=as_names(protected), explained_by=as_names(explained_by))
    reading = {"sheet": sheet, "dictionary": dictionary, "encoding": encoding}
    choice = Choice(
        method, options or {}, epsilon=epsilon, delta=delta, purpose=purpose, roles=roles
    )
    model, _ = run_fit(
        data,
        choice,
        seed,
        {"schema": schema, "patient": patient, "code_prefix": code_prefix, **reading},
        start=continue_from,
    )
    for note in collapse_notes(model):
        warnings.warn(note, stacklevel=2)
    return model


def inspect(
    data: Any,
    *,
    schema: str | PathLike[str] | TableSchema | None = None,
    patient: str | None = None,
    sheet: str | None = None,
    dictionary: str | PathLike[str] | None = None,
    encoding: str | None = None,
    code_prefix: int | None = None,
) -> Inspection:
    """The kinds and rules found in `data`, with reasons. Print it, or save it to edit it."""
    reading: dict[str, Any] = {"sheet": sheet, "dictionary": dictionary, "encoding": encoding}
    return describe(
        open_input(
            data, schema=schema, patient=patient, code_prefix=code_prefix, strict=False, **reading
        )
    )
