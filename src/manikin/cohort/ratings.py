"""Which patients a clinician is shown, and the file in which the page saves their ratings."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
import numpy as np
import polars as pl

from manikin.cohort.entries import folded
from manikin.cohort.quotas import largest_remainder
from manikin.files.small_files import read_small_text
from manikin.runtime.arrays import Integers
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import stream

VERSION = 1
MAX_REVIEWED = 5_000
Mark = Literal["poor", "good", "excellent"]
MARKS: tuple[Mark, ...] = get_args(Mark)


class Rating(msgspec.Struct, frozen=True, kw_only=True):
    row: Annotated[int, msgspec.Meta(ge=1)]
    rating: Mark | None = None
    flags: list[str] = []
    corrections: dict[str, str] = {}
    comment: str = ""


class Ratings(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal["manikin-ratings"]
    version: int
    table: str  # the fingerprint of the table that was sampled
    by: str | None = None  # the column that holds the diagnosis
    rater: Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
    ratings: list[Rating]


def fingerprint(frame: pl.DataFrame) -> str:
    return hashlib.sha256(frame.write_csv().encode()).hexdigest()


def sample_rows(frame: pl.DataFrame, count: int, by: str | None, seed: int) -> Integers:
    """In a random order. With `by`, each class gets its share, and at least one row."""
    if not 1 <= min(count, len(frame)) <= MAX_REVIEWED:
        raise ManikinError(f"A page holds 1 to {MAX_REVIEWED:,} patients. Change --rows.")
    random = stream(seed, "review")
    order = random.permutation(len(frame))
    if by is None or count >= len(frame):
        return order[:count]
    classes = frame[by].fill_null("").rank("dense").to_numpy()[order] - 1
    sizes = np.bincount(classes)
    if len(sizes) > count:
        raise ManikinError(f"{by} has {len(sizes):,} classes. Ask for at least as many rows.")
    quotas = np.maximum(largest_remainder(sizes * 1.0, count), 1)
    for _ in range(quotas.sum() - count):
        quotas[quotas.argmax()] -= 1
    chosen = [order[classes == one][:quota] for one, quota in enumerate(quotas)]
    return random.permutation(np.concatenate(chosen))


def read_ratings(path: Path) -> Ratings:
    try:
        contents = msgspec.json.decode(read_small_text(path, 20))
        version = contents.get("version") if isinstance(contents, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise ManikinError(f"{path.name} has a newer ratings format. Upgrade Manikin.")
        return msgspec.convert(contents, Ratings)
    except (msgspec.DecodeError, RecursionError):
        raise ManikinError(
            f"{path.name} is not a ratings file. Give the .json file that the page's Save button "
            "wrote, unchanged."
        ) from None


def check_ratings(files: Sequence[tuple[Path, Ratings]], frame: pl.DataFrame) -> None:
    table, seen = fingerprint(frame), dict[str, Path]()
    for path, own in files:
        rows = [rating.row for rating in own.ratings]
        fields = {name for r in own.ratings for name in (*r.flags, *r.corrections)}
        fits = fields <= {*frame.columns} and own.by in (None, *frame.columns)
        if own.table != table or not fits or max(rows, default=0) > len(frame):
            raise ManikinError(
                f"{path.name} rates another table. Give the very file that its page was made from."
            )
        if len(set(rows)) < len(rows):
            raise ManikinError(f"{path.name} rates a row twice. Save it again from the page.")
        if other := seen.get(folded(own.rater)):
            raise ManikinError(
                f"{other.name} and {path.name} have the same rater. Give only the later one."
            )
        seen[folded(own.rater)] = path
