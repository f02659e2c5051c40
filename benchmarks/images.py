"""Burned-in text: how much is covered, how much else is lost, and how fast beside Presidio.

python benchmarks/images.py boxes FOLDER            FOLDER has images and their boxes.json
python benchmarks/images.py words FOLDER FONTS      burns words into FOLDER's clean images
python benchmarks/images.py spared FOLDER           what is masked in clean images
python benchmarks/images.py profile FILE.json...    the tag table against published copies
python benchmarks/images.py pregan FOLDER FONTS NOTES   the shipped model on unseen material
python benchmarks/images.py speed FOLDER            needs Presidio in .peers/presidio-images
"""

import argparse
import io
import json
import tempfile
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import polars as pl
from PIL import Image
from processes import MANIKIN, run
from pydicom.datadict import dictionary_has_tag

from manikin.deid.identity import Identity
from manikin.deid.images import cleaning
from manikin.deid.images.dicom import DicomFile
from manikin.deid.images.formats import image_suffix
from manikin.deid.images.profile import ACTIONS
from manikin.deid.images.rasters import RasterFile
from manikin.deid.key import Key
from manikin.deid.pictures import ImageContext
from manikin.deid.pregan.folders import find_fonts, read_images
from manikin.deid.pregan.lettering import burn, random_lettering
from manikin.deid.pregan.material import Sources, gather
from manikin.deid.pregan.scoring import score_images, score_notes
from manikin.deid.pregan.storage import SHIPPED, load_generator

HERE = Path(__file__).parent
CONTEXT = ImageContext(lambda *own: Identity(Key.fresh(), *own), lambda *_: [], lambda *_: "A^B")
SIDE, LINES_TRIED = 640, 20
MEANINGS = {"X": "remove", "Z": "empty", "D": "dummy", "U": "remap"}


def first_frame(data):
    return (DicomFile if image_suffix(data) == ".dcm" else RasterFile)(data).frames.values[0]


def filled(result, window):
    """Judged from the released pixels, not from the boxes that Manikin reports."""
    return len(np.unique(result[window].reshape(-1, result.shape[2]), axis=0)) == 1


def boxes(options):
    for name, labels in json.loads((options.folder / "boxes.json").read_text()).items():
        result = first_frame(
            cleaning.clean_image((options.folder / name).read_bytes(), CONTEXT).data
        )
        windows = [
            np.s_[b["top"] : b["top"] + b["height"], b["left"] : b["left"] + b["width"]]
            for b in labels
        ]
        print(
            f"{name}: {sum(filled(result, window) for window in windows)} of {len(windows)} solid"
        )


def lettered(picture, fonts, random):
    """A crop with lines of 9 to 48 pixels, and for each word its ink and how clearly it shows."""
    top, left = random.integers(np.maximum(np.array(picture.shape[:2]) - SIDE, 0) + 1)
    before = picture[top : top + SIDE, left : left + SIDE] / 255
    after, taken, words = before.copy(), np.zeros(before.shape[:2], np.uint8), []
    texture = np.abs(before - np.atleast_3d(cv2.blur(before, (7, 7)))).max(axis=2)
    for _ in range(LINES_TRIED):
        line, size, angle = random_lettering(random, fonts, (9, 48))
        room = np.array(taken.shape) - line.ink.shape
        corner = random.integers(np.maximum(room, 0) + 1)
        window = tuple(map(slice, corner, corner + line.ink.shape))
        if room.min() < 0 or cv2.dilate(taken, np.ones((7, 7)))[window].any():
            continue
        taken[window] = 1
        burn(after[window], line.ink, np.exp(random.uniform(np.log(0.08), 0)), random)
        for number in range(1, line.words.max() + 1):
            shades = line.ink * (line.words == number)
            ink, solid = (
                tuple((np.argwhere(shades > share * shades.max()) + corner).T)
                for share in (0.25, 0.7)
            )
            faintest = np.quantile(np.abs(after - before)[solid].max(axis=1), 0.1)
            shows = faintest > max(0.03, 3 * texture[ink].mean())
            words.append(
                (
                    ink,
                    {
                        "shows": shows,
                        "small": size < 13,
                        "turned": angle != 0,
                        "faint": faintest < 0.12,
                    },
                )
            )
    return np.rint(after * 255).astype(np.uint8), words


def words(options):
    random, fonts = np.random.default_rng(options.seed), find_fonts(options.more[0])
    pictures, rows = [image.picture for image in read_images(options.folder)], []
    for index in range(options.images):
        picture, planted = lettered(pictures[index % len(pictures)], fonts, random)
        file = io.BytesIO()
        Image.fromarray(picture.squeeze()).save(file, "PNG")
        with mock.patch.object(cleaning, "SHIPPED", None):
            without = cleaning.clean_image(file.getvalue(), CONTEXT).data
        outputs = {
            "OCR alone": without,
            "with PrEGAN": cleaning.clean_image(file.getvalue(), CONTEXT).data,
        }
        frames = {name: first_frame(data) if data else None for name, data in outputs.items()}
        for ink, traits in planted:
            rows.append(traits | {n: f is not None and filled(f, ink) for n, f in frames.items()})
        if None in outputs.values():
            print(f"Image {index} was withheld, and its words count as missed.")
    table, shows = pl.DataFrame(rows), pl.col("shows")
    groups = {"all": pl.lit(True), "do not show throughout": ~shows, "show throughout": shows}
    groups |= {f"  and {trait}": shows & pl.col(trait) for trait in ("small", "turned", "faint")}
    for name, chosen in groups.items():
        part = table.filter(chosen)
        figures = ", ".join(f"{way} {part[way].mean() or 0:.2%}" for way in outputs)
        print(f"{name:<24}{len(part):>6} words: {figures}")


def spared(options):
    for path in sorted(options.folder.iterdir()):
        if image_suffix(data := path.read_bytes()):
            result = cleaning.clean_image(data, CONTEXT)
            print(path.name, result.reason or [tuple(vars(box).values()) for box in result.boxes])


def profile(options):
    def action(text):
        tag = int((text[1:5] + text[6:10]).replace("X", "0").replace("GGGG", "0011"), 16)
        return ACTIONS.get(tag, "keep" if dictionary_has_tag(tag) else "remove")

    for path in (options.folder, *options.more):
        rows = json.loads(path.read_text())
        wrong = [
            row["tag"]
            for row in rows
            if action(row["tag"])
            not in map(MEANINGS.get, row["basicProfile"].rstrip("*").split("/"))
        ]
        print(f"{path.name}: {len(rows) - len(wrong)} of {len(rows)} rows agree", *wrong)


def pregan(options):
    fonts, notes = options.more
    sources = Sources(fonts=fonts, test_images=options.folder, test_notes=notes)
    (_, testing), generator = gather(sources, 300, options.seed), load_generator(SHIPPED)
    random = np.random.default_rng(options.seed)
    print("Images:", score_images(generator, [testing.patches.draw(random) for _ in range(400)]))
    print("Notes:", score_notes(generator, testing.tokens))


def speed(options):
    peer = [HERE / ".peers/presidio-images/bin/python", HERE / "peers/presidio_images.py"]
    with tempfile.TemporaryDirectory() as scratch:
        print(
            "Manikin:", run(MANIKIN, "deid", options.folder, "-o", f"{scratch}/ours", fine=(0, 1))
        )
        print("Presidio:", run(*peer, options.folder, f"{scratch}/theirs"))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (boxes, words, spared, profile, pregan, speed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", type=Path)
    parser.add_argument("more", type=Path, nargs="*")
    parser.add_argument("--images", type=int, default=54)
    parser.add_argument("--seed", type=int, default=1)
    chosen = parser.parse_args()
    jobs[chosen.job](chosen)
