"""Read CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from manikin.files.dialects import Syntax, decimal_mark, find_syntax, quoted_positions
from manikin.files.formulas import restore
from manikin.files.grid import find_table, find_top
from manikin.files.header import Row
from manikin.files.limits import check_size
from manikin.files.source import Dialect, Padding, Source, Storage
from manikin.files.text import Text
from manikin.files.tidying import find_padding, may_be_untidy, tidy, tidy_text
from manikin.runtime.errors import ManikinError
from manikin.schema.hints import Hint

_START_BYTES = 2**18
_PADDING_ROWS = 10_000
_LINE_END = re.compile(r"\r\n|\n|\r")


def read_delimited(text: Text, ending: str) -> Source:
    data, start = text.data, text.data[:_START_BYTES].decode(errors="ignore")
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", start)) > len(start) / 100:
        raise ManikinError("The file is not text, nor a known format. Save the table as CSV.")
    announced = re.match(r'"?sep=([\t -~])"?(?=[\r\n])', start, re.IGNORECASE)
    syntax = find_syntax(data, start, announced and announced[1], spaces=ending != ".csv")
    lines, head = _head(data, syntax)
    if (short := _short_header(head)) is not None:
        head[short] = [None, *head[short]]
    top = find_top(head)
    header = None if top.header is None else head[top.header]
    width = _width(header, head[top.body :])
    body, padded = _read_body(
        data, syntax, lines[top.body] if top.body < len(lines) else None, width
    )
    if b"'" in data:
        body = restore(body)
        header = header and restore(pl.DataFrame({"name": header}))["name"].to_list()
    if short is not None and top.header != short:  # no header after all, so a row that is short
        raise _ragged(lines[short], len(head[short]) - 1, width)
    found = find_table(body, header, short_header=short is not None)

    raw = _LINE_END.split(start)
    first = lines[min(top.body, len(lines) - 1)] - 1
    quoted, quoted_gaps = quoted_positions(raw[first : first + 100], syntax, width)
    header_line = "" if top.header is None else "".join(raw[lines[top.header] - 1 :][:1])
    dialect = Dialect(
        separator=syntax.separator,
        encoding=text.encoding,
        byte_order_mark=text.byte_order_mark,
        line_ending=line_end[0] if (line_end := _LINE_END.search(start)) else "\n",
        separator_line=bool(announced),
        quote=syntax.quote,
        quoted_header=header_line.count(syntax.quote) >= 2 * sum(map(bool, header or ())) > 0,
        quoted_columns=tuple(
            name
            for name, origin in {"": "0", **found.origins}.items()
            if int(origin) in quoted and (name or found.layout.first_row_number is not None)
        ),
        quoted_gaps=quoted_gaps,
        padded={name: padded[origin] for name, origin in found.origins.items() if origin in padded},
    )
    mark = None if found.frame.is_empty() else decimal_mark(found.frame, syntax.separator)
    return Source(
        found.frame,
        Storage(dialect=dialect, layout=found.layout),
        dict.fromkeys(found.frame.columns, Hint(decimal_mark=mark)) if mark else {},
        (*text.notes, *top.notes, *found.notes),
    )


def _head(data: bytes, syntax: Syntax) -> tuple[list[int], list[Row]]:
    """The line that each of the first records starts on, and their tidy cells."""
    records = syntax.head(data)
    check_size(max((len(record) for _, record in records), default=0))
    head: list[Row] = [[tidy_text(cell) for cell in record] for _, record in records]
    widest = max(map(len, head), default=0)
    for place, row in enumerate(head):
        opening = (row[0] or "") if row else ""
        if opening.lower().startswith("sep=") or (opening.startswith("#") and len(row) < widest):
            head[place] = []
        elif any(row):
            break
    return [line for line, _ in records], head


def _short_header(head: Sequence[Row]) -> int | None:
    """The place of a header that lacks the cell above R's row names."""
    places = [place for place, row in enumerate(head) if any(row)]
    if len(places) < 2:
        return None
    first, *rest = (head[place] for place in places)
    keys = [row[0] for row in rest]
    longer = all(len(row) == len(first) + 1 for row in rest) and any(row[-1] for row in rest)
    # Over two columns, a lone cell is a title unless the rows are numbered.
    keyed = len(set(keys)) == len(keys) and (len(first) > 1 or keys[0] == "1")
    return places[0] if longer and keyed and all(first) else None


def _width(header: Row | None, below: Sequence[Row]) -> int:
    """The cells that a row must have."""
    rows = [row for row in below if any(row)]
    usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    if header is None:
        return usual
    named = max(position for position, name in enumerate(header, 1) if name)
    return min(max(named, usual), len(header))


def _read_body(
    data: bytes, syntax: Syntax, first_line: int | None, width: int
) -> tuple[pl.DataFrame, dict[str, Padding]]:
    """The tidy cells, and the padding that columns had."""
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    if first_line is None:
        return pl.DataFrame(schema=schema), {}
    body = _read_regular(data, syntax, first_line, pl.Schema(schema))
    if body is None:
        body = pl.read_csv(_regularise(data, syntax, first_line, width), schema=schema)
    else:
        lines = body.height + first_line - 1
        broken = syntax.quote.encode() in data and data.count(b"\n", 0, -1) + 1 != lines
        if not broken and not may_be_untidy(data, syntax.separator):
            return body, {}
    padded = {
        cells.name: found for cells in body.head(_PADDING_ROWS) if (found := find_padding(cells))
    }
    return tidy(body, is_ascii=data.isascii()), padded


def _read_regular(
    data: bytes, syntax: Syntax, first_line: int, schema: pl.Schema
) -> pl.DataFrame | None:
    """Polars is fast, but takes only strict CSV, and pads short rows in silence. Else None."""
    skipped = re.match(rb"(?:[^\r\n]*\r?\n){%d}" % (first_line - 1), data)
    separator, quote = syntax.separator.encode(), syntax.quote.encode()
    start = data[:_START_BYTES]
    loose = separator + b" " + quote in start or re.search(rb"\r[^\n]", start)
    if skipped is None or syntax.escape or syntax.separator == " " or loose:
        return None
    try:
        body = pl.read_csv(
            data,
            has_header=False,
            separator=syntax.separator,
            quote_char=syntax.quote,
            skip_lines=first_line - 1,
            schema=schema,
            null_values="",
        )
    except (pl.exceptions.PolarsError, OSError):
        return None
    if not body.to_series(-1).has_nulls():
        return body
    separators = data.count(separator, skipped.end())
    if quote in data:
        within = pl.all().str.join("").str.count_matches(syntax.separator, literal=True)
        separators -= sum(body.select(within).row(0))
    blank = body.select(pl.all_horizontal(pl.all().is_null()).sum()).item()
    expected = (rows * (body.width - 1) for rows in (body.height, body.height - blank))
    return body if separators in expected else None


def _regularise(data: bytes, syntax: Syntax, first_line: int, width: int) -> bytes:
    """Strict CSV from what the forgiving, slower reader makes of the rows. It names a bad one."""
    regular = io.StringIO()
    writer = csv.writer(regular)
    writer.writerow(range(width))
    remark: ManikinError | None = None  # lone cells are allowed only after the last full row
    # An open quotation would swallow this last line, which is how it shows.
    for line, record in syntax.records(data + b"\n\x1a"):
        if record and record[-1].endswith("\n\x1a"):
            raise _never_closed(line)
        if line < first_line:
            continue
        if len(record) == width or (
            len(record) > width and not any(map(tidy_text, record[width:]))
        ):
            if remark and any(map(tidy_text, record)):
                raise remark
            writer.writerow(record[:width])
        elif not any(map(tidy_text, record)):
            writer.writerow([""] * width)
        elif len(record) == 1 and re.search(r"^\W\W|^\(|\s", record[0].strip()):
            remark = remark or _ragged(line, len(record), width)
        else:
            raise _ragged(line, len(record), width)
    return regular.getvalue().encode()


def _never_closed(line: int) -> ManikinError:
    return ManikinError(
        f"A quotation mark on line {line} is never closed. Close it, or export the file again."
    )


def _ragged(line: int, cells: int, width: int) -> ManikinError:
    cause = "a separator in a cell that lacks quotes" if cells > width else "a cut-off row"
    return ManikinError(
        f"Line {line} has {cells} cell{'s' * (cells > 1)}, but the table has {width} columns. "
        f"Look there for {cause}."
    )
