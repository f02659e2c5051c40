"""The order of labels that tell it themselves: scales of words, stages and bands."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias
from unicodedata import normalize

Rank: TypeAlias = tuple[float, ...]

_NOTHING = "none|no|nil|absent|normal|not at all"
_SCALES = (
    f"{_NOTHING} < minimal|trace|very mild < slight|slightly < mild|mildly|minor|light|a little"
    " < mild to moderate < somewhat|some < moderate|moderately"
    " < moderately severe|moderate to severe < quite a bit|a lot|marked|heavy|major"
    " < severe|severely|very much < very severe"
    " < extreme|extremely|critical|profound|life threatening < fatal",
    "none < very low < low|small < below average < medium|moderate|intermediate|middle|mid|normal"
    "|average < above average < high|large < very high",
    "strongly disagree < disagree < somewhat disagree|slightly disagree < neutral|neither|undecided"
    "|neither agree nor disagree < somewhat agree|slightly agree < agree < strongly agree",
    "very dissatisfied < dissatisfied < somewhat dissatisfied < neutral|neither"
    "|neither satisfied nor dissatisfied < somewhat satisfied < satisfied < very satisfied",
    "very unlikely < unlikely < neutral|possible < likely < very likely",
    "never < almost never < rarely|seldom < occasionally < sometimes < often|frequently"
    " < very often|usually < almost always < always",
    "never < yearly < less than monthly < monthly < weekly < daily",
    "none|not at all < several|several days < most|more than half the days < nearly every day",
    "very poor|very bad < poor|bad < fair|average < good < very good|vgood < excellent",
    "much worse < worse < same|unchanged|no change|stable < better|improved < much better",
    "underweight < normal|normal weight|healthy|healthy weight < overweight < obese"
    " < severely obese|morbidly obese",
    "never < former|ex < current",
    "well differentiated < moderately differentiated < poorly differentiated < undifferentiated",
    "negative|neg|nil < trace < + < ++ < +++ < ++++",
    "first < second < third < fourth < fifth",
)
_WORD_RANKS = [
    {word: place for place, words in enumerate(scale.split(" < ")) for word in words.split("|")}
    for scale in _SCALES
]
_NUMERALS = ("0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_STAGE = re.compile(
    r"(?:(stage|grade|class|type|level|nyha|asa|ecog|who|ckd|[cp]?[tnmg](?=\d)) ?)?"
    r"(i{1,3}|iv|vi{0,3}|ix|x|0|(?(1)\d|\d(?=[a-d]))) ?([a-d]\d?)?"
)
_AMOUNT = r"[$£€]?(-?\d[\d,]*(?:\.\d+)?)(k?)"
_BELOW = r"<=?|≤|under|below|less than|less|up to"
_ABOVE = r">=?|≥|over|above|more than|more"
_UNIT = r"(?: ?[a-z%/]+)?"
_OPEN = r"\+|_?plus|(?:or|and) (?:more|over|older|above)|(?:or|and) (less|under|younger|below)"
_BAND = re.compile(
    rf"(?:aged? )?[\[(]?(?:({_BELOW})|({_ABOVE}))? ?{_AMOUNT}"
    rf"(?: ?(?:-|\N{{EN DASH}}|_|to|,) ?<?{_AMOUNT}|, ?inf)?[\])]?{_UNIT} ?({_OPEN})?{_UNIT}"
)
_UNIT_WORD = re.compile(r"\d ?(?!(?:k|to|or|and|plus)\b)([a-z]+)")


def ranks(levels: Iterable[str]) -> Mapping[str, Rank]:
    """The place of each level on whichever scale holds the most of them."""
    folded = {level: normalize("NFKC", level).strip(" .").casefold() for level in levels}
    words = {level: re.sub(r"[\s_-]+", " ", text) for level, text in folded.items()}
    found: list[dict[str, Rank]] = [
        {level: (scale[text],) for level, text in words.items() if text in scale}
        for scale in _WORD_RANKS
    ]
    found.append({level: rank for level, text in words.items() if (rank := _stage(text))})
    bands = {level: rank for level, text in folded.items() if (rank := _band(text))}
    units = {unit.rstrip("s") for level in bands for unit in _UNIT_WORD.findall(folded[level])}
    if len(units) < 2:  # 2 g is not less than 5 mg
        found.append(bands)
    return max(found, key=len)


def _stage(text: str) -> Rank | None:
    if not (match := _STAGE.fullmatch(text)):
        return None
    numeral = match[2]
    return int(numeral) if numeral.isdigit() else _NUMERALS.index(numeral), *map(
        ord, match[3] or ""
    )


def _band(text: str) -> Rank | None:
    """Where the band starts; "under 20" comes before 20, and "over 20" after it."""
    if not (match := _BAND.fullmatch(text)):
        return None
    below, above, amount, thousands, _, in_thousands, _, or_below = match.groups()
    start = float(re.sub(r",(?=\d{3})", "", amount).split(",")[0])
    scale = 1000 if thousands or (in_thousands and start < 1000) else 1
    return start * scale, -1 if below or or_below else 1 if above else 0
