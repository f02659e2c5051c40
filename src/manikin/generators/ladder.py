"""The ONS spectrum of synthetic data: where each method stands, and which serves each purpose."""

from manikin.runtime.errors import ManikinError

LEVELS = {
    "structural": "the columns, their types and their ranges",
    "valid": "the columns, their types and ranges, and the rules between them",
    "plausible": "each column's distribution and the rules, and no other relation",
    "multivariate plausible": "each column's distribution and the main relations between columns",
    "multivariate detailed": "the relations between many columns at once",
    "replica": "real rows, blended or altered",
}
# A method that is not listed is taken to learn all that it can, which is the cautious guess.
_LEVEL_OF_METHOD = {
    "structural": "structural",
    "independent": "plausible",
    "copula": "multivariate plausible",
    "bayesnet": "multivariate plausible",
    "mst": "multivariate plausible",
    "aim": "multivariate plausible",
    "smote": "replica",
}
_LOWEST_FOR_PURPOSE = {"structure": "structural", "testing": "independent", "teaching": "copula"}


def simplicity(method: str) -> int:
    """The method's place on the spectrum, from 0 for the simplest."""
    return list(LEVELS).index(_LEVEL_OF_METHOD.get(method, "multivariate detailed"))


def level_of(method: str, rules: int) -> str:
    """For the data card. `rules` is how many rules the rows keep."""
    level = list(LEVELS)[simplicity(method)]
    level = "valid" if level == "structural" and rules else level
    place = f"{list(LEVELS).index(level) + 1} of {len(LEVELS)}"
    return f"{level.capitalize()} ({place} on the ONS spectrum): it keeps {LEVELS[level]}."


def lowest_method(purpose: str) -> str:
    return _LOWEST_FOR_PURPOSE.get(purpose, "boosted")


def check_savable(method: str | None) -> None:
    if _LEVEL_OF_METHOD.get(method or "") == "replica":
        raise ManikinError(
            f"A model of {method} holds the real rows, so it is never saved. Use "
            f"`manikin synth --method {method}`, or fit another method and sample it with "
            "--balance."
        )
