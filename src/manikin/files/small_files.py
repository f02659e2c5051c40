"""Reads a file that people write by hand, and so is never large."""

from pathlib import Path

from manikin.files.text import decode
from manikin.runtime.errors import ManikinError


def read_small_file(path: Path, megabytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(megabytes * 2**20 + 1)
    except OSError as error:
        raise ManikinError(f"Cannot read {path}: {error.strerror}. Check the name.") from None
    if len(data) > megabytes * 2**20:
        raise ManikinError(
            f"{path} is larger than the limit of {megabytes} MB. Is it the right file?"
        )
    return data


def read_small_text(path: Path, megabytes: int) -> str:
    data = read_small_file(path, megabytes)
    try:
        return decode(data, None).data.decode().replace("\r\n", "\n").replace("\r", "\n")
    except ManikinError:
        raise ManikinError(f"{path} is not plain text. Save it as text, in UTF-8.") from None
