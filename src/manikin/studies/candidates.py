"""The methods and settings that `compare` tries, simplest first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from shlex import quote

from manikin.generators.ladder import simplicity
from manikin.generators.registry import METHODS
from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.codes.unpacking import has_codes
from manikin.schema.dataset import Dataset
from manikin.studies.choosing import Choice

MOST_CANDIDATES = 100


@dataclass(frozen=True)
class Candidate:
    label: str
    choice: Choice

    @property
    def flags(self) -> str:
        """Those that make `synth` use it."""
        choice = self.choice
        budget = {"epsilon": choice.epsilon, "delta": choice.delta}
        parts = [f"--set {quote(f'{option}={value}')}" for option, value in choice.options.items()]
        parts += [f"--{name} {value:g}" for name, value in budget.items() if value is not None]
        return " ".join([f"--method {choice.method}", *parts])


def usual_methods(dataset: Dataset, epsilon: float | None) -> list[str]:
    if epsilon is not None:
        return ["mst", "aim"]
    if has_codes(dataset):
        return ["independent", "code-chain"]
    return ["independent", "copula", "bayesnet", "boosted"]


def candidates(
    labels: Sequence[str],
    options: Mapping[str, object],
    budget: Mapping[str, float | None],
    common: Choice,
) -> list[Candidate]:
    """A label is a method and its own settings, as in boosted:trees=50.

    Each of `options` goes to every method that has it.
    """
    if len(labels) > MOST_CANDIDATES:
        raise ManikinError(f"Cannot compare over {MOST_CANDIDATES} methods. Name fewer.")
    found = [_candidate(label, options, budget, common) for label in dict.fromkeys(labels)]
    known = {
        option for one in found for option in METHODS[str(one.choice.method)].__struct_fields__
    }
    for option in options.keys() - known:
        raise unknown("option of these methods", option, sorted(known))
    return sorted(found, key=lambda one: simplicity(str(one.choice.method)))


def _candidate(
    label: str, options: Mapping[str, object], budget: Mapping[str, float | None], common: Choice
) -> Candidate:
    method, *settings = (part.strip() for part in label.split(":"))
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if any("=" not in setting for setting in settings):
        raise ManikinError(f"Cannot read {label!r}. Write a method's settings as boosted:trees=50.")
    own: dict[str, object] = {
        o: v for o, v in options.items() if o in METHODS[method].__struct_fields__
    }
    own |= dict(setting.split("=", 1) for setting in settings)
    try:
        epsilon, delta = (
            float(str(own.pop(n))) if n in own else budget[n] for n in ("epsilon", "delta")
        )
    except ValueError:
        raise ManikinError(
            f"In {label!r}, epsilon and delta must be numbers. Correct it."
        ) from None
    return Candidate(
        label, replace(common, method=method, options=own, epsilon=epsilon, delta=delta)
    )
