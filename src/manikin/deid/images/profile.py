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
    "X": "remove", "Z": "empty", "X_Z": "empty", "U": "keep", "X_Z_U_STAR": "keep",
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
_SHORT_TEXT = frozenset({"LO", "SH", "UC", "CS"})
_OPEN_TEXT = frozenset({"PN", "AE", "UR", "LT", "ST", "UT", "TM", "AS"})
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
    repeats_identifier: Callable[[str], bool]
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
            return self._uid(value, listed=element.tag in ACTIONS)
        if element.VR in ("DA", "DT") and element.keyword != "PatientBirthDate":
            return self._moved(str(value))
        if action == "empty":
            return None
        if action == "dummy" or (element.VR in _SHORT_TEXT and self._must_go(element, value)):
            return _DUMMIES.get(element.VR, 0)
        return value

    def _must_go(self, element: DataElement, value: str) -> bool:
        # Group 28 says how to read the pixels, and stays even for a patient called Gray.
        describes_pixels = element.VR == "CS" and element.tag.group == 0x0028
        return not describes_pixels and self.repeats_identifier(value)

    def _uid(self, uid: str, *, listed: bool) -> str:
        if not listed and _STANDARD_UID.fullmatch(uid):
            return uid
        digest = self.identity.key.digest("uid", uid)
        return f"2.25.{uuid.UUID(bytes=digest[:16], version=4).int}"

    def _moved(self, text: str) -> str:
        day = parse_date(text)
        return self.identity.move(day).isoformat().replace("-", "") if day else _DUMMIES["DA"]


def parse_date(text: str) -> date | None:
    try:
        return date(*map(int, match.groups())) if (match := _DATE.match(text)) else None
    except ValueError:
        return None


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
