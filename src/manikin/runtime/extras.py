"""Packages that the base install leaves out."""

from importlib import import_module
from types import ModuleType

from manikin.runtime.errors import ManikinError


def require(module: str, *, extra: str, needed_for: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        remedy = f'In the Manikin folder, run: pip install ".[{extra}]"'
        raise ManikinError(f"{needed_for} needs the {extra} extra. {remedy}") from error
