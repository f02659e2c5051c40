"""Make cells that look the same be the same."""

import unicodedata

import polars as pl

_PADDING = " \t\r\n\0\x1a\u00a0\u2007\u200b\u202f\u3000\ufeff"


def tidy_text(text: str | None) -> str | None:
    return unicodedata.normalize("NFC", (text or "").strip(_PADDING)) or None


def tidy(frame: pl.DataFrame) -> pl.DataFrame:
    """Without padding, with accents joined to their letters, and with null for what is blank."""
    cells = pl.all().str.strip_chars(_PADDING)
    trimmed = frame.select(pl.when(cells.str.len_bytes() > 0).then(cells))
    loose = trimmed.select(pl.all().str.contains(r"\p{Mark}").any()).row(0) if frame.width else ()
    return trimmed.with_columns(
        cells.str.normalize("NFC") for cells, some in zip(trimmed, loose, strict=True) if some
    )


def may_be_untidy(data: bytes, separator: str) -> bool:
    """A quick look at delimited UTF-8. False means that `tidy` would change nothing in it."""
    if len(data) >= 2**31:  # more than one Polars string holds
        return True
    edge = rf"""[\r\n"'\x{ord(separator):02x}]"""
    rare = [mark.encode() for mark in "\t\0\x1a" if mark != separator]
    if any(mark in data for mark in rare) or data.endswith(b" "):
        return True
    text = pl.Series([data]).cast(pl.String)
    suspects = [f" {edge}", f"{edge} "] if b" " in data else []
    if b'"' in data:
        suspects.append(rf'[\r\n]"(?:{edge}|$)|\x{ord(separator):02x}"[\r\n]')
    if not data.isascii():
        suspects.append(rf"[\p{{Mark}}{_PADDING[6:]}]")
    return any(text.str.contains(suspect)[0] for suspect in suspects)
