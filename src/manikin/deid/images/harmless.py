"""Which burned-in text may stay: side markers, views, measurements and a scanner's settings.

Anything else is masked, so a word that is missing here costs a label and never a patient.
"""

import re
import unicodedata
from functools import cache
from importlib.resources import files

_WORD = re.compile(r"\b(?:[tm][1-4]w?|[234]d)\b|[^\W\d_]+")
_NUMBERS = re.compile(r"([^\W\d_]+)?[\W_]*(\d+(?:[\W_]+\d+)*)")
_LABELLED = re.compile(r"[^\W\d_]{4}|[^\W\d_]{2}\W*\d\.\d")
_DOCTOR = re.compile(r"\bdr\b(?!\W*\d)")  # before a number it is the dynamic range
_PAIRS = re.compile(r"(?=\b([^\W\d_]+)[\W_]+([^\W\d_]+)\b)")
_PROBE = re.compile(r"\b[clsvx]\d{1,2}-\d{1,2}\b")
_QUANTITY = r"(?<![\d.,/:-])-?\d{1,4}(?:[.,]\d{1,3})?"
# Small numbers in a row make a date or a time, and a letter before three digits a record number.
_JOINED_NUMBERS = re.compile(r"\d\s*[/:-]\s*\d|\d[.,]\d+[.,]\d|[^\W\d]\d{3}")


@cache
def _lists() -> dict[str, frozenset[str]]:
    text = files(__package__).joinpath("harmless.txt").read_text(encoding="utf-8")
    _, *parts = re.split(r"(?m)^\[(\w+)\]$", unicodedata.normalize("NFKC", text))
    return {
        name: frozenset(words.split()) for name, words in zip(parts[::2], parts[1::2], strict=True)
    }


@cache
def _measurement() -> re.Pattern[str]:
    units = "|".join(map(re.escape, sorted(_lists()["units"], key=len, reverse=True)))
    sizes = rf"{_QUANTITY}(?:\s*[x\u00d7]\s*{_QUANTITY}){{0,2}}"
    return re.compile(rf"{sizes}\s*(?:{units})(?![\w/])")


def is_harmless(text: str) -> bool:
    plain = unicodedata.normalize("NFKC", text).casefold()
    rest = _PROBE.sub(" ", _measurement().sub(" ", plain))
    if _JOINED_NUMBERS.search(rest):
        return False
    sections = _lists().values() if re.search(r"\d", plain) else [_lists()["words"]]
    if not all(any(word in listed for listed in sections) for word in _WORD.findall(rest)):
        return False
    if _DOCTOR.search(plain) or any(
        set(pair) <= _lists()["names"] for pair in _PAIRS.findall(plain)
    ):
        return False
    return all(_are_few(run[1], run[2].split()) for run in _NUMBERS.finditer(rest))


def _are_few(label: str | None, numbers: list[str]) -> bool:
    """Whether numbers that have no unit are too short to be a date or a record number."""
    longest = 4 if label in _lists()["settings"] and len(numbers) == 1 else 3
    digits = sum(map(str.isdigit, "".join(numbers)))
    return (
        len(numbers) < 3
        and digits < 5
        and max(map(len, re.findall(r"\d+", " ".join(numbers)))) <= longest
    )


def is_meaningful(text: str) -> bool:
    """Whether harmless text says enough to be no stray piece of an identifier beside it."""
    return bool(_measurement().search(text.casefold()) or _LABELLED.search(text))


def final_measurement(text: str) -> int | None:
    """Where a measurement starts that ends the line, and can stay when its label is masked."""
    for gap in re.finditer(r"[\s:=]+", text):
        if _measurement().fullmatch(
            unicodedata.normalize("NFKC", text[gap.end() :]).casefold().strip()
        ):
            return gap.end()
    return None
