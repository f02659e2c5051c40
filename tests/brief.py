"""Options that keep a test over every method quick."""

from manikin.generators.neural.base import Neural
from manikin.generators.private.base import PrivateGenerator
from manikin.generators.registry import METHODS

# The private methods cannot be seeded, and have a contract of their own in private/.
SEEDED = [name for name, one in METHODS.items() if not issubclass(one, PrivateGenerator)]
# smote cannot be fitted outside `synth`, so test_ladder.py holds it to the rest.
SAVABLE = [name for name in SEEDED if name != "smote"]


def briefly(method, steps=10):
    return {"steps": steps, "batch": 64} if issubclass(METHODS[method], Neural) else {}
