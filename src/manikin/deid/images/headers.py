"""Reads a DICOM data set, and the identifiers in it."""

import io
import re
import zlib
from collections.abc import Callable, Iterator, Sequence

import pydicom
from pydicom import Dataset

from manikin.deid.images.frames import MOST_PIXELS, Withheld
from manikin.deid.images.profile import parse_date, values_of
from manikin.deid.spans import Known, Sort

_SORTS: dict[str, Sort] = {
    **dict.fromkeys(
        ["PatientID", "OtherPatientIDs", "AccessionNumber", "AdmissionID", "DeviceSerialNumber"],
        "number",
    ),
    "PatientAddress": "address",
    "InstitutionAddress": "address",
    "InstitutionName": "facility",
    "PatientTelephoneNumbers": "phone",
    "ReferringPhysicianTelephoneNumbers": "phone",
}
_PLACEHOLDER = re.compile(r"(?i)[\W\d_]*(anon\w*|unknown|none|removed|null|n/?a|patient|test)?\W*")
_WORD = re.compile(r"[^\W_]+")
_DEFLATED = pydicom.uid.DeflatedExplicitVRLittleEndian.encode()


def read_dataset(data: bytes, *, pixels: bool = True) -> Dataset:
    _check_unpacked_size(data)
    dataset = pydicom.dcmread(io.BytesIO(data), stop_before_pixels=not pixels, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, little = dataset.original_encoding
        explicit = pydicom.uid.ExplicitVRLittleEndian if little else pydicom.uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = (
            pydicom.uid.ImplicitVRLittleEndian if implicit else explicit
        )
    return dataset


def _check_unpacked_size(data: bytes) -> None:
    """pydicom would inflate a deflated file whole, however large it grew."""
    if _DEFLATED not in data[:2048]:
        return
    rest, unpacker, size = (
        data[144 + int.from_bytes(data[140:144], "little") :],
        zlib.decompressobj(-15),
        0,
    )
    while rest and not unpacker.eof:
        size += len(unpacker.decompress(rest, 2**24))
        rest = unpacker.unconsumed_tail
        if size > MOST_PIXELS:
            raise Withheld("It unpacks to more than the limit of 1 GB.")


def identifiers(dataset: Dataset) -> tuple[str, tuple[Known, ...]]:
    """The patient's number; and every name, number, place and birth date, the patient's first."""
    number = "\\".join(values_of(dataset["PatientID"])) if "PatientID" in dataset else ""
    own = Dataset({tag: dataset[tag] for tag in dataset.group_dataset(0x0010).keys()})  # noqa: SIM118
    return number.strip(), tuple(dict.fromkeys([*_known(own), *_known(dataset)]))


def _known(dataset: Dataset) -> Iterator[Known]:
    for tag in [tag for tag in dataset.keys() if not tag.is_private]:  # noqa: SIM118
        element = dataset[tag]
        if element.VR == "SQ":
            for item in element.value:
                yield from _known(item)
        elif element.VR == "PN":
            for name in (group for value in values_of(element) for group in str(value).split("=")):
                family, *given = name.split("^")[:3]
                if not _PLACEHOLDER.fullmatch(spoken := " ".join([*filter(None, given), family])):
                    yield Known("name", spoken.strip())
        elif element.keyword == "PatientBirthDate" and (day := parse_date(str(element.value))):
            yield Known("date", day.isoformat())
        elif sort := _SORTS.get(element.keyword):
            yield from (Known(sort, str(v)) for v in values_of(element) if len(str(v)) > 3)


def repeats_any(known: Sequence[Known], shortest: int) -> Callable[[str], bool]:
    """A test for short text: has it a word of a known name, or the whole of another identifier?"""
    names = {word for one in known if one.sort == "name" for word in _words(one.value)}
    names = {name for name in names if len(name) >= shortest}
    wholes = {"".join(_words(one.value)) for one in known}
    wholes = {whole for whole in wholes if len(whole) > 4}

    def repeats(text: str) -> bool:
        words = _words(text)
        return not names.isdisjoint(words) or any(whole in "".join(words) for whole in wholes)

    return repeats


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
