"""`deidentify`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from manikin.api.arguments import as_names
from manikin.deid.profiles import DEFAULT_PROFILE, load_profile
from manikin.deid.tables.erosion import Erosion
from manikin.deid.tables.sheets import Wishes
from manikin.deid.text.dates import Order
from manikin.deid.text.rewriting import Style
from manikin.report.deid import Deidentified
from manikin.runtime.errors import ManikinError
from manikin.schema.toml import SchemaFile, read_schema
from manikin.studies.deid import run_deid
from manikin.studies.deid_plan import Plan


def deidentify(
    data: Any,
    output: str | PathLike[str] | None = None,
    *,
    style: Style = "surrogate",
    profile: str = DEFAULT_PROFILE,
    key_file: str | PathLike[str] | None = None,
    date_order: Order | None = None,
    keep: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    keys: str | Sequence[str] = (),
    erode: bool = False,
    k: int | None = None,
    jitter: float | None = None,
    relocate: float | None = None,
    seed: int | None = None,
    text_model: str | PathLike[str] | None = None,
    pregan: str | PathLike[str] | None = None,
    force: bool = False,
    schema: str | PathLike[str] | None = None,
    patient: str | None = None,
    sheet: str | None = None,
    dictionary: str | PathLike[str] | None = None,
    encoding: str | None = None,
) -> Deidentified:
    """Remove what identifies people. `data` is a file, a folder, or a Polars or pandas frame.

    With `output`, that folder is filled as `manikin deid` fills it. The result has `.verdict`,
    `.findings`, `.withheld`, `.key_file` and, for one table, `.data`: a frame of the same library
    as the input. The key never comes from `seed`, which only varies erosion's noise.
    """
    asked: dict[str, Any] = {"k": k, "jitter": jitter, "relocate": relocate}
    asked = {name: value for name, value in asked.items() if value is not None}
    if asked and not erode:
        raise ManikinError(f"--{next(iter(asked))} is a setting of erosion. Add --erode.")
    given = SchemaFile() if schema is None else read_schema(Path(schema))
    parts = (given.columns, *(table.columns for table in given.tables.values()))
    kinds = {name: kind for part in parts for name, kind in part.items()}
    plan = Plan(
        style=style,
        profile=load_profile(profile),
        key_file=_path(key_file),
        order=date_order,
        wishes=Wishes(patient or given.patient, kinds, as_names(keep), as_names(drop)),
        keys=as_names(keys),
        erosion=Erosion(**asked) if erode else None,
        seed=seed,
        text_model=None if text_model is None else str(text_model),
        pregan=_path(pregan),
        schema=_path(schema),
        sheet=sheet,
        dictionary=_path(dictionary),
        encoding=encoding,
    )
    return run_deid(data, plan, _path(output), force)


def _path(path: str | PathLike[str] | None) -> Path | None:
    return None if path is None else Path(path).expanduser()
