"""The bytes of a text file, in and out. In between they are UTF-8."""

import codecs
import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from manikin.files.formats import damaged, is_gzipped
from manikin.files.limits import check_unpacked
from manikin.runtime.errors import ManikinError

UTF8 = "utf_8"
# With more candidates, one "µ" or "°" is enough to have Western text taken for another script.
_LIKELY_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
_BLOCK_BYTES = 2**24
_NAME_IT = "Name its encoding with --encoding (such as cp1250 or cp932), or save it as UTF-8."


@dataclass(frozen=True)
class Text:
    data: bytes  # UTF-8, without a byte order mark
    encoding: str
    byte_order_mark: bool
    notes: tuple[str, ...] = ()


def unpack(data: bytes) -> bytes:
    """The content of a gzipped file, or the bytes themselves."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while block := file.read(_BLOCK_BYTES):
                check_unpacked(unpacked.tell() + len(block), len(data))
                unpacked.write(block)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise damaged("gzipped") from None
    return unpacked.getvalue()


def decode(data: bytes, encoding: str | None) -> Text:
    if encoding is None and _is_utf8(data):
        return Text(data.removeprefix(codecs.BOM_UTF8), UTF8, data.startswith(codecs.BOM_UTF8))
    if encoding is None:
        return _detect(data)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise ManikinError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise ManikinError(f"The file is not {encoding} text. {_NAME_IT}") from None
    name = codecs.lookup(encoding).name.replace("-", "_").removesuffix("_sig")
    marked = text.startswith("\ufeff") or data.startswith(codecs.BOM_UTF8)
    return Text(text.removeprefix("\ufeff").encode(), name, marked)


def _is_utf8(data: bytes) -> bool:
    """Such bytes go to the reader as they are. UTF-16 can pass for UTF-8, but for its NULs."""
    try:
        return b"\0" not in data[:8] and (data.isascii() or bool(data.decode()))
    except UnicodeError:
        return False


def _detect(data: bytes) -> Text:
    from charset_normalizer import from_bytes

    # No table is turned down for looking unlike prose.
    match = from_bytes(data, cp_isolation=_LIKELY_ENCODINGS, threshold=10).best()
    if match is None:
        raise ManikinError(f"The file is not text in a known encoding. {_NAME_IT}")
    note = f"Read as {match.encoding}. If letters look wrong, name another with --encoding."
    notes = () if match.bom else (note,)
    return Text(str(match).encode(), match.encoding, match.bom, notes)


def write_text(
    blocks: Iterable[bytes], path: Path, encoding: str = UTF8, byte_order_mark: bool = False
) -> None:
    """Write blocks of UTF-8 in the encoding, or as marked UTF-8 if it lacks a character."""
    with path.open("wb") as file, _packing(file, path) as output:
        if encoding == UTF8:
            output.write(codecs.BOM_UTF8 * byte_order_mark)
            output.writelines(blocks)
            return
        # The last row can rule the encoding out, so both spellings wait on disk until then.
        with (
            tempfile.TemporaryFile(dir=path.parent) as wanted,
            tempfile.TemporaryFile(dir=path.parent) as universal,
        ):
            chosen, encoder = wanted, codecs.getincrementalencoder(encoding)()
            # Python marks "utf_16" by itself, but not "utf_16_le".
            own_mark = byte_order_mark and encoding.endswith(("_le", "_be"))
            wanted.write(encoder.encode("\ufeff" * own_mark))
            universal.write(codecs.BOM_UTF8)
            for block in blocks:
                universal.write(block)
                try:
                    wanted.write(encoder.encode(block.decode()))
                except UnicodeError:
                    chosen = universal
            chosen.seek(0)
            shutil.copyfileobj(chosen, output)


def _packing(file: IO[bytes], path: Path) -> AbstractContextManager[IO[bytes]]:
    if not is_gzipped(path):
        return nullcontext(file)
    return cast(IO[bytes], gzip.GzipFile("", "wb", compresslevel=2, fileobj=file, mtime=0))
