"""The two networks in RapidOCR's wheel: one marks where text is, the other reads a line.

They run directly on ONNX Runtime. RapidOCR's own code, which can download and log, never runs.
"""

import os
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from manikin.deid.images.views import by_tiles
from manikin.runtime.arrays import Floats
from manikin.runtime.errors import ManikinError

_STRIDE = 32
_LINE_HEIGHT, _LONGEST_LINE = 48, 3200


class Reading(NamedTuple):
    text: str
    confidence: float
    places: tuple[float, ...]  # of each character's middle, as a share of the line's length

    def __repr__(self) -> str:
        return f"Reading({len(self.text)} characters)"


@cache
def _network(job: str) -> Any:
    # Unless told before it loads, ONNX Runtime reports its use to its makers.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    folder = files("rapidocr") / "models"
    found = [file for file in folder.iterdir() if file.name == f"PP-OCRv6_{job}_small.onnx"]
    if not found:
        raise ManikinError("RapidOCR lacks its PP-OCRv6 models. Install rapidocr 3.10 again.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # tiles, frames and files share the cores better
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would keep a plan for every shape of input
    return onnxruntime.InferenceSession(str(found[0]), options, ["CPUExecutionProvider"])


@cache
def _alphabet() -> list[str]:
    listed = _network("rec").get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.splitlines(), " "]


def load() -> None:
    _network("det")
    _alphabet()


def _run(job: str, view: NDArray[Any]) -> Floats:
    planes = np.broadcast_to(np.atleast_3d(view), (*view.shape[:2], 3)).transpose(2, 0, 1)
    return _network(job).run(None, {"x": np.ascontiguousarray(planes[None], np.float32)})[0][0]


def text_chances(view: Floats) -> Floats:
    """For each pixel of a view (-1 to 1), the chance that it is in the middle of a line of text."""
    return by_tiles(_detect, view)


def _detect(tile: Floats) -> Floats:
    rows, columns = tile.shape[:2]
    # The margin lets it see text that touches the edge.
    edge = _STRIDE // 4
    below, beside = (edge + -(length + 2 * edge) % _STRIDE for length in (rows, columns))
    level = np.median(tile[::4, ::4], axis=(0, 1)).reshape(-1).tolist()
    padded = cv2.copyMakeBorder(tile, edge, below, edge, beside, cv2.BORDER_CONSTANT, value=level)
    return _run("det", padded)[0, edge : edge + rows, edge : edge + columns]


def read_line(strip: Floats) -> Reading:
    """Reads one level line of text, in shades from -1 to 1."""
    length = int(np.clip(strip.shape[1] * _LINE_HEIGHT / strip.shape[0], 16, _LONGEST_LINE))
    steps = _run("rec", cv2.resize(strip, (length, _LINE_HEIGHT)))
    best = steps.argmax(axis=1)
    # A character may last for several steps, and 0 stands between characters.
    starts = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    if not len(starts):
        return Reading("", 0.0, ())
    return Reading(
        "".join(_alphabet()[symbol] for symbol in best[starts]),
        float(steps[starts, best[starts]].mean()),
        tuple((starts + 0.5) / len(steps)),
    )
