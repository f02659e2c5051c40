"""Reads a user's images, with their labels if they have any, and finds fonts."""

from pathlib import Path

import msgspec
import numpy as np

from manikin.deid.images.dicom import DicomFile
from manikin.deid.images.formats import image_suffix
from manikin.deid.images.quiet import quietly
from manikin.deid.images.rasters import RasterFile
from manikin.deid.pregan.lettering import letter
from manikin.deid.pregan.patches import Labelled
from manikin.files.text import decode
from manikin.runtime.errors import ManikinError

LABELS = "boxes.json"
_SYSTEM_FONTS = ("/usr/share/fonts", "/System/Library/Fonts", "C:/Windows/Fonts")


class _Box(msgspec.Struct, frozen=True):
    left: float
    top: float
    width: float
    height: float


def read_images(folder: Path) -> list[Labelled]:
    """The first frame of each. With boxes.json, those that it lists; without, all, as clean."""
    if (folder / LABELS).exists():
        boxes = _read_boxes(folder / LABELS)
    else:
        files = sorted(path for path in folder.rglob("*") if path.is_file() and _is_image(path))
        boxes = {str(path.relative_to(folder)): [] for path in files}
    if not boxes:
        raise ManikinError(f"{folder} has no DICOM, PNG or JPEG image. Give a folder that does.")
    # A file's name may be a patient's, so an error gives its number.
    places = (f"Image {number} of {folder}" for number in range(1, len(boxes) + 1))
    return [
        _labelled(folder / name, boxes[name], at) for name, at in zip(boxes, places, strict=True)
    ]


def _is_image(path: Path) -> bool:
    with path.open("rb") as file:
        return image_suffix(file.read(512)) is not None


def _read_boxes(path: Path) -> dict[str, list[_Box]]:
    try:
        return msgspec.json.decode(
            decode(path.read_bytes(), None).data, type=dict[str, list[_Box]], strict=False
        )
    except (msgspec.MsgspecError, RecursionError):
        example = '{"scan.png": [{"left": 0, "top": 0, "width": 90, "height": 12}]}'
        raise ManikinError(f"{path} is not a list of boxes. Write it as {example}.") from None


@quietly
def _labelled(path: Path, boxes: list[_Box], place: str) -> Labelled:
    try:
        data = path.read_bytes()
        picture = (DicomFile if image_suffix(data) == ".dcm" else RasterFile)(data).frames.pictures(
            0
        )[0]
    except Exception:  # decoders raise all sorts, and their messages quote the file
        raise ManikinError(f"{place} is missing or cannot be decoded. Leave it out.") from None
    mask = np.zeros(picture.shape[:2], np.float32)
    for box in boxes:
        top, bottom, left, right = (
            max(round(edge), 0)
            for edge in (box.top, box.top + box.height, box.left, box.left + box.width)
        )
        if not mask[top:bottom, left:right].size:
            raise ManikinError(
                f"{place} has a box outside it. Give boxes in pixels, from the top left."
            )
        mask[top:bottom, left:right] = 1
    return Labelled(picture, mask)


def find_fonts(folder: Path | None) -> list[Path]:
    """Those of a folder, or else of this computer."""
    roots = [folder] if folder else map(Path, _SYSTEM_FONTS)
    fonts = sorted(
        path for root in roots for path in root.rglob("*.[oOtT][tT][fF]") if _writes(path)
    )
    if folder and not fonts:
        raise ManikinError(f"{folder} has no usable .ttf or .otf font. Give a folder that does.")
    return fonts


def _writes(font: Path) -> bool:
    """A font without Latin letters draws them all alike."""
    try:
        return not np.array_equal(letter("a", font, 12).ink, letter("W", font, 12).ink)
    except OSError:
        return False
