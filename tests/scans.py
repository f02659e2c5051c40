"""Invented DICOM, PNG and JPEG files, and a way to clean them."""

import io

import numpy as np
import pydicom
from PIL import Image
from pydicom import Dataset, FileMetaDataset

from manikin.deid.identity import Identity
from manikin.deid.images.cleaning import clean_image
from manikin.deid.key import Key
from manikin.deid.pictures import ImageContext
from manikin.deid.pregan.lettering import letter

KEY = Key(b"a key that is only for tests")
SHAPE = (128, 256)


def clean(data, known=(), key=KEY, find=lambda *_: []):
    def identify(patient, own):
        return Identity(key, patient, (*own, *known))

    return clean_image(data, ImageContext(identify, find, lambda *_: "Other^Name"))


def tissue(shape=SHAPE):
    """Smooth shades from 0.2 to 0.5, with a little noise."""
    rows, columns = np.indices(shape)
    waves = 0.35 + 0.07 * np.sin(rows / 31) + 0.07 * np.cos(columns / 43)
    return waves + np.random.default_rng(0).normal(0, 0.002, shape)


def ink(text, top=12, left=10, size=18, shape=SHAPE, **style):
    page, drawn = np.zeros(shape), letter(text, None, size, **style).ink
    page[top : top + drawn.shape[0], left : left + drawn.shape[1]] = drawn
    return page


def scan(pixels=None, kind="MONOCHROME2", bits=8, **attributes):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    dataset.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    dataset.SOPInstanceUID = "1.2.3.4.5.6789"
    dataset.update({"PatientID": "H4417920", "PatientName": "Okonkwo^Marguerite", **attributes})
    if pixels is not None:
        dataset.set_pixel_data(pixels, kind, bits, generate_instance_uid=False)
    return dataset


def as_bytes(thing, kind="PNG", **options):
    written = io.BytesIO()
    if isinstance(thing, Dataset):
        thing.save_as(written, enforce_file_format=True)
    else:
        thing.save(written, kind, **options)
    return written.getvalue()


def grey(shades):
    return Image.fromarray((shades.clip(0, 1) * 255).astype(np.uint8))


def read(data):
    return pydicom.dcmread(io.BytesIO(data))


def covered(result, shape=SHAPE, frame=0):
    flags = np.zeros(shape, bool)
    for box in result.boxes:
        if box.frame == frame:
            flags[box.top : box.top + box.height, box.left : box.left + box.width] = True
    return flags
