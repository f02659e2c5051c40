import io
import os
import subprocess
import sys

import cv2
import numpy as np
import pydicom
import pytest
from PIL import Image, ImageSequence, PngImagePlugin
from pydicom.encaps import encapsulate
from scans import SHAPE, as_bytes, clean, covered, grey, ink, read, scan, tissue

from manikin.deid.images import cleaning
from manikin.deid.images.finding import Search
from manikin.deid.images.masking import Masking
from manikin.deid.spans import Known

NAME = ink("BRENNAN 04.11.1962")
INK = NAME > 0.1


def assert_filled(result, before, after, text=INK, frame=0):
    """The text is one solid value, and beyond its boxes nothing has changed."""
    inside = covered(result, text.shape, frame)
    assert len(np.unique(after[text], axis=0)) == 1
    assert inside[text].all()
    assert np.array_equal(before[~inside], after[~inside])
    assert inside.mean() < 0.35


def shades(top, kind):
    return ((tissue() + 0.4 * NAME) * top).astype(kind)


def palette_scan():
    order = np.random.default_rng(0).permutation(256)  # the stored numbers alone show only noise
    dataset = scan(order[shades(255, np.uint8)].astype(np.uint8), "PALETTE COLOR")
    for colour in ("Red", "Green", "Blue"):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        table = (np.argsort(order) * 257).astype("<u2").tobytes()
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", table)
    return dataset


def faint_scan():
    pixels = (tissue() * 2000 + 60 * NAME - 1000).astype(np.int16)
    pixels[-1, -1], pixels[-1, -2] = 32767, -32768  # no window over the whole range shows the text
    return scan(pixels, bits=16, BurnedInAnnotation="NO")


def colour_scan(kind="RGB"):
    pixels = np.stack([tissue() + 0.3 * NAME, tissue(), tissue() - 0.2 * NAME], axis=2)
    return scan((pixels.clip(0) * 255).astype(np.uint8), kind)


def compressed(dataset, syntax=pydicom.uid.RLELossless):
    dataset.compress(syntax, encoding_plugin="pydicom", generate_instance_uid=False)
    return dataset


def wrapped(stream, syntax):
    dataset = scan(shades(255, np.uint8))
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([stream])
    return dataset


SCANS = {
    "faint": faint_scan,
    "inverted": lambda: compressed(scan(shades(1023, np.uint16), "MONOCHROME1", 10)),
    "palette": palette_scan,
    "colour": colour_scan,
    "ybr": lambda: colour_scan("YBR_FULL"),
    "jpeg 2000": lambda: wrapped(
        as_bytes(grey(tissue() + 0.4 * NAME), "JPEG2000", no_jp2=True, comment="BRENNAN"),
        pydicom.uid.JPEG2000Lossless,
    ),
}


@pytest.mark.parametrize("kind", SCANS)
def test_text_is_filled_in_every_kind_of_dicom(kind):
    data = as_bytes(SCANS[kind]())
    result = clean(data)
    before, after = (
        pydicom.pixels.pixel_array(read(file), raw=True) for file in (data, result.data)
    )
    assert_filled(result, before, after)
    assert b"BRENNAN" not in result.data


def test_each_frame_is_masked_where_it_has_text():
    upright = ink("MRN 882041", top=8, left=200, angle=90)
    frames = (np.stack([tissue(), tissue() + 0.4 * NAME, tissue() + 0.4 * upright]) * 255).astype(
        np.uint8
    )
    result = clean(as_bytes(scan(frames)))
    after = read(result.data).pixel_array
    assert np.array_equal(after[0], frames[0])
    assert_filled(result, frames[1], after[1], INK, 1)
    assert_filled(result, frames[2], after[2], upright > 0.1, 2)


def test_markers_and_measurements_stay_and_the_thumbnail_hides_the_rest():
    harmless = ink("R", 60, 215, 30) + ink("Depth 3.4 cm", 100, 10)
    picture = grey(tissue() + 0.5 * (NAME + harmless))
    result = clean(as_bytes(picture))
    assert_filled(result, np.asarray(picture), np.asarray(Image.open(io.BytesIO(result.data))))
    assert not covered(result)[harmless > 0].any()
    small = np.asarray(Image.open(io.BytesIO(result.thumbnail)).convert("L").resize(SHAPE[::-1]))
    assert small[NAME > 0.5].max() < 60 < small[harmless > 0.9].mean()


def test_a_harmless_word_goes_when_it_is_the_patients_name():
    word = ink("LOW")
    data = as_bytes(grey(tissue() + 0.5 * word))
    assert not clean(data).boxes
    assert covered(clean(data, [Known("name", "Mei Low")]))[word > 0.1].all()


def test_the_second_look_catches_what_the_first_missed(monkeypatch):
    monkeypatch.setattr(Search, "first_look", lambda *_: None)
    assert covered(clean(as_bytes(grey(tissue() + 0.4 * NAME))))[INK].all()


def test_a_file_that_still_shows_text_is_withheld(monkeypatch):
    monkeypatch.setattr(Masking, "fill", lambda _: None)
    monkeypatch.setattr(cleaning, "_MOST_LOOKS", 1)
    result = clean(as_bytes(grey(tissue() + 0.4 * NAME)))
    assert (result.data, result.thumbnail) == (None, b"")
    assert "still shows" in result.reason


@pytest.mark.parametrize("mode", ["P", "LA", "I;16", "1", "deep"])
def test_png_keeps_its_depth_and_its_other_pixels(mode):
    def decoded(data):
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)

    plain = grey(tissue() + 0.4 * NAME)
    data = {
        "P": lambda: as_bytes(plain.quantize(64)),
        "LA": lambda: as_bytes(Image.merge("LA", [grey(tissue()), grey(1 - NAME)])),
        "I;16": lambda: as_bytes(Image.fromarray(shades(65535, np.uint16))),
        "1": lambda: as_bytes(Image.fromarray(NAME > 0.4)),
        "deep": lambda: cv2.imencode(
            ".png", np.dstack([shades(t, np.uint16) for t in (999, 5e4, 6e4)])
        )[1].tobytes(),
    }[mode]()
    result = clean(data)
    assert result.data[24:26] == data[24:26] or mode == "P"
    assert_filled(result, decoded(data), decoded(result.data))


def test_an_animated_png_keeps_frames_that_masking_makes_equal():
    frames = [grey(0.2 + 0.6 * ink(f"04.11.2019 10:15:0{second}")) for second in (1, 7)]
    result = clean(as_bytes(frames[0], save_all=True, append_images=frames[1:], duration=40))
    after = [
        np.array(frame) for frame in ImageSequence.Iterator(Image.open(io.BytesIO(result.data)))
    ]
    assert np.array_equal(after, np.full((2, *SHAPE), 51))


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_metadata_goes_and_a_picture_without_text_is_unchanged(kind):
    exif, chunks = Image.Exif(), PngImagePlugin.PngInfo()
    exif.update({0x013B: "BRENNAN", 0x0112: 6})
    chunks.add_text("Author", "BRENNAN")
    chunks.add(b"prIv", b"BRENNAN")
    hidden = {
        "comment": "BRENNAN",
        "xmp": b"BRENNAN",
        "icc_profile": b"BRENNAN",
        "progressive": True,
    }
    data = as_bytes(grey(tissue()).convert("RGB"), kind, exif=exif, pnginfo=chunks, **hidden)
    result = clean(data + b"BRENNAN")
    after = Image.open(io.BytesIO(result.data))
    assert b"BRENNAN" not in result.data
    assert "icc_profile" not in after.info
    assert dict(after.getexif()) == {0x0112: 6}
    assert np.array_equal(after, Image.open(io.BytesIO(data)))


def test_text_in_a_jpeg_is_filled():
    result = clean(as_bytes(grey(tissue() + 0.4 * NAME), "JPEG", quality=90))
    assert np.ptp(np.asarray(Image.open(io.BytesIO(result.data)))[INK]) < 16


def test_gdcm_decodes_what_pillow_cannot():
    data = pydicom.examples.get_path("mr").with_name("MR_small_jpeg_ls_lossless.dcm").read_bytes()
    assert np.array_equal(read(clean(data).data).pixel_array, pydicom.examples.mr.pixel_array)


@pytest.mark.parametrize(
    "data",
    [
        as_bytes(grey(tissue()))[:900],
        as_bytes(grey(tissue()), "JPEG")[:900],
        as_bytes(scan(shades(255, np.uint8)))[:-900],
        as_bytes(wrapped(b"\xff\xd8\xff\xc0\x00\x02" + bytes(90), pydicom.uid.JPEGBaseline8Bit)),
    ],
    ids=["png", "jpeg", "dicom", "jpeg in dicom"],
)
def test_a_damaged_file_is_withheld_in_silence(data, capfd):
    result = clean(data)
    assert result.data is None
    assert "damaged" in result.reason
    assert capfd.readouterr() == ("", "")


def test_reading_needs_no_display_and_leaves_no_trace(tmp_path):
    script = (
        "import sys; from manikin.deid.images import ocr; ocr.load();"
        "print([name for name in sys.modules if name in ('requests', 'rapidocr.main', 'torch')])"
    )
    bare = {"HOME": str(tmp_path), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    done = subprocess.run([sys.executable, "-c", script], env=bare, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
    assert not list(tmp_path.iterdir())  # ONNX Runtime's telemetry would leave a device's number


def test_a_measurement_stays_when_its_unknown_label_goes():
    label, whole = ink("Brennan"), ink("Brennan  1.06 cm")
    inside = covered(clean(as_bytes(grey(tissue() + 0.5 * whole))))
    assert inside[label > 0.1].all()
    assert inside[whole - label > 0.1].mean() < 0.15
