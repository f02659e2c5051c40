"""What a finished step leaves, and whether that still stands for its inputs."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path, PurePath

import msgspec

from manikin.files.databases.address import is_url, local_path
from manikin.files.redcap import dictionaries_beside
from manikin.report.card import file_hash
from manikin.studies.runs.plan import RECORD, Step

EARLIER = "earlier results"


class Record(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    key: str
    exit_status: int
    files: dict[str, str]  # each output's hash


def input_hashes(step: Step, home: Path, results: Path) -> dict[str, str]:
    found = {}
    for text in (*step.inputs, *(value for _, value in step.options if isinstance(value, str))):
        if is_url(text) and not local_path(text):
            found[text] = secrets.token_hex()  # there is no telling whether a server changed
            continue
        for place, path in enumerate(_named_paths(text, home)):
            found |= {f"{text} {place} {n}": digest for n, digest in hashes(path, results).items()}
    return found


def step_key(step: Step, inputs: Mapping[str, str]) -> str:
    """Changes with the command, with Manikin's version and with any byte of any input."""
    parts = version("manikin"), step.seed, step.arguments(PurePath()), sorted(inputs.items())
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def _named_paths(text: str, home: Path) -> Iterator[Path]:
    """An option names one after its sign: graph=FILE, or among methods causal:graph=FILE,cart."""
    for name in dict.fromkeys((text, text.partition("=")[2], *re.findall(r"=([^,:]+)", text))):
        path = home / str(local_path(name) or name)
        # Unlike Path's, this does not raise for a text that is too long to be a name.
        if name and os.path.exists(path):  # noqa: PTH110
            yield path
            if path.is_file():
                yield from dictionaries_beside(path)
                # SQLite keeps its latest changes in a file of their own.
                log = path.with_name(f"{path.name}-wal")
                yield from [log] if log.is_file() and log.stat().st_size else ()


def hashes(path: Path, apart: Path | None = None) -> dict[str, str]:
    """Of a file, or of each file in a folder. An input folder may hold the results, `apart`."""
    if path.is_file():
        return {"": file_hash(path)}
    skips = apart is not None and not path.resolve().is_relative_to(apart)
    return {
        file.relative_to(path).as_posix(): file_hash(file)
        for file in sorted(path.rglob("*"))
        if file.is_file() and not (skips and apart in file.resolve().parents)
    }


def keep(scratch: Path, key: str, exit_status: int) -> None:
    record = Record(key=key, exit_status=exit_status, files=hashes(scratch))
    (scratch / RECORD).write_bytes(msgspec.json.format(msgspec.json.encode(record)))


def kept(folder: Path, key: str) -> Record | None:
    """The step's record, if it was made from these inputs and its files are untouched."""
    try:
        record = msgspec.json.decode((folder / RECORD).read_bytes(), type=Record)
    except (OSError, msgspec.MsgspecError):
        return None
    files = hashes(folder)
    intact = all(files.get(name) == digest for name, digest in record.files.items())
    return record if record.key == key and intact else None


def set_aside(folder: Path) -> None:
    """An outdated result is moved and never deleted: it may hold the only copy of a key."""
    if folder.exists():
        (folder.parent / EARLIER).mkdir(exist_ok=True)
        folder.rename(folder.parent / EARLIER / f"{folder.name}.{secrets.token_hex(4)}")
