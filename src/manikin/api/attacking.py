"""`attack`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from manikin.api.arguments import as_names
from manikin.evaluation.policy import DEFAULT_POLICY, load_policy
from manikin.runtime.randomness import choose_seed
from manikin.studies.attack import MethodAudit, Threat, run_attack
from manikin.studies.choosing import Choice


def attack(
    data: Any,
    output: str | PathLike[str] | None = None,
    *,
    method: str | None = None,
    options: Mapping[str, object] | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    models: int = 100,
    rows: int | None = None,
    knowledge: str = "method",
    knows_others: bool = False,
    sensitive: str | Sequence[str] = (),
    policy: str | PathLike[str] = DEFAULT_POLICY,
    seed: int | None = None,
    pdf: bool = False,
    force: bool = False,
    **reading: Any,
) -> MethodAudit:
    """Attack a method with shadow models. `data` is a path, or a Polars or pandas frame.

    The result has `.verdict`, `.findings` and `.save(folder)`. `reading` takes `schema`,
    `patient`, `sheet`, `dictionary` and `encoding`, as `fit` does.
    """
    threat = Threat(
        choice=Choice(method, options or {}, epsilon=epsilon, delta=delta),
        policy=load_policy(str(policy)),
        seed=choose_seed(seed),
        knowledge=knowledge,
        knows_others=knows_others,
        models=models,
        patients=rows,
        sensitive=as_names(sensitive),
    )
    return run_attack(data, threat, reading, None if output is None else Path(output), pdf, force)
