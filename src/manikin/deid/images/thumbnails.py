"""A small picture for the contact sheet. It is made from the output, so it has no masked text."""

import io
from collections import Counter
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from manikin.deid.images import views
from manikin.deid.images.frames import Frames
from manikin.deid.pictures import Box

_SIDE, _OUTLINE = 320, "#ff8c1a"


def thumbnail(result: Frames, boxes: Sequence[Box]) -> bytes:
    """Of the frame with the most boxes. A file with no pixels has none."""
    if not len(result):
        return b""
    frame = Counter(box.frame for box in boxes).most_common(1)[0][0] if boxes else len(result) // 2
    picture = result.pictures(frame)[0]
    scale = _SIDE / max(picture.shape[:2])
    small = views.resized(picture, scale)
    shades = (views.stretched(small.clip(*np.percentile(small, [0.1, 99.9]).tolist())) + 1) * 127.5
    image = Image.fromarray(np.broadcast_to(shades, (*small.shape[:2], 3)).astype(np.uint8))
    for box in (box for box in boxes if box.frame == frame):
        corners = (box.left, box.top, box.left + box.width - 1, box.top + box.height - 1)
        ImageDraw.Draw(image).rectangle([scale * place for place in corners], outline=_OUTLINE)
    written = io.BytesIO()
    image.save(written, "JPEG", quality=80, subsampling=0)
    return written.getvalue()
