"""`compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

from manikin.api.auditing import named_roles
from manikin.evaluation.comparison import Roles
from manikin.evaluation.policy import DEFAULT_POLICY, DEFAULT_PURPOSE, load_policy
from manikin.runtime.randomness import choose_seed
from manikin.studies.choosing import Choice
from manikin.studies.compare import Contest, MethodComparison, run_compare
from manikin.studies.synth import Plan


def compare(
    data: Any,
    output: str | PathLike[str] | None = None,
    *,
    methods: str | Sequence[str] = (),
    options: Mapping[str, object] | None = None,
    epsilon: float | None = None,
    delta: float | None = None,
    seeds: int = 2,
    seed: int | None = None,
    policy: str | PathLike[str] = DEFAULT_POLICY,
    purpose: str = DEFAULT_PURPOSE,
    pdf: bool = False,
    force: bool = False,
    **settings: Any,
) -> MethodComparison:
    """Audit several methods, such as `["copula", "boosted:trees=50"]`, and recommend one.

    The result has `.recommended`, `.trials` and `.save(folder)`. `settings` are the named columns
    and the options for reading that `synthesize` takes.
    """
    roles = named_roles(*(settings.pop(role.name, role.default) for role in fields(Roles)))
    labels = methods.split(",") if isinstance(methods, str) else methods
    contest = Contest(
        [label.strip() for label in labels if label.strip()],
        options or {},
        {"epsilon": epsilon, "delta": delta},
        seeds,
    )
    plan = Plan(
        choice=Choice(purpose=purpose, roles=roles),
        policy=load_policy(str(policy)),
        purpose=purpose,
        seed=choose_seed(seed),
        roles=roles,
    )
    result = run_compare(
        data, contest, plan, settings, None if output is None else Path(output), force
    )
    if output is not None:
        result.save(output, pdf=pdf, force=force)
    return result
