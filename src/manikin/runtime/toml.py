"""Reads a TOML file that a person edits, with errors that name the place."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from manikin.runtime.errors import ManikinError

Shape = TypeVar("Shape")

MAX_BYTES = 10 * 2**20


def read_toml(path: Path, shape: type[Shape], what: str, version: int = 1) -> Shape:
    return convert_toml(load_toml(path, what, version), shape, path)


def load_toml(path: Path, what: str, version: int) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ManikinError(f"{path} is larger than the limit of 10 MB for a {what}.")
        contents = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ManikinError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (UnicodeDecodeError, RecursionError):
        raise ManikinError(f"{path} is not a {what}. Save it as TOML, in UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ManikinError(f"{path} is not valid TOML: {error}. Correct that line.") from None
    if isinstance(found := contents.get("version"), int) and found > version:
        raise ManikinError(f"{path} has a newer {what} format ({found}). Upgrade Manikin.")
    return contents


def convert_toml(contents: dict[str, Any], shape: type[Shape], path: Path) -> Shape:
    try:
        return msgspec.convert(contents, shape)
    except msgspec.ValidationError as error:
        raise ManikinError(f"{path}: {str(error).replace('$.', '')}. Correct that entry.") from None
