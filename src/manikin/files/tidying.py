"""Make cells that look the same be the same."""

import re
import unicodedata

import polars as pl

from manikin.files.source import Padding

_SPACES = "\u00a0\u2007\u202f"  # that do not break
_INVISIBLE = "\u200b\u3000\ufeff"
_PADDING = " \t\r\n\0\x1a" + _SPACES + _INVISIBLE
_LONGEST_STRING = 2**31  # that Polars holds


def tidy_text(text: str | None) -> str | None:
    plain = re.sub(f"[{_SPACES}]", " ", (text or "").strip(_PADDING))
    return unicodedata.normalize("NFC", plain) or None


def tidy(frame: pl.DataFrame, *, is_ascii: bool = False) -> pl.DataFrame:
    """No padding, plain spaces, accents joined to their letters, and null for what is blank."""
    cells = pl.all()
    changes = (cells.str.strip_chars(_PADDING).str.len_bytes() != cells.str.len_bytes()).any()
    changes |= cells.str.len_bytes().min() == 0
    if not is_ascii:
        changes |= cells.str.join("").str.contains(rf"[\p{{Mark}}{_SPACES}]")
    untidy = [cells.name for cells in frame.select(changes) if cells.item()]
    return frame.with_columns(_tidy_cells(frame[name]) for name in untidy)


def find_padding(cells: pl.Series) -> Padding | None:
    widths = cells.str.len_chars().replace(0, None)
    if widths.min() != widths.max() or not cells.str.ends_with(" ").any():
        return None
    blanks = (cells.str.strip_chars(" ") == "").sum() > cells.null_count()
    return Padding(widths.drop_nulls().item(0), bool(blanks))


def pad(cells: pl.Series, padding: Padding) -> pl.Series:
    return (cells.fill_null("") if padding.blanks else cells).str.pad_end(padding.width)


def _tidy_cells(cells: pl.Series) -> pl.Series:
    plain = cells.str.strip_chars(_PADDING).str.replace_all(f"[{_SPACES}]", " ")
    return plain.str.normalize("NFC").replace("", None)


def may_be_untidy(data: bytes, separator: str) -> bool:
    """A quick look at delimited UTF-8 whose cells hold no line break.

    False means that `tidy` would change nothing in it.
    """
    rare = [mark.encode() for mark in "\t\0\x1a" if mark != separator]
    if len(data) > _LONGEST_STRING or data.endswith(b" ") or any(mark in data for mark in rare):
        return True
    edge = rf"""[\r\n"'\x{ord(separator):02x}]"""
    suspects = [f" {edge}", f"{edge} "] if b" " in data else []
    if not data.isascii():
        suspects.append(rf"[\p{{Mark}}{_SPACES}{_INVISIBLE}]")
    text = pl.Series([data] if suspects else [], dtype=pl.Binary).cast(pl.String)
    return data.startswith(b" ") or any(text.str.contains(suspect).any() for suspect in suspects)
