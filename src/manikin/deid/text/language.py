"""The text engine knows English alone, so it must not pass other text off as clean."""

from manikin.deid.text.known import WORD
from manikin.deid.text.lexicon import Listed, load_lexicon
from manikin.runtime.errors import ManikinError

_ENGLISH = Listed.DICTIONARY | Listed.MEDICAL | Listed.DRUG
_FEWEST_LETTERS = 60  # too few to tell
_LEAST_SHARE = 0.4


def check_english(text: str, place: str) -> None:
    """Words that begin with a capital are left out, since they may be names."""
    words = [word for word in WORD.findall(text[:5000]) if not word.istitle()]
    english = (word for word in words if load_lexicon().has(word, _ENGLISH) or _is_small(word))
    letters = sum(map(len, words))
    if letters >= _FEWEST_LETTERS and sum(map(len, english)) < _LEAST_SHARE * letters:
        raise ManikinError(
            f"The text of {place} does not seem to be English, the one language that Manikin can "
            "clean. Leave it out; --drop empties a column."
        )


def _is_small(word: str) -> bool:
    """Words such as "the" and "of", which no dictionary of meanings lists."""
    lexicon = load_lexicon()
    return bool(lexicon.commonness[lexicon.row(word), 0] > 170)
