"""Cleans one image file: its header or metadata, then its pixels, and then it looks again."""

from collections.abc import Sequence
from functools import cache

from manikin.deid.images import headers, ocr
from manikin.deid.images.dicom import DicomFile
from manikin.deid.images.formats import image_suffix
from manikin.deid.images.frames import Withheld
from manikin.deid.images.masking import Masking
from manikin.deid.images.profile import Profile
from manikin.deid.images.quiet import quietly
from manikin.deid.images.rasters import RasterFile
from manikin.deid.images.thumbnails import thumbnail
from manikin.deid.pictures import CleanedImage, ImageContext
from manikin.deid.pregan.storage import SHIPPED, load_generator
from manikin.deid.spans import Known

_MOST_LOOKS = 4


@quietly
def header_identifiers(data: bytes) -> tuple[str, tuple[Known, ...]]:
    """The patient's number and other identifiers. A bad file has none, and is withheld later."""
    try:
        if image_suffix(data) == ".dcm":
            return headers.identifiers(headers.read_dataset(data, pixels=False))
    except Exception:  # pydicom raises all sorts
        pass
    return "", ()


@quietly
def clean_image(data: bytes, context: ImageContext) -> CleanedImage:
    ocr.load()
    generators = [load_generator(path) for path in (SHIPPED, context.pregan) if path]
    try:
        file, known, notes = _open(data, context)
        masking = Masking(file.frames, headers.repeats_any(known, shortest=2), generators)
        return _mask_until_clean(file, masking, notes)
    except Withheld as refusal:
        return CleanedImage(None, str(refusal))
    except Exception as error:  # decoders raise all sorts, and their messages quote the file
        reason = f"It is damaged, or of a kind that cannot be decoded ({type(error).__name__})."
        return CleanedImage(None, reason)


def _open(
    data: bytes, context: ImageContext
) -> tuple[DicomFile | RasterFile, Sequence[Known], list[str]]:
    if image_suffix(data) != ".dcm":
        return RasterFile(data), context.identify("", ()).known, ["metadata removed"]
    file = DicomFile(data)
    identity = context.identify(*headers.identifiers(file.dataset))
    name = context.surrogate_name(str(file.dataset.get("PatientName", "")).split("=")[0], identity)
    holds_identifier = cache(lambda text: bool(context.find(text, ())))
    profile = Profile(
        identity, name, headers.repeats_any(identity.known, shortest=3), holds_identifier
    )
    file.clean_header(profile)
    return file, identity.known, [f"{count} {what}" for what, count in profile.counts.items()]


def _mask_until_clean(
    file: DicomFile | RasterFile, masking: Masking, notes: list[str]
) -> CleanedImage:
    masking.first_look()
    changed: Sequence[int] = range(len(file.frames))
    for _ in range(_MOST_LOOKS):
        masking.fill()
        written = file.write()
        # What is looked at is decoded from the very bytes that would be released.
        result = type(file)(written).frames
        if not (changed := masking.second_look(result, changed)):
            boxes = masking.boxes()
            return CleanedImage(written, "", boxes, thumbnail(result, boxes), tuple(notes))
    raise Withheld("It still shows text that may identify someone, after being masked.")
