"""presidio_images.py FOLDER OUTPUT: Presidio's image redactor, with Tesseract, on each image."""

import sys
from pathlib import Path

from PIL import Image
from presidio_image_redactor import DicomImageRedactorEngine, ImageRedactorEngine

folder, output = map(Path, sys.argv[1:])
output.mkdir(parents=True, exist_ok=True)
pictures = ImageRedactorEngine()
scans = DicomImageRedactorEngine(pictures.image_analyzer_engine)
for path in sorted(folder.iterdir()):
    if path.suffix == ".dcm":
        try:
            scans.redact_from_file(str(path), str(output))
        except (AttributeError, TypeError, ValueError) as error:
            print(f"{path.name}: {type(error).__name__}", file=sys.stderr)
    elif path.suffix in (".png", ".jpg"):
        pictures.redact(Image.open(path).convert("RGB")).save(output / path.name)
