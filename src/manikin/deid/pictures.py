"""What the cleaning of one image is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from manikin.deid.identity import Identity
from manikin.deid.spans import Known, Span


@dataclass(frozen=True)
class ImageContext:
    # From the header's patient number and other identifiers, either of which may be empty, to the
    # patient. `known` of the result has those given and the tables'.
    identify: Callable[[str, Sequence[Known]], Identity]
    find: Callable[[str, Sequence[Known]], list[Span]]
    surrogate_name: Callable[[str, Identity], str]  # keeps the gaps, such as ^ and commas
    pregan: Path | None = None  # a model of the user's, which looks beside the shipped one


@dataclass(frozen=True)
class Box:
    frame: int
    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True)
class CleanedImage:
    data: bytes | None  # None where it must be withheld
    reason: str = ""  # why it is withheld. Like `notes`, it quotes nothing from the file
    boxes: tuple[Box, ...] = ()
    thumbnail: bytes = b""  # a small JPEG of the cleaned image, with the boxes outlined
    notes: tuple[str, ...] = ()  # what was done, such as "14 private tags removed"
