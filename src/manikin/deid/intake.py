"""Sorts the files of an input into tables, records, notes and images, and reads them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from manikin.deid.headings import names_in
from manikin.deid.images.formats import image_suffix
from manikin.deid.pictures import CleanedImage
from manikin.deid.tables.records import Records
from manikin.deid.tables.sheets import Sheet
from manikin.files.formats import ENDINGS, GZIP, ending_of, is_gzipped
from manikin.files.reading import read_table
from manikin.files.source import Source
from manikin.files.text import Text, decode, unpack
from manikin.runtime.errors import ManikinError

Form = Literal["table", "records", "note", "image", "other"]

MOST_NOTE_BYTES = 20 * 2**20
_PROSE = (".txt", ".text", ".md")
_RECORDS = (".json", ".jsonl", ".ndjson")
_IMAGES = (".dcm", ".dicom", ".png", ".jpg", ".jpeg")
_LITTER = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE)
_UNTITLED = re.compile(r"(sheet|tabelle|feuil|hoja|blad) ?\d*", re.IGNORECASE)
_OTHER_SHEETS = re.compile(r" Or choose another with --sheet\.$")
_HEADING = re.compile(r'"?[^\W\d][^\s:]*(?: [^\s:]+){0,3}(?<![.?!])')


class Tab(NamedTuple):
    """A sheet of a workbook."""

    number: int  # from 1
    title: str


@dataclass(eq=False)
class Item:
    """One file, or sheet of a workbook, on its way through. What was not read is None."""

    path: Path | None  # None for a data frame
    relative: PurePath
    form: Form = "other"
    suffix: str = ""  # of what is released
    tab: Tab | None = None
    source: Source | None = None
    records: Records | None = None
    text: Text | None = None
    sheets: dict[str, Sheet] = field(default_factory=dict)  # the main one is called ""
    patient: str = ""
    name: PurePath = field(default_factory=PurePath)  # in the release
    title: str = ""  # of its sheet, in the release
    refusal: str = ""  # why it is withheld
    notes: list[str] = field(default_factory=list)
    image: CleanedImage | None = None  # without its data, once that is written

    @property
    def stem(self) -> str:
        """An ending that Manikin does not know may be part of a name, as in john.smith."""
        name = self.relative.name
        ending = ending_of(Path(name)) + GZIP * is_gzipped(Path(name))
        known = (*ENDINGS, *_PROSE, *_RECORDS, *_IMAGES)
        return name[: -len(ending)] if ending_of(Path(name)) in known else name

    @property
    def own_names(self) -> tuple[str, ...]:
        """The closest first. A title such as Sheet1 says nothing."""
        is_titled = self.tab is not None and not _UNTITLED.fullmatch(self.tab.title)
        return (self.tab.title, self.stem) if self.tab and is_titled else (self.stem,)

    @property
    def origin(self) -> str:
        return self.relative.as_posix() + (f", sheet {self.tab.number}" if self.tab else "")

    @property
    def shown(self) -> str:
        """How the report calls it."""
        return self.name.as_posix() + (f", sheet {self.title}" if self.title else "")

    def content(self) -> bytes:
        assert self.path is not None
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise ManikinError(f"Cannot read the file: {error.strerror}.") from None


def list_files(root: Path, skipped: Collection[Path]) -> Iterator[Item]:
    """Hidden files, and those that Windows, macOS and Excel leave lying about, are passed over."""
    if not root.exists():
        raise ManikinError(f"There is no file or folder {root}. Check the name.")
    if not root.is_dir():
        yield Item(root, PurePath(root.name))
        return
    waiting = [root]
    while waiting:
        for path in sorted(waiting.pop(0).iterdir()):
            if _LITTER.fullmatch(path.name) or path.resolve() in skipped:
                continue
            if path.is_dir() and not path.is_symlink():
                waiting.append(path)
            else:
                yield Item(path, path.relative_to(root))


def read_item(item: Item, sheet: str | None, dictionary: Path | None, encoding: str | None) -> None:
    assert item.path is not None
    ending, packed = ending_of(item.path), GZIP * is_gzipped(item.path)
    if suffix := image_suffix(_start(item.path)):
        item.form, item.suffix = "image", suffix
    elif ending in _IMAGES:
        item.form, item.suffix = "image", ending
        raise ManikinError("It is damaged, or is no DICOM, PNG or JPEG image. Export it again.")
    elif ending in _RECORDS:
        item.form, item.suffix = "records", ending + packed
        text = decode(unpack(item.content()), encoding).data.decode()
        item.records = Records.parse(text)
    elif ending in _PROSE:
        item.form, item.suffix = "note", ending + packed
        _read_note(item, encoding)
    if item.form == "table" or (item.form == "other" and ending in ENDINGS):
        item.form, item.suffix = "table", ending + packed
        _read_table(item, sheet, dictionary, encoding)
    elif item.form == "other":
        raise ManikinError(
            "Manikin cannot clean a file of this kind, so it was not copied. It takes tables, txt, "
            "JSON, DICOM, PNG and JPEG."
        )


def _start(path: Path) -> bytes:
    if not path.is_file():
        raise ManikinError("It is a link to a folder, or a device. Give plain files.")
    try:
        with path.open("rb") as file:
            return file.read(512)
    except OSError as error:
        raise ManikinError(f"Cannot read the file: {error.strerror}.") from None


def _read_note(item: Item, encoding: str | None) -> None:
    text = decode(unpack(item.content()), encoding)
    if b"\0" in text.data:
        raise ManikinError("The file is not text, whatever its name says. Save it as plain text.")
    if ending_of(Path(item.relative)) == ".txt" and _is_table(
        text.data[:100_000].decode(errors="ignore")
    ):
        item.form = "table"
    elif len(text.data) > MOST_NOTE_BYTES:
        raise ManikinError(
            f"A note may have {MOST_NOTE_BYTES >> 20} MB. Split it, or use JSON Lines."
        )
    else:
        item.text = text


def _is_table(text: str) -> bool:
    """Short headings, over lines with as many separators. Anything less is cleaned as prose."""
    lines = [re.sub(r'"[^"]*"', "x", line) for line in text.splitlines()[:30] if line.strip()]
    for separator in "\t|;," if len(lines) > 1 else "":
        headings = lines[0].split(separator)
        even = sum(line.count(separator) == len(headings) - 1 for line in lines) >= 0.9 * len(lines)
        if (
            len(headings) > 1 + (separator == ",")
            and even
            and all(map(_HEADING.fullmatch, headings))
            and not any(any(names_in(heading)) for heading in headings)  # a form: Name|Ann Roe
        ):
            return True
    return False


def _read_table(
    item: Item, sheet: str | None, dictionary: Path | None, encoding: str | None
) -> None:
    assert item.path is not None
    try:
        sheet = item.tab.title if item.tab else sheet
        item.source = read_table(item.path, sheet=sheet, dictionary=dictionary, encoding=encoding)
    except ManikinError as error:  # the file's name may be somebody's
        cause = str(error).removeprefix(f"{item.path.name}: ")
        raise ManikinError(_OTHER_SHEETS.sub("", cause) if item.tab else cause) from None
    item.suffix = item.source.storage.suffix
    item.notes += (
        re.sub(r"dictionary .*", "dictionary beside it.", note) for note in item.source.notes
    )
