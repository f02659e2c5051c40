"""The strftime formats that could have written cells of one layout."""

import re
from collections import Counter

from manikin.schema.kinds.date import ORDINAL

_CLOCK = r"(?P<hour>\d{1,3}):\d\d(?P<seconds>:\d\d(?P<fraction>\.\d+)?)?(?P<half> ?[AaPp][Mm])?"
CLOCK = re.compile(_CLOCK)
_STAMP = re.compile(
    rf"(?P<date>.+?)(?:(?P<gap>,? +| at |[T:_])(?P<clock>{_CLOCK})"
    r"(?P<zone> ?(?:Z|UTC|[A-Z]{2,3}T|[-+]\d\d(?::?\d\d)?))?)?"
)
_TOKEN = re.compile(r"\d+(?:st|nd|rd|th)\b|\d+|[A-Za-z]+|.", re.IGNORECASE)
_MONTH = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)(s?|nes|rs|ur)(day)?", re.IGNORECASE)
# Keys: Y four digits, n one or two, M the name of a month. Values: what each may stand for.
_FIELDS = {
    "Ynn": ("Ymd",),
    "nnY": ("dmY", "mdY"),
    "nnn": ("dmy", "mdy", "ymd"),
    "nMY": ("dMY",),
    "nMn": ("dMy",),
    "MnY": ("MdY",),
    "Mnn": ("Mdy",),
    "YMn": ("YMd",),
    "Yn": ("Ym",),
    "nY": ("mY",),
    "MY": ("MY",),
    "YM": ("YM",),
    "Mn": ("My",),
}
_COMPACT = {8: ("%Y%m%d",), 12: ("%Y%m%d%H%M",), 14: ("%Y%m%d%H%M%S",)}
_COMPACT_STAMP = re.compile(r"(?:19|20)\d{6}([T_ -])\d{4}(\d\d)?(Z?)")
_COMPACT_IF_TOLD = {6: ("%Y%m", "%d%m%y", "%m%d%y", "%y%m%d"), 8: ("%d%m%Y", "%m%d%Y")}


def date_formats(cells: list[str], told: bool) -> tuple[str, ...]:
    """`told` admits runs of digits that only a header or the user can show to be dates."""
    if cells[0].isdigit():
        width = len(cells[0])
        return _COMPACT.get(width, ()) + (_COMPACT_IF_TOLD.get(width, ()) if told else ())
    if compact := _COMPACT_STAMP.fullmatch(cells[0]):
        return (f"%Y%m%d{compact[1]}%H%M{'%S' if compact[2] else ''}{compact[3]}",)
    stamps = [match for cell in cells[:200] if (match := _STAMP.fullmatch(cell))]
    if not stamps:
        return ()
    first = stamps[0]
    days = _day_formats([stamp["date"] for stamp in stamps])
    if not first["clock"]:
        return days
    clock = clock_format([stamp["clock"] for stamp in stamps if stamp["clock"]])
    zone = _zone_format([stamp["zone"] or "" for stamp in stamps])
    return tuple(day + first["gap"] + clock + zone for day in days)


def clock_format(cells: list[str]) -> str:
    clocks = [match for cell in cells if (match := CLOCK.fullmatch(cell))]
    half = Counter(clock["half"] or "" for clock in clocks).most_common(1)[0][0]
    hour = "%" + _padding([clock["hour"] for clock in clocks]) + ("I" if half else "H")
    seconds = ":%S" if sum(bool(clock["seconds"]) for clock in clocks) > len(clocks) / 10 else ""
    places = sorted(len(clock["fraction"] or ".") - 1 for clock in clocks)[len(clocks) * 9 // 10]
    fraction = f"%.{min(places, 9)}f" if places else ""
    return f"{hour}:%M{seconds}{fraction}{half[:-2]}{half and ('%p' if half.isupper() else '%P')}"


def _zone_format(zones: list[str]) -> str:
    """One zone throughout is only text. Several need a code."""
    if len(set(zones)) == 1:
        return zones[0]
    longest = max(zones, key=len)
    code = "%Z" if longest.strip().isalpha() else "%:z" if ":" in longest else "%z"
    return " " + code if longest.startswith(" ") else code


def _day_formats(dates: list[str]) -> tuple[str, ...]:
    if dates[0].isdigit():
        return _COMPACT[8] if len(dates[0]) == 8 else ()
    example = _TOKEN.findall(dates[0])
    roles = [_role(token) for token in example]
    if "?" in roles or len({token for token in example if token in "-/."}) > 1:
        return ()
    if "M" not in roles and not set(example) & set("-/."):
        return ()
    rows = [tokens for date in dates if len(tokens := _TOKEN.findall(date)) == len(example)]
    columns = [list(column) for column in zip(*rows, strict=True)]
    numbers = [token for token in example if token.isdigit()]
    formats = []
    for meaning in _FIELDS.get("".join(role for role in roles if role in "YnM"), ()):
        if "y" in meaning and len(numbers[0 if meaning[0] == "y" else -1]) < 2:
            continue
        fields = iter(meaning)
        formats.append(
            "".join(
                _code(next(fields) if role in "YnM" else role, column, columns)
                for role, column in zip(roles, columns, strict=True)
            )
        )
    return tuple(formats)


def _role(token: str) -> str:
    if token[0].isdigit():
        digits = len(token.rstrip("stndrhSTNDRH"))
        return "Y" if digits == 4 else "n" if digits <= 2 else "?"
    if _MONTH.fullmatch(token):
        return "M"
    return "W" if _WEEKDAY.fullmatch(token) else "-" if token in "-/., " else "?"


def _code(field: str, column: list[str], columns: list[list[str]]) -> str:
    if field in "MW":
        code = "%b" if field == "M" else "%a"
        return code.upper() if any(len(name) > 4 for name in column) else code
    if field == "d" and not column[0].isdigit():
        return ORDINAL
    if field in "dm":
        # Where a field is always 10 or more, the others show whether this writer pads.
        shows = any(token[0] == "0" or len(token) == 1 for token in column)
        tokens = column if shows else [t for other in columns for t in other if t.isdigit()]
        return f"%{_padding(tokens)}{field}"
    return f"%{field}" if field in "Yy" else column[0]


def _padding(numbers: list[str]) -> str:
    bare = sum(len(number) == 1 for number in numbers)
    return "-" if bare > sum(len(number) == 2 and number[0] == "0" for number in numbers) else ""
