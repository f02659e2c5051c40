"""`train_pregan`."""

from os import PathLike
from pathlib import Path

from manikin.deid.pregan.results import Comparison
from manikin.runtime.errors import ManikinError
from manikin.runtime.extras import require
from manikin.runtime.randomness import choose_seed

Place = str | PathLike[str]


def train_pregan(
    output: Place,
    *,
    epochs: float = 20,
    compare: bool = True,
    start: Place | None = None,
    seed: int | None = None,
    force: bool = False,
    **sources: Place | None,
) -> Comparison:
    """Train PrEGAN, and write pregan.model and its report in the folder `output`.

    `sources` takes `images`, `notes`, `fonts`, `test_images` and `test_notes`.
    """
    require("torch", extra="neural", needed_for="Training PrEGAN")
    for module in ("cv2", "pywt", "pydicom", "dicomanonymizer"):
        require(module, extra="imaging", needed_for="Training PrEGAN")
    from manikin.deid.pregan.material import Sources
    from manikin.studies.pregan import run_pregan

    if not 0 < epochs < 1e6:
        raise ManikinError("The number of epochs is out of range. Give one from 1 up, such as 20.")
    given = Sources(**{name: Path(place) for name, place in sources.items() if place})
    first = Path(start) if start else None
    return run_pregan(given, Path(output), epochs, compare, first, choose_seed(seed), force)
