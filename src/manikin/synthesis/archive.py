"""A model file: a zip of one JSON manifest and one block of numbers. Nothing in it is code."""

import math
import zipfile
import zlib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from manikin.runtime.atomic import atomic_file
from manikin.runtime.errors import ManikinError

Contents = TypeVar("Contents")

FORMAT = "manikin-model"
VERSION = 1
MAX_UNPACKED_BYTES = 2**30

_MANIFEST, _ARRAYS = "manifest.json", "arrays.bin"
_TYPES = {"|b1", "|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f4", "<f8"}


class _Manifest(msgspec.Struct):
    format: str
    version: int
    model: msgspec.Raw = msgspec.Raw(b"null")
    checksum: int | None = None  # a zip's own are made afresh when an edited member is put back


def write_archive(contents: object, path: Path) -> None:
    block = bytearray()

    def set_aside(array: Any) -> dict[str, object]:
        stored = np.asarray(array, array.dtype.newbyteorder("<"))
        block.extend(bytes(-len(block) % 8))
        place = {"type": stored.dtype.str, "shape": stored.shape, "offset": len(block)}
        block.extend(stored.tobytes())
        return place

    model = msgspec.Raw(msgspec.json.encode(contents, enc_hook=set_aside))
    members = {
        _MANIFEST: msgspec.json.encode(_Manifest(FORMAT, VERSION, model, _checksum(model, block))),
        _ARRAYS: bytes(block),
    }
    if sum(map(len, members.values())) > MAX_UNPACKED_BYTES:
        raise ManikinError("The model is larger than the limit of 1 GB. Fit fewer columns.")
    with atomic_file(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


def read_archive(path: Path, shape: type[Contents]) -> Contents:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ManikinError(f"{path} unpacks to more than the limit of 1 GB for a model.")
            manifest = msgspec.json.decode(_member(archive, _MANIFEST), type=_Manifest)
            _check_version(manifest, path)
            block = _member(archive, _ARRAYS)
        if manifest.checksum != _checksum(manifest.model, block):
            raise damaged(str(path))
        return msgspec.json.decode(
            manifest.model, type=shape, dec_hook=lambda _, place: _array(block, place)
        )
    except OSError as error:
        raise ManikinError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        RuntimeError,
        msgspec.MsgspecError,
    ):
        raise damaged(str(path)) from None


def damaged(what: str) -> ManikinError:
    return ManikinError(f"{what} is damaged, or is no Manikin model. Make one with `manikin fit`.")


def _checksum(model: msgspec.Raw, block: bytes | bytearray) -> int:
    return zlib.crc32(block, zlib.crc32(model))


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    # Asking for a size stops the unpacking there, even if the stated size is a lie.
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def _check_version(manifest: _Manifest, path: Path) -> None:
    if manifest.format != FORMAT or manifest.version < 1:
        raise damaged(str(path))
    if manifest.version > VERSION:
        raise ManikinError(
            f"{path} has model format {manifest.version}, which is newer than this Manikin "
            f"reads ({VERSION}). Upgrade Manikin."
        )


def _array(block: bytes, place: Any) -> np.ndarray:
    if place["type"] not in _TYPES:
        raise ValueError("not a type of number")
    count = math.prod(place["shape"])
    return np.frombuffer(block, place["type"], count, place["offset"]).reshape(place["shape"])
