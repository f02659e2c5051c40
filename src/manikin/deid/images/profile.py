"""The basic confidentiality profile of DICOM PS3.15, and stricter rules for what it leaves out."""

import re
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from dicomanonymizer.dicom_anonymization_databases import dicomfields_2026c as table
from pydicom import DataElement, Dataset
from pydicom.datadict import dictionary_has_tag, dictionary_VR
from pydicom.multival import MultiValue

from manikin.deid.identity import Identity

# Where Table E.1-1 leaves a choice, this takes the action that is valid in every kind of file.
_CHOICES = {
    "X": "remove", "Z": "empty", "X_Z": "empty", "U": "remap", "X_Z_U_STAR": "remap",
    "D": "dummy", "Z_D": "dummy", "X_D": "dummy", "X_Z_D": "dummy",
}  # fmt: skip
ACTIONS = {
    tag[0] << 16 | tag[1]: action
    for code, action in _CHOICES.items()
    for tag in getattr(table, f"{code}_TAGS")
    if len(tag) == 2  # the others are curves and overlays, which go with their whole groups
}
# Commands, file meta, folders, pixels that nobody has looked at, and padding.
_NEVER_KEPT = frozenset({0x0000, 0x0002, 0x0004, 0x7FE0, 0xFFFC})
_LINKING = frozenset({"PatientID", "AccessionNumber", "StudyID"})
# A date that others know, such as a code list's or a stand-in, would give the shift away.
_SHIFTED = frozenset(
    {"StudyDate", "SeriesDate", "AcquisitionDate", "AcquisitionDateTime", "ContentDate"}
)
_STAND_INS = ("19700101", "19800101", "20000101")
_EQUIPMENT = ("Manufacturer", "Software")
_SHORT_TEXT = frozenset({"LO", "SH", "UC", "CS"})
_OPEN_TEXT = frozenset({"PN", "AE", "UR", "LT", "ST", "UT", "AS", "DA", "DT", "TM"})
_BYTES_KEPT = frozenset(
    {
        "ICCProfile",
        "WaveformData",
        "WaveformPaddingValue",
        "ChannelMinimumValue",
        "ChannelMaximumValue",
    }
)
_DUMMIES: dict[str, Any] = {
    **dict.fromkeys(_SHORT_TEXT | _OPEN_TEXT, "REMOVED"),
    **{
        "DA": "19000101",
        "DT": "19000101",
        "TM": "000000",
        "AS": "000D",
        "OB": bytes(2),
        "UN": bytes(2),
    },
}
_STANDARD_UID = re.compile(r"1\.2\.840\.10008(\.\d{1,4})+")
_DATE = re.compile(r"(\d{4})\W?(\d\d)\W?(\d\d)")


def values_of(element: DataElement) -> list[Any]:
    if element.is_empty:
        return []
    return list(element.value) if isinstance(element.value, MultiValue) else [element.value]


@dataclass
class Profile:
    identity: Identity
    name: str = field(repr=False)  # the patient's surrogate
    repeats_identifier: Callable[[str], bool]  # one that is known
    holds_identifier: Callable[[str], bool]  # by the text engine
    counts: Counter[str] = field(default_factory=Counter)

    def apply(self, source: Dataset, *, all_dummies: bool = False) -> Dataset:
        """A new data set. Nothing reaches it but through a rule here."""
        cleaned = Dataset()
        for tag in sorted(source.keys()):
            if _is_unvouched(tag):
                self.counts["private, overlay or unknown attributes removed"] += 1
            elif (element := self._clean(source[tag], all_dummies)) is not None:
                cleaned.add(element)
        return cleaned

    def _clean(self, element: DataElement, all_dummies: bool) -> DataElement | None:
        action = ACTIONS.get(element.tag) or _unlisted_action(element, all_dummies)
        if action == "remove":
            self.counts["attributes removed"] += 1
            return None
        if element.VR == "SQ":
            inside = all_dummies or action == "dummy"
            items = [] if action == "empty" else element.value
            return DataElement(
                element.tag, "SQ", [self.apply(i, all_dummies=inside) for i in items]
            )
        values = [self._replace(element, value, action) for value in values_of(element)]
        if values == values_of(element):
            return element
        self.counts["attributes emptied or replaced"] += 1
        values = [value for value in values if value is not None]
        return DataElement(
            element.tag, element.VR, values[0] if len(values) == 1 else values or None
        )

    def _replace(self, element: DataElement, value: Any, action: str) -> Any:
        if element.keyword in _LINKING:
            return self.identity.key.pseudonym(str(value))
        if element.keyword == "PatientName":
            return self.name
        if element.VR == "UI":
            return value if _names_a_kind(element, value) else self._uid(value)
        if element.keyword in _SHIFTED:
            return self._moved(str(value))
        if action == "empty":
            return None
        if action == "dummy" or (element.VR in _SHORT_TEXT and self._must_go(element, value)):
            return _DUMMIES.get(element.VR, 0)
        return value

    def _must_go(self, element: DataElement, value: str) -> bool:
        # Group 28 says how to read the pixels, and stays even for a patient called Gray.
        describes_pixels = element.VR == "CS" and element.tag.group == 0x0028
        if not describes_pixels and self.repeats_identifier(value):
            return True
        # A maker's or a model's name would be taken for a person's.
        is_prose = (
            " " in value and element.VR != "CS" and not element.keyword.startswith(_EQUIPMENT)
        )
        return is_prose and self.holds_identifier(value)

    def _uid(self, uid: str) -> str:
        digest = self.identity.key.digest("uid", uid)
        return f"2.25.{uuid.UUID(bytes=digest[:16], version=4).int}"

    def _moved(self, text: str) -> str:
        day = parse_date(text)
        if not day or not 1901 < day.year < 2200 or text[:8] in _STAND_INS:
            return _DUMMIES["DA"]
        return f"{self.identity.move(day):%Y%m%d}"


def parse_date(text: str) -> date | None:
    try:
        return date(*map(int, match.groups())) if (match := _DATE.match(text)) else None
    except ValueError:
        return None


def _names_a_kind(element: DataElement, uid: str) -> bool:
    """A class of file or a coding scheme, and no one study or image."""
    return bool(_STANDARD_UID.fullmatch(uid) or re.search("SOPClass|CodingScheme", element.keyword))


def _is_unvouched(tag: Any) -> bool:
    """The dictionary has no private tags or group lengths, nor curves' and overlays' groups."""
    return tag.group in _NEVER_KEPT or not (dictionary_has_tag(tag) or tag in ACTIONS)


def _unlisted_action(element: DataElement, all_dummies: bool) -> str:
    if element.VR not in dictionary_VR(element.tag) and element.VR in {"UN", "OB", "OW"}:
        return "remove"
    if element.VR in ("OB", "UN") and element.keyword not in _BYTES_KEPT:
        return "remove"
    if element.VR in _OPEN_TEXT or (all_dummies and element.VR in {"LO", "SH", "UC", "DS", "FD"}):
        return "dummy"
    return "keep"
