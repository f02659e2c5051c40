"""A DICOM file, taken apart and built again from what is known to be clean."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset
from pydicom.pixels.processing import apply_color_lut, convert_color_space
from pydicom.pixels.utils import pack_bits

from manikin.deid.images import headers
from manikin.deid.images.decoding import decode, stays_ybr
from manikin.deid.images.frames import Frames, Withheld, check_size
from manikin.deid.images.profile import Profile

_PIXELS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_NOT_CLEANED = {
    "1.2.840.10008.1.3.10": "It is a DICOMDIR: an index of the patients and the old file names.",
    "1.2.840.10008.5.1.4.1.1.88.": "It is a structured report, whose content cannot be cleaned.",
    "1.2.840.10008.5.1.4.1.1.104.": "It wraps a document, such as a PDF, that cannot be cleaned.",
}
_METHODS = {
    "113100": "Basic Application Confidentiality Profile",
    "113101": "Clean Pixel Data Option",
    "113107": "Retain Longitudinal Temporal Information Modified Dates Option",
}
_WORD_BYTES = {"OW": 2, "OF": 4, "OL": 4, "OD": 8, "OV": 8}


class DicomFile:
    def __init__(self, data: bytes) -> None:
        self.dataset = dataset = headers.read_dataset(data)
        _check_cleanable(dataset)
        self._pixels = next((keyword for keyword in _PIXELS if dataset.get(keyword)), None)
        self.frames = self._decode(data) if self._pixels else Frames(np.zeros((0, 0, 0, 1)))
        for tag in list(dataset.group_dataset(0x7FE0).keys()):
            del dataset[tag]

    def _decode(self, data: bytes) -> Frames:
        dataset = self.dataset
        check_size(int(dataset.get("NumberOfFrames") or 1), dataset.Rows, dataset.Columns)
        values = decode(dataset, data)
        samples = dataset.SamplesPerPixel
        values = values.reshape(-1, dataset.Rows, dataset.Columns, samples)
        if samples > 1:
            dataset.PlanarConfiguration = 0
            dataset.PhotometricInterpretation = "YBR_FULL" if stays_ybr(dataset) else "RGB"
        if len(values) > 1:
            dataset.NumberOfFrames = len(values)
        return Frames(values, _shower(dataset))

    def clean_header(self, profile: Profile) -> None:
        source, self.dataset = self.dataset, profile.apply(self.dataset)
        if not source.file_meta.TransferSyntaxUID.is_little_endian:
            self.dataset.walk(_swap_bytes)
        _declare(self.dataset)

    def write(self) -> bytes:
        """Never compressed, so no pixel changes and no comment in a JPEG stream survives."""
        dataset, values = self.dataset, self.frames.values
        if self._pixels == "PixelData":
            single_bits = dataset.BitsAllocated == 1
            packed = pack_bits(values.ravel()) if single_bits else values.tobytes()
            dataset.BitsAllocated = 1 if single_bits else 8 * values.itemsize
            dataset.add_new("PixelData", "OW" if values.itemsize > 1 else "OB", packed)
        elif self._pixels:
            setattr(dataset, self._pixels, values.tobytes())
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
        written = io.BytesIO()
        pydicom.dcmwrite(written, dataset, enforce_file_format=True)
        return written.getvalue()


def _check_cleanable(dataset: Dataset) -> None:
    for name in ("SOPClassUID", "SOPInstanceUID"):
        if not dataset.get(name):
            setattr(dataset, name, dataset.file_meta.get(f"MediaStorage{name}"))
        if not dataset.get(name):
            raise Withheld(f"It has no {name}, so it is no complete DICOM file.")
    for start, reason in _NOT_CLEANED.items():
        if dataset.SOPClassUID.startswith(start):
            raise Withheld(reason)
    if dataset.get("RecognizableVisualFeatures") == "YES":
        raise Withheld("Its header says that the patient can be recognised from the picture.")


def _shower(dataset: Dataset) -> Callable[[NDArray[Any]], NDArray[Any]]:
    match dataset.PhotometricInterpretation:
        case "MONOCHROME1":
            return lambda values: -values.astype(np.float32)
        case "PALETTE COLOR":
            return lambda values: apply_color_lut(values[..., 0], dataset)
        case "YBR_FULL":
            return partial(convert_color_space, current="YBR_FULL", desired="RGB")
    return np.asarray


def _swap_bytes(_: Dataset, element: pydicom.DataElement) -> None:
    if element.VR in _WORD_BYTES and element.value:
        element.value = (
            np.frombuffer(element.value, f"u{_WORD_BYTES[element.VR]}").byteswap().tobytes()
        )


def _declare(dataset: Dataset) -> None:
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.PatientIdentityRemoved = "YES"
    dataset.BurnedInAnnotation = "NO"
    dataset.LongitudinalTemporalInformationModified = "MODIFIED"
    dataset.DeidentificationMethod = "Manikin"
    dataset.DeidentificationMethodCodeSequence = [Dataset() for _ in _METHODS]
    for item, code in zip(dataset.DeidentificationMethodCodeSequence, _METHODS, strict=True):
        item.update(
            {"CodeValue": code, "CodingSchemeDesignator": "DCM", "CodeMeaning": _METHODS[code]}
        )
