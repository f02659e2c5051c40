"""How a private model writes its file: as the input was, but for what the rows decided."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from manikin.files.source import MIXED, Dialect, Format, Storage, StoredColumn

# These state each column's type apart from its cells.
_TYPED = ("parquet", "polars", "pandas")


def public_storage(storage: Storage, levels: Mapping[str, Sequence[str]]) -> Storage:
    """One cell can decide an encoding, a width, the quoting or a type, so none of them is kept."""
    old, layout = storage.dialect, storage.layout
    dialect = Dialect(
        separator=old.separator,
        byte_order_mark=old.byte_order_mark,
        line_ending=old.line_ending,
        separator_line=old.separator_line,
        quoted_header=old.quoted_header,
    )
    columns = {
        name: _public_column(column, storage.format)
        for name, column in storage.keeping(levels).columns.items()
    }
    return Storage(
        format=storage.format,
        suffix=storage.suffix,
        name=storage.name,
        key=storage.key,
        dialect=dialect,
        layout=replace(layout, first_row_number=None if layout.first_row_number is None else 1),
        columns=columns,
    )


def _public_column(column: StoredColumn, source: Format) -> StoredColumn:
    is_ordered = column.type == "Enum" or column.native == "ordered category"
    # Unordered categories are often listed in the order in which the rows first show them.
    column = replace(column, levels=column.levels if is_ordered else tuple(sorted(column.levels)))
    column = replace(column, zone=None)  # times are written as the wall clock had them
    if source in _TYPED and column.native != "object":
        return column
    if source == "database":
        return replace(column, type=MIXED)  # its SQL type is declared, but SQLite enforces none
    return replace(column, type=MIXED, unit="us", digits=None, native="")
