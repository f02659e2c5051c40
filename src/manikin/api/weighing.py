"""`tradeoff`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from manikin.evaluation.comparison import Roles
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import choose_seed
from manikin.studies.choosing import Choice
from manikin.studies.tradeoff import Tradeoff, run_tradeoff


def tradeoff(
    data: Any,
    output: str | PathLike[str] | None = None,
    *,
    epsilons: str | Sequence[float] = (0.3, 1, 3, 10),
    delta: float | None = None,
    method: str | None = None,
    options: Mapping[str, object] | None = None,
    target: str | None = None,
    seed: int | None = None,
    pdf: bool = False,
    force: bool = False,
    **reading: Any,
) -> Tradeoff:
    """Plot likeness and attack success against epsilon. `data` is a path or a frame.

    The result has `.points` and `.save(folder)`. `reading` takes `schema`, `patient`, `sheet`,
    `dictionary` and `encoding`, as `fit` does.
    """
    try:
        values = set(map(float, epsilons.split(",") if isinstance(epsilons, str) else epsilons))
    except ValueError:
        raise ManikinError("Cannot read the epsilons. Write them as 0.3,1,3,10.") from None
    choices = [
        Choice(method, options or {}, epsilon=epsilon, delta=delta, roles=Roles(target))
        for epsilon in sorted(values)
    ]
    folder = None if output is None else Path(output)
    result = run_tradeoff(data, choices, choose_seed(seed), reading, folder, force)
    if output is not None:
        result.save(output, pdf=pdf, force=force)
    return result
