"""Which format a file has, by its ending and by its first bytes."""

from pathlib import Path

from manikin.files.source import FileFormat, Storage
from manikin.runtime.errors import ManikinError

GZIP = ".gz"
ENDINGS: dict[str, FileFormat] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data"), "delimited"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".sav", ".zsav"), "sav"),
    ".xls": "xls",
    ".dta": "dta",
    ".xpt": "xpt",
    ".sas7bdat": "sas7bdat",
}
TEXT_FORMATS = ("delimited", "jsonl")
_READ_ONLY_ENDINGS = (".xls", ".xlsm", ".sas7bdat")

_SIGNATURES: dict[FileFormat, tuple[bytes, ...]] = {
    "parquet": (b"PAR1\x15",),
    "xlsx": (b"PK\x03\x04",),
    "xls": (b"\xd0\xcf\x11\xe0",),
    "sav": (b"$FL2", b"$FL3"),
    "dta": (b"<stata_dta>",),
    "xpt": (b"HEADER RECORD*",),
    "sas7bdat": (bytes(12) + b"\xc2\xea\x81\x60",),
}
_UNREAD = {
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!"): "an archive",
    (b"%PDF",): "a PDF document",
    (b"<!doctype", b"<!DOCTYPE", b"<html", b"<HTML", b"<table", b"<?xml"): "HTML or XML",
}


def ending_of(path: Path) -> str:
    """Such as ".csv", also for a gzipped file."""
    return Path(path.name.lower().removesuffix(GZIP)).suffix


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == GZIP


def input_format(path: Path, start: bytes) -> FileFormat:
    """An ending that Manikin knows must agree with the content. Otherwise the content decides."""
    ending = ending_of(path)
    named = ENDINGS.get(ending)
    if start.startswith(b"SQLite format"):
        raise ManikinError("The file is a database. Give it as sqlite:///FILE, or end it in .db.")
    for signatures, what in _UNREAD.items():
        if start.startswith(signatures):
            raise ManikinError(f"The file is {what}, not a table. Save the table as CSV or xlsx.")
    found = next((name for name, marks in _SIGNATURES.items() if start.startswith(marks)), None)
    if found is None:
        is_json = start.removeprefix(b"\xef\xbb\xbf").lstrip(b"[ \t\r\n").startswith(b"{")
        if named in (None, "delimited"):
            return "jsonl" if ending == ".json" or (is_json and named is None) else "delimited"
        if named != "jsonl" and b"\0" not in start:
            raise ManikinError(
                f"The name ends in {ending}, but the file holds plain text. Rename it to .csv."
            )
        return named
    if ending == ".zip":
        raise ManikinError("The file is a zip archive. Unpack it, and give the table inside.")
    if (named, found) == ("xlsx", "xls"):
        raise ManikinError(
            "The workbook has a password, or is an old .xls under a new name. "
            "Save it as .xlsx without a password."
        )
    if named not in (None, found):
        raise ManikinError(
            f"The name ends in {ending}, but the content is that of a .{found} file. "
            f"Rename it to .{found}."
        )
    return found


def output_suffix(path: Path, found: FileFormat) -> str:
    """The input's own ending if it can be written. An unknown one might be part of a name."""
    ending = ending_of(path)
    if ending not in ENDINGS or ending in _READ_ONLY_ENDINGS:
        ending = f".{found}"
    if ending not in ENDINGS or ending in _READ_ONLY_ENDINGS:
        ending = ".csv"
    return ending + GZIP if is_gzipped(path) and found in TEXT_FORMATS else ending


def output_format(path: Path, storage: Storage) -> FileFormat:
    """The format that the ending picks. Call it early, to refuse an ending before the work."""
    ending = ending_of(path) or storage.suffix.removesuffix(GZIP)
    if ending not in ENDINGS or ending in _READ_ONLY_ENDINGS:
        raise ManikinError(
            f"Manikin cannot write {ending} files. End the name in .csv, .tsv, .jsonl, .parquet, "
            ".xlsx, .sav, .dta or .xpt."
        )
    if is_gzipped(path) and ENDINGS[ending] not in TEXT_FORMATS:
        raise ManikinError(f"Manikin does not gzip {ending} files. Leave out the {GZIP}.")
    return ENDINGS[ending]


def damaged(what: str) -> ManikinError:
    """Libraries' own words are left out, since they may quote a cell."""
    return ManikinError(
        f"The file is damaged, cut short, or not {what}. Export or download it again."
    )
