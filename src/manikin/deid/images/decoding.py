"""Decodes DICOM pixels. GDCM aborts on some damaged files, so it runs in its own process."""

import io
import subprocess
import sys
from contextlib import suppress
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels.utils import pixel_array

from manikin.deid.images.frames import Withheld

_LONGEST_WAIT = 600


def decode(dataset: Dataset, data: bytes) -> NDArray[Any]:
    """Without the bits above BitsStored, where old scanners hid overlays."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if not syntax.is_compressed:
        return _decode(dataset, "")
    with suppress(RuntimeError, ValueError):  # neither of these reads every kind
        return _decode(dataset, "pydicom" if syntax == pydicom.uid.RLELossless else "pillow")
    command = [sys.executable, "-P", "-m", __name__]
    child = subprocess.run(command, input=data, capture_output=True, timeout=_LONGEST_WAIT)
    if child.returncode:
        raise Withheld("Its pixels are damaged, or compressed in a way that cannot be decoded.")
    return np.load(io.BytesIO(child.stdout))


def stays_ybr(dataset: Dataset) -> bool:
    """Other colour becomes RGB. That rounds, which a lossless image must be spared."""
    syntax = dataset.file_meta.TransferSyntaxUID
    plain = not syntax.is_compressed or syntax == pydicom.uid.RLELossless
    return plain and dataset.PhotometricInterpretation == "YBR_FULL"


def _decode(dataset: Dataset, plugin: str) -> NDArray[Any]:
    values = pixel_array(dataset, raw=stays_ybr(dataset), decoding_plugin=plugin)
    return values.astype(values.dtype.newbyteorder("<"), order="C")


if __name__ == "__main__":
    packed = io.BytesIO()
    np.save(
        packed, _decode(pydicom.dcmread(io.BytesIO(sys.stdin.buffer.read()), force=True), "gdcm")
    )
    sys.stdout.buffer.write(packed.getvalue())
