"""Read a table from a file of any format. Each reader's library is imported only when needed."""

from dataclasses import replace
from pathlib import Path

import msgspec

from manikin.files.delimited import read_delimited
from manikin.files.formats import ending_of, input_format, output_suffix
from manikin.files.limits import check_cells
from manikin.files.redcap import dictionaries_beside, dictionary_hints
from manikin.files.source import FileFormat, Source
from manikin.files.text import decode, unpack
from manikin.runtime.errors import ManikinError, NoRows
from manikin.schema.hints import Hint


def read_table(
    path: Path | str,
    *,
    sheet: str | int | None = None,
    dictionary: Path | str | None = None,
    encoding: str | None = None,
) -> Source:
    """`sheet` is a name, or a number from 1. `dictionary` is a REDCap data dictionary."""
    path = Path(path).expanduser()
    source = _read_file(path, sheet, encoding)
    if dictionary is not None:
        return with_dictionary(source, Path(dictionary).expanduser())
    for candidate in dictionaries_beside(path) if source.storage.format == "delimited" else ():
        try:
            described = with_dictionary(source, candidate)
        except ManikinError:  # it belongs to another table
            continue
        return replace(described, notes=(*source.notes, f"Used the dictionary {candidate.name}."))
    return source


def with_dictionary(source: Source, path: Path) -> Source:
    hints = dict(source.hints)
    for name, hint in dictionary_hints(_read_file(path).frame, source.frame.columns).items():
        mark = hint.decimal_mark or hints.get(name, Hint()).decimal_mark
        hints[name] = replace(hint, decimal_mark=mark)
    return replace(source, hints=hints)


def _read_file(path: Path, sheet: str | int | None = None, encoding: str | None = None) -> Source:
    if path.is_dir():
        raise ManikinError(f"{path} is a folder. Give the file that holds the table.")
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ManikinError(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    try:
        data = unpack(data)
        if not data or data.isspace():
            raise NoRows("The file is empty. Give one with a header and rows of data.")
        found = input_format(path, data[:512])
        source = _read_format(data, found, ending_of(path), sheet, encoding)
        check_cells(source.frame)
    except ManikinError as error:
        raise type(error)(f"{path.name}: {error}") from None
    storage = msgspec.structs.replace(source.storage, suffix=output_suffix(path, found))
    return replace(source, storage=storage)


def _read_format(
    data: bytes, found: FileFormat, ending: str, sheet: str | int | None, encoding: str | None
) -> Source:
    if found in ("xlsx", "xls"):
        from manikin.files.workbooks import read_workbook

        return read_workbook(data, found, sheet)
    if sheet is not None:
        raise ManikinError("The file is not a workbook, so it has no sheets. Leave out --sheet.")
    if found == "delimited":
        return read_delimited(decode(data, encoding), ending)
    if found == "jsonl":
        from manikin.files.json_lines import read_json_lines

        return read_json_lines(decode(data, encoding))
    if found == "parquet":
        from manikin.files.parquet import read_parquet

        return read_parquet(data)
    from manikin.files.statistical import read_statistical

    return read_statistical(data, found, encoding)
