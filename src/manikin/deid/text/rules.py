"""Identifiers that their form or the words before them give away."""

import re
from collections.abc import Iterator

from manikin.deid.spans import Sort, Span
from manikin.deid.text.dates import MONTH
from manikin.deid.text.tokens import lowered
from manikin.schema.inventors.check_digits import as_bytes, luhn_digit, nhs_digit

_DAY = r"(?:[0-2]?\d|3[01])(?:st|nd|rd|th)?"
_YEAR = r"(?:(?:1[89]|2[01])\d\d|['\u2019]\d\d)"
_UNIT = (
    r" ?(?:%|(?:[mnpµu]?(?:g|l|mol|iu)|mcg|kg|[mc]m|cc|u|units?|k?cal|calories|mmhg|meq|c?gy|cfu"
    r"|copies|cells|ms|bpm|hz|steps|feet|ft|met(?:er|re)s|hrs?|hours?|mins?|minutes|days?|weeks?"
    r"|months?|years?|times|tab(?:let)?s?|patients|people|dollars|pounds|lbs?|ounces)\b|/[a-zµ])"
)
_END = rf"(?![a-z\d]|[.,:/]\d|{_UNIT})"
_CODE = (
    r"(?=[\w/-]{3})(?:[a-z]{1,5}[-/#.]){0,2}[a-z]{0,8}\d[a-z\d]*+"
    r"(?:[-/._][a-z]*+\d[a-z\d]*+|-[a-z]{1,3}\b)*(?: \d{3,4}\b)*"
)
_NUMBERED = r"(?:number|num|nbr|no|id|identifier|code|#)"
_GAP = rf"(?: ?{_NUMBERED})?(?![a-z])(?: is\b| was\b|[ \t:#.=(-]){{0,5}}"
_CUE = (
    r"(?:mrn|ssn|nhs|chi|npi|dea|gmc|nmc|nino|hicn|mbi|urn|csn|fin|vin|iban|imei|id|identifier"
    r"|acct|accession|passport|licen[cs]e|plate|medicare|medicaid|bleep|pager|ext|extension|s/n"
    r"|(?:record|rec|chart|hospital|hosp|unit|patient|pt|case|account|policy|member|plan|group"
    r"|insurance|security|serial|claim|reference|ref|order|specimen|encounter|visit|subject|study"
    rf"|certificate|registration|card|lab|file|mr|ss|device|badge)\.? ?{_NUMBERED})"
)
_OLD = r"(?:9\d|1[01]\d|ninety(?:[- ](?:one|two|three|four|five|six|seven|eight|nine))?)"
_STREET = (
    r"(?:(?!the |a |on |in |of )[a-z']+ ){1,2}"
    r"(?:street|road|avenue|lane|boulevard|crescent|terrace|parkway|highway|ave|blvd|rd)\b"
)
_HOLIDAY = re.compile(
    r"(?:christmas(?! disease| factor)(?: eve| day)?|thanksgiving|halloween|\beaster|good friday"
    r"|new year's (?:eve|day)|(?:labor|boxing|memorial|independence|valentine's) day)\b"
)
_RECORD = re.compile(
    rf"\b(?:mrn|nhs|chi|(?:patient|hospital|record) ?{_NUMBERED}){_GAP}({_CODE})", re.IGNORECASE
)
_STATE_ZIP = re.compile(r", [A-Z]{2},? (\d{5}(?:-\d{4})?)\b")

# Every form holds a digit or one of a few other signs, so only the text near those is searched.
_FORMS: tuple[tuple[Sort, str], ...] = (
    ("email", r"[\w.+'%-]{1,64}@[\w-]+(?:\.[\w-]+)+"),
    ("url", r"(?:https?://|ftp://|www\.)[^\s<>\"]*[^\s<>\".,;:?!)\]]"),
    ("url", r"(?:[a-z\d-]{1,63}\.){1,5}(?:com|org|net|edu|gov|(?:nhs|co|ac)\.uk)\b(?:/\S*\w)?"),
    ("url", r"(?:\d{1,3}\.){3}\d{1,3}\b|(?:[\da-f]{1,4}::?){4,7}[\da-f]{1,4}\b"),
    ("date", r"(?:1[89]|2[01])\d\d(?P<gap>[-/.])[01]?\d(?P=gap)[0-3]?\d(?!\d)"),
    ("date", rf"[0-3]?\d(?P<dash>[-/.])[0-3]?\d(?P=dash)(?:(?:1[89]|2[01])\d\d(?!\d)|\d\d{_END})"),
    ("date", rf"{_DAY}(?:-|/|){MONTH}(?:-|/|)\d\d(?:\d\d)?\b"),
    ("date", rf"{_DAY} {MONTH} \d\d{_END}(?![- ](?:y|f\b|m\b))"),
    ("date", rf"(?:spring|summer|autumn|fall|winter)(?: of)? {_YEAR}{_END}"),
    ("date", rf"{_DAY}(?: of)? {MONTH}(?:\.?,? {_YEAR}\b|(?<!may)(?<!dec)(?<!mar)\b)"),
    ("date", rf"{MONTH}\.?[ -]{_DAY}(?:(?:, ?| |-){_YEAR}\b|{_END})"),
    ("date", rf"{MONTH}(?:\.?,? | of |[-/]){_YEAR}{_END}"),
    ("date", r"(?:born|dob|yob|birth)(?: in|:| -)? (?P<value>19[0-3]\d)\b(?![-/.]\d)"),
    ("phone", r"(?:\+?1[-. ])?(?:\(\d{3}\)[- ]?|\d{3}[-.])\d{3}[-. ]\d{4}(?: ?x\d+)?(?!\d)"),
    ("phone", r"\+\d{1,3}(?:[-. ]?\(\d{1,4}\))?(?:[-. ]?\d){7,12}(?!\d)"),
    ("phone", r"\(?0[1-9]\d{1,3}\)?[- ]?\d{3,4}[- ]?\d{3,4}(?!\d)"),
    ("phone", rf"(?<!\d-)\d{{3}}-(?!\d\d[05]0)\d{{4}}(?!-\w){_END}"),
    ("number", r"\d{3}[- ]\d\d[- ]\d{4}\b(?!-\w)|[a-z]{2} \d\d \d\d \d\d [a-d]\b"),
    ("postcode", r"[a-z]{1,2}\d[a-z\d]? \d(?!st|nd|rd|th|hr|wk|yr)[abd-hjlnp-uw-z]{2}\b"),
    ("postcode", r"(?:zip|post|postal) ?(?:code)?(?: is|:)? "
                 r"(?P<value>\d{5}(?:-\d{4})?|[a-z]{1,2}\d\w{0,4})\b"),
    ("age", rf"(?P<value>{_OLD})[- ]?(?:(?:years?|y)[- ](?:old|of age)|y[./]?o[mf]?\b|yrs?\b)"),
    ("age", r"(?:^|(?<=\n)|an? |pt )(?P<value>9\d|10\d) ?[mf]\b(?! (?:fever|temp))"),
    ("age", r"(?:aged?|(?:she|he|patient|who) (?:is|was)|turn(?:ed|s|ing))(?: of|:| is)? "
            rf"(?P<value>{_OLD})(?:(?= years?\b)|{_END})"),
    ("age", rf"(?P<value>{_OLD}(?:th|st|nd|rd)) birthday"),
    ("number", rf"{_CUE}{_GAP}(?P<value>{_CODE})(?![a-z\d]|{_UNIT})"),
    ("address", rf"\d{{1,5}}[a-z]?,? (?!{_UNIT}){_STREET}"),
)  # fmt: skip
_PATTERNS = [(sort, re.compile(rf"(?<![a-z\d])(?:{form})")) for sort, form in _FORMS]
_SIGN = re.compile(r"[\d@]|://|www\.|\.(?:com|org|net|edu|gov|uk)|ninety")
_NEAR = 48  # characters on either side of a sign

_RUN = re.compile(r"(?<![a-z\d])(?:[a-z]{1,4}-)?[a-z]*+\d[a-z\d]*+(?:[-_][a-z]*+\d[a-z\d]*+)*")
_SPACED = re.compile(r"(?<![\d.])\d{3,6}(?: \d{3,6}){2,4}(?![\d])")
_QUANTITY = re.compile(
    rf"\d+(?:-\d+)?(?:{_UNIT}|\.\d)|\d+000\b|(?:19|20)\d\d-(?:19|20)?\d\d\b"
    r"|\d+[05]-\d+(?:[05]|99)(?![\w-])"
)
_MEASURED = re.compile(
    r"(?:\d\.|[$£€<>]|(?:platelets?|plts?|count|load|wbc|hcg|ck|bnp|level)\W+(?:\w+ )?)$"
)
_FEWEST_DIGITS = 6


def ruled_spans(text: str) -> Iterator[Span]:
    small = lowered(text)
    yield from (Span(*match.span(), "date") for match in _HOLIDAY.finditer(small))
    for start, end in _stretches(small):
        for sort, pattern in _PATTERNS:
            for match in pattern.finditer(small, start, end):
                span = Span(*match.span(pattern.groupindex.get("value", 0)), sort)
                if _is_plausible(small[span.start : span.end], sort):
                    yield span
        for match in _STATE_ZIP.finditer(text, start, end):
            yield Span(*match.span(1), "postcode")
        yield from _long_numbers(small, start, end)


def stated_record_number(text: str) -> str | None:
    """The first number that the text itself gives as its patient's."""
    return match[1] if (match := _RECORD.search(text)) else None


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    start = end = 0
    for sign in _SIGN.finditer(text):
        if sign.end() + _NEAR <= end:
            continue
        if sign.start() - _NEAR > end:
            yield start, end
            start = sign.start() - _NEAR
        # A stretch ends at a space, so that no word or link is cut short.
        space = text.find(" ", sign.end() + _NEAR)
        end = len(text) if space < 0 else space
    yield start, end


def _is_plausible(found: str, sort: Sort) -> bool:
    if sort == "date" and (numbers := re.fullmatch(r"(\d\d?)\W(\d\d?)\W\d+", found)):
        return 1 <= min(map(int, numbers.groups())) <= 12 and max(map(int, numbers.groups())) <= 31
    return True


def _long_numbers(text: str, start: int, end: int) -> Iterator[Span]:
    """A long number is an identifier unless it is plainly a quantity. A check digit settles it."""
    for match in _RUN.finditer(text, start, end):
        if len(match[0]) < _FEWEST_DIGITS:
            continue
        digits = re.sub(r"\D", "", match[0])
        before = text[max(match.start() - 30, 0) : match.start()]
        measured = _QUANTITY.match(text, match.start()) or _MEASURED.search(before)
        long = len(digits) >= _FEWEST_DIGITS or re.search(r"[a-z]-?\d{5}", match[0])
        if (long and not measured) or (has_check_digit(match[0]) and not before.endswith(".")):
            yield Span(*match.span(), "number")
    for match in _SPACED.finditer(text, start, end):
        if has_check_digit(match[0].replace(" ", "")):
            yield Span(*match.span(), "number")


def has_check_digit(digits: str) -> bool:
    """NHS, CHI and Health and Care numbers have modulus 11. Cards and devices have Luhn's."""
    if not re.fullmatch("[0-9]{10}|[0-9]{13,19}", digits):
        return False
    check = nhs_digit if len(digits) == 10 else luhn_digit
    return int(check(as_bytes([digits[:-1]]))[0]) == int(digits[-1])
