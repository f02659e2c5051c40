"""`audit`."""

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike
from typing import Any

from manikin.api.arguments import as_names
from manikin.evaluation.comparison import Roles
from manikin.evaluation.policy import DEFAULT_POLICY, DEFAULT_PURPOSE
from manikin.schema.dataset import TableSchema
from manikin.studies.audit import Audit, run_audit


def audit(
    real: Any,
    synthetic: Any,
    *,
    holdout: Any = None,
    target: str | None = None,
    sensitive: str | Sequence[str] = (),
    time: str | None = None,
    event: str | None = None,
    keys: str | Sequence[str] = (),
    covariates: str | Sequence[str] = (),
    protected: str | Sequence[str] = (),
    explained_by: str | Sequence[str] = (),
    reference: str | Sequence[str] = (),
    favourable: str | None = None,
    policy: str | PathLike[str] = DEFAULT_POLICY,
    purpose: str = DEFAULT_PURPOSE,
    seed: int = 0,
    schema: str | PathLike[str] | TableSchema | None = None,
    patient: str | None = None,
    sheet: str | None = None,
    dictionary: str | PathLike[str] | None = None,
    encoding: str | None = None,
    code_prefix: int | None = None,
) -> Audit:
    """Compare two tables, each a path or a Polars or pandas frame.

    `holdout` is other real patients, whom the generator never saw; without it the verdict is
    never a pass. The result has `.verdict`, `.findings` and `.save(folder)`.
    """
    roles = named_roles(
        target,
        sensitive,
        time,
        event,
        keys,
        covariates,
        protected,
        explained_by,
        reference,
        favourable,
    )
    reading = {"sheet": sheet, "dictionary": dictionary, "encoding": encoding}
    return run_audit(
        real,
        synthetic,
        holdout,
        roles=roles,
        policy=policy,
        purpose=purpose,
        seed=seed,
        reading={"schema": schema, "patient": patient, "code_prefix": code_prefix, **reading},
    )


def named_roles(*given: Any) -> Roles:
    """From the fields of Roles in their order, where one name may stand for a list of one."""
    pairs = zip(fields(Roles), given, strict=True)
    named: dict[str, Any] = {
        role.name: as_names(one) if role.default == () else None if one is None else str(one)
        for role, one in pairs
    }
    return Roles(**named)
