"""What a training gives to its report. It holds no word or pixel of the material."""

import msgspec

JUDGES = {
    "none": (),
    "dense": ("dense",),
    "convolutional": ("convolutional",),
    "both": ("dense", "convolutional"),
}


class Scores(msgspec.Struct, frozen=True):
    """A share of nothing is None."""

    count: int
    accuracy: float | None
    balanced_accuracy: float | None  # 0.5 for masking nothing, however rare identifiers are
    recall: float | None
    precision: float | None
    overlap: float | None  # intersection over union


class Arm(msgspec.Struct, frozen=True):
    discriminators: str
    images: Scores
    notes: Scores
    epochs: list[float]
    curves: dict[str, list[float]]  # a value for each of `epochs`


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    seed: int
    steps: int
    material: dict[str, str]
    arms: list[Arm]
