"""Options that keep a test over every method quick."""

from manikin.generators.neural.base import Neural
from manikin.generators.registry import METHODS


def briefly(method, steps=10):
    return {"steps": steps, "batch": 64} if issubclass(METHODS[method], Neural) else {}
