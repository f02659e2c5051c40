"""Tells the kinds of image by their first bytes, since DICOM files often have no ending."""

import re

# Some archives leave out DICOM's preamble. The first element is then of group 2 or 8, and has
# either a two-letter type or a short length.
_BARE_DICOM = re.compile(rb"(?s)([\x02\x08]\0.\0([A-Z]{2}|.\0\0\0)|\0\x08\0.[A-Z]{2})")


def image_suffix(start: bytes) -> str | None:
    if start[128:132] == b"DICM" or _BARE_DICOM.match(start):
        return ".dcm"
    if start.startswith(b"\x89PNG\r\n\x1a\n"):
        return ".png"
    return ".jpg" if start.startswith(b"\xff\xd8\xff") else None
