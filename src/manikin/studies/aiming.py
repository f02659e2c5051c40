"""Tells the methods that need it which columns the user has named."""

from pathlib import Path

from msgspec import structs

from manikin.evaluation.comparison import Roles
from manikin.generators.causal import Causal
from manikin.generators.private.marginal import Aim
from manikin.generators.registry import AnyGenerator
from manikin.generators.smote import Smote
from manikin.runtime.errors import ManikinError
from manikin.synthesis.causal.graph_file import read_graph


def aimed(generator: AnyGenerator, roles: Roles) -> AnyGenerator:
    if isinstance(generator, Smote):
        return structs.replace(generator, target=generator.target or roles.target or "")
    if isinstance(generator, Aim):
        return structs.replace(generator, target=generator.target or roles.target)
    return aimed_causal(generator, roles) if isinstance(generator, Causal) else generator


def aimed_causal(settings: Causal, roles: Roles) -> Causal:
    if isinstance(settings.graph, str):
        settings = structs.replace(settings, graph=read_graph(Path(settings.graph)))
    if settings.fairness == "none":
        return settings
    if not (roles.target and roles.protected):
        raise ManikinError(
            "Fairness is of an outcome between groups. Give --target and --protected."
        )
    if settings.fairness == "conditional" and not roles.explained_by:
        raise ManikinError(
            "Conditional fairness needs the columns that may rightly explain a gap. Name them with "
            "--explained-by."
        )
    return structs.replace(
        settings, target=roles.target, protected=roles.protected, explained_by=roles.explained_by
    )
