"""A command as the user would type it."""

import os
import re
import shlex
from collections.abc import Sequence

_PLAIN = re.compile(r"[A-Za-z0-9_][\w./-]*|--?[a-z][a-z-]*", re.ASCII)
_QUOTES = re.compile("['\u2018-\u201b]")  # PowerShell ends a string at any of them


def typed(arguments: Sequence[str], powershell: bool = os.name == "nt") -> str:
    quote = _for_powershell if powershell else shlex.quote
    return " ".join(["manikin", *map(quote, arguments)])


def _for_powershell(word: str) -> str:
    return word if _PLAIN.fullmatch(word) else "'" + _QUOTES.sub(r"\g<0>\g<0>", word) + "'"
