"""`synthesize`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from manikin.api.auditing import named_roles
from manikin.evaluation.policy import DEFAULT_POLICY, DEFAULT_PURPOSE, load_policy
from manikin.runtime.randomness import choose_seed
from manikin.studies.choosing import Choice
from manikin.studies.fit import is_schema_file
from manikin.studies.from_schema import synth_schema
from manikin.studies.synth import Plan, Synthesis, run_synth
from manikin.synthesis.notes.template import read_template


def synthesize(
    data: Any,
    output: str | PathLike[str] | None = None,
    *,
    rows: int | None = None,
    method: str | None = None,
    options: Mapping[str, object] | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    seed: int | None = None,
    policy: str | PathLike[str] = DEFAULT_POLICY,
    purpose: str = DEFAULT_PURPOSE,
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
    origin: str = "",
    notes: str | PathLike[str] | None = None,
    pdf: bool = False,
    force: bool = False,
    **reading: Any,
) -> Synthesis:
    """Fit, sample and audit. `data` is a path, or a Polars or pandas frame.

    The result has `.verdict`, `.findings`, `.model` and, on a pass, `.data`: a frame of the same
    library as the input. With `output`, that folder is filled as `manikin synth` fills it.
    `reading` takes `schema`, `patient`, `sheet`, `dictionary` and `encoding`, as `fit` does.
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
    plan = Plan(
        choice=Choice(method, options or {}, purpose, epsilon, delta, roles=roles),
        policy=load_policy(str(policy)),
        purpose=purpose,
        seed=choose_seed(seed),
        any_seed=seed is None,
        roles=roles,
        rows=rows,
        origin=origin,
        notes=read_template(notes),
    )
    folder = None if output is None else Path(output)
    if is_schema_file(data):
        return synth_schema(Path(data), plan, folder, pdf, force)
    return run_synth(data, plan, reading, folder, pdf, force)
