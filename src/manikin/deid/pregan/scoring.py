"""How well a generator's masks match the true ones, pixel by pixel and word by word."""

from collections.abc import Sequence

import numpy as np

from manikin.deid.pregan.generator import MaskGenerator
from manikin.deid.pregan.notes import Tokens
from manikin.deid.pregan.patches import Labelled
from manikin.deid.pregan.proposals import pixel_chances, token_chances
from manikin.deid.pregan.results import Scores
from manikin.runtime.arrays import Flags


def score_masks(true: Flags, proposed: Flags) -> Scores:
    def share(part: Flags, whole: Flags) -> float | None:
        return float(part[whole].mean()) if whole.any() else None

    recall, spared = share(proposed, true), share(~proposed, ~true)
    return Scores(
        true.size,
        share(true == proposed, np.ones_like(true)),
        None if recall is None or spared is None else (recall + spared) / 2,
        recall,
        share(true, proposed),
        share(true & proposed, true | proposed),
    )


def score_images(generator: MaskGenerator, patches: Sequence[Labelled]) -> Scores:
    proposed = np.stack([pixel_chances(generator, patch.picture) > 0.5 for patch in patches])
    return score_masks(np.stack([patch.mask > 0.5 for patch in patches]), proposed)


def score_notes(generator: MaskGenerator, tokens: Tokens) -> Scores:
    proposed = token_chances(generator, tokens.traits) > 0.5
    return score_masks(tokens.labels[tokens.is_word] > 0.5, proposed[tokens.is_word])
