"""Manikin makes health data safe to share, and shows the evidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manikin.api.attacking import attack as attack
    from manikin.api.auditing import audit as audit
    from manikin.api.cohorts import build_cohort as build_cohort
    from manikin.api.cohorts import merge_ratings as merge_ratings
    from manikin.api.cohorts import open_profile as open_profile
    from manikin.api.cohorts import review as review
    from manikin.api.cohorts import run_protocol as run_protocol
    from manikin.api.comparing import compare as compare
    from manikin.api.deidentifying import deidentify as deidentify
    from manikin.api.fhir import export_fhir as export_fhir
    from manikin.api.graphing import learn_graph as learn_graph
    from manikin.api.models import fit as fit
    from manikin.api.models import inspect as inspect
    from manikin.api.pregan import train_pregan as train_pregan
    from manikin.api.synthesis import synthesize as synthesize
    from manikin.api.weighing import tradeoff as tradeoff
    from manikin.runtime.cluster import cluster as cluster
    from manikin.runtime.errors import ManikinError as ManikinError
    from manikin.studies.runs.running import run_study as run_study
    from manikin.synthesis.model import Model as Model
    from manikin.synthesis.model import load as load

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    "ManikinError": "runtime.errors",
    "Model": "synthesis.model",
    "attack": "api.attacking",
    "audit": "api.auditing",
    "build_cohort": "api.cohorts",
    "cluster": "runtime.cluster",
    "compare": "api.comparing",
    "deidentify": "api.deidentifying",
    "export_fhir": "api.fhir",
    "fit": "api.models",
    "inspect": "api.models",
    "learn_graph": "api.graphing",
    "load": "synthesis.model",
    "merge_ratings": "api.cohorts",
    "open_profile": "api.cohorts",
    "review": "api.cohorts",
    "run_protocol": "api.cohorts",
    "run_study": "studies.runs.running",
    "synthesize": "api.synthesis",
    "tradeoff": "api.weighing",
    "train_pregan": "api.pregan",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'manikin' has no attribute {name!r}")
    return getattr(import_module(f"manikin.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
