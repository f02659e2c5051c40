"""Keep a spreadsheet from running text as a formula, by putting an apostrophe before it."""

import polars as pl

_TRIGGER = r"\s*[=+\-@]"
_WORDS = r"[\pL°][\pL°/ ]*"
# These can call nothing, refer to no cell and compute nothing, so they are written as they are.
_HARMLESS = "|".join(
    (
        r"[-+/ ]+|[=@]",  # -, ++, +/-
        rf"[-+]+ ?{_WORDS}",  # -ve, + positive
        r"[-+]\p{Sc}?[0-9.,:'\s]+(?:[eE][-+]?[0-9]+)?" + rf"(?:%|\p{{Sc}}|{_WORDS})?",  # -1,5 kg
        r"[-+][0-9.,]+ to [-+]?[0-9.,]+",
        r"\+[0-9]+ [0-9(][0-9 ().\-]*",  # +44 (0)20 7946-0000: the first space spoils any formula
    )
)


def disarm(frame: pl.DataFrame) -> pl.DataFrame:
    cells = pl.all()
    runs = cells.str.contains(f"^{_TRIGGER}") & ~cells.str.contains(f"^(?:{_HARMLESS})$")
    return frame.select(pl.when(runs).then("'" + cells).otherwise(cells).name.keep())


def may_run(lines: bytes, separator: str) -> bool:
    """A quick look at written lines. False means that `disarm` would change nothing in them."""
    starts = rf"""[\n"'\x{ord(separator):02x}]"""
    number = rf"""[^0-9]|[0-9.]+[^0-9.\r\n"\x{ord(separator):02x}]"""
    # A quoted cell can hold the separator, so one that starts with a minus always counts.
    suspect = rf"""{starts}(?:[=+@]|-(?:{number}))|["']-"""
    text = pl.Series([lines]).cast(pl.String)
    return lines[:1] in b"=+-@" or bool(text.str.contains(suspect)[0])


def restore(frame: pl.DataFrame) -> pl.DataFrame:
    """Undo `disarm`, so that Manikin's output reads back as the values it stood for."""
    marked = frame.select(pl.all().str.starts_with("'").any()).row(0)
    return frame.with_columns(
        cells.str.replace(f"^'({_TRIGGER})", "$1")
        for cells, some in zip(frame, marked, strict=True)
        if some
    )
