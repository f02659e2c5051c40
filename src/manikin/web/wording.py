"""The command line's messages and formats, in the words of the page."""

import re
from datetime import datetime

_EXAMPLE_DAY = datetime(2024, 12, 31, 14, 30)
_FIELDS = {
    "date-order": "03/04/2021 means",
    "dictionary": "REDCap data dictionary",
    "drop": "Columns to empty",
    "encoding": "Encoding",
    "patient": "Patient column",
    "schema": "Schema",
    "sheet": "Sheet",
}
_FLAG = re.compile(rf"--({'|'.join(_FIELDS)})\b")


def with_fields(message: str) -> str:
    """Names the field that stands for each flag."""
    worded, flags = _FLAG.subn(lambda found: f"“{_FIELDS[found[1]]}”", message)
    return f"{worded} See More options, on the first screen." if flags else message


def example_day(spelling: str) -> str:
    """A date format as people know it. Python lacks the flags that Polars has."""
    return _EXAMPLE_DAY.strftime(re.sub(r"%[-:.\d]+", "%", spelling))
