"""PNG and JPEG files, written again from their pixels alone."""

import io
import re
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageSequence, JpegImagePlugin

from manikin.deid.images.frames import Frames, check_size

_BIT_DEPTH, _COLOUR_TYPE = 24, 25  # their places in a PNG file
_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
_METADATA = range(0xE0, 0xFF)  # JPEG's application segments and comments
_ORIENTATION = ExifTags.Base.Orientation


class RasterFile:
    def __init__(self, data: bytes) -> None:
        self._image = image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG"])
        self._source = data
        self._is_png = image.format == "PNG"
        # Further pictures in a JPEG file are previews, and go with the metadata.
        count = getattr(image, "n_frames", 1) if self._is_png else 1
        check_size(count, image.height, image.width)
        # Pillow would cut 16-bit colour to 8 bits.
        self._is_deep = self._is_png and data[_BIT_DEPTH] == 16 and data[_COLOUR_TYPE] != 0
        self._settings = self._display_settings()
        if self._is_deep:
            image.load()  # which fails on a damaged file in silence, unlike OpenCV
            _, layers = cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        elif count > 1:
            frames = [frame.copy() for frame in ImageSequence.Iterator(image)]
            self._settings["duration"] = [frame.info.get("duration", 0) for frame in frames]
            # Pillow would merge frames that masking makes equal, if they were disposed of alike.
            self._settings["disposal"] = [frame % 2 for frame in range(count)]
            layers = [np.asarray(frame) for frame in frames]
        else:
            layers = [np.asarray(image)]
        self.frames = Frames(np.stack([np.atleast_3d(layer) for layer in layers]), self._show)

    def _display_settings(self) -> dict[str, Any]:
        """All that is kept beside the pixels. None of it is text."""
        image = self._image
        settings: dict[str, Any] = {
            name: image.info[name] for name in ("dpi", "transparency") if name in image.info
        }
        if (turn := image.getexif().get(_ORIENTATION, 1)) in range(
            2, 9
        ):  # or left would become right
            settings["exif"] = Image.Exif()
            settings["exif"][_ORIENTATION] = int(turn)
        if isinstance(image, JpegImagePlugin.JpegImageFile):
            # With its own tables, a JPEG picture changes very little in being saved again.
            settings |= {
                "qtables": image.quantization,
                "subsampling": JpegImagePlugin.get_sampling(image),
            }
        return settings

    def _picture(self, values: NDArray[Any]) -> Image.Image:
        if self._image.mode == "1":
            return Image.fromarray(values[..., 0])
        picture = Image.frombytes(self._image.mode, values.shape[1::-1], values.tobytes())
        if picture.mode == "P":
            picture.putpalette(self._image.getpalette() or [])
        return picture

    def _show(self, values: NDArray[Any]) -> NDArray[Any]:
        if self._is_deep:
            return values[..., [2, 1, 0, 3][: values.shape[2]]]
        if self._image.mode not in ("P", "CMYK"):
            return values
        picture = self._picture(values)
        if "transparency" in self._settings:
            picture.info["transparency"] = self._settings["transparency"]
        return np.asarray(picture.convert("RGBA"))

    def write(self) -> bytes:
        if self._is_deep:
            return cv2.imencodemulti(".png", list(self.frames.values))[1].tobytes()
        first, *others = map(self._picture, self.frames.values)
        written = io.BytesIO()
        kind = "PNG" if self._is_png else "JPEG"
        first.save(written, kind, append_images=others, compress_level=3, **self._settings)
        if self._is_png:
            return written.getvalue()
        # Where nothing was masked, the picture is spared a second compression.
        fresh = b"".join(part for part in _segments(written.getvalue()) if part[1] in _METADATA)
        coded = b"".join(part for part in _segments(self._source) if part[1] not in _METADATA)
        spared = b"\xff\xd8" + fresh + coded + b"\xff\xd9"
        same = np.array_equal(RasterFile(spared).frames.values, self.frames.values)
        return spared if same else written.getvalue()


def _segments(jpeg: bytes) -> Iterator[bytes]:
    """Up to the end of the first picture. A scan comes with its coded pixels."""
    marker = _MARKER.search(jpeg, 2)
    while marker and marker.group() != b"\xff\xd9":
        start, end = (
            marker.start(),
            marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2]),
        )
        is_scan = marker.group() == b"\xff\xda"
        marker = _MARKER.search(jpeg, end)
        yield jpeg[start : marker.start() if is_scan and marker else end]
