"""What the number in a policy means for each check."""

import math
from enum import Enum


class Scale(Enum):
    ABSOLUTE = "absolute"  # the figure itself
    EXCESS = "excess"  # the figure less the control's
    # The difference of two shares' arcsine roots. Near one half it is their plain difference.
    # Its noise is the same for every share, so one limit suits rare and common outcomes alike.
    GAIN = "gain"

    def score(self, figure: float, reference: float) -> float:
        if self is Scale.GAIN:
            return _angle(figure) - _angle(reference)
        return figure - reference if self is Scale.EXCESS else figure

    def figure(self, score: float, reference: float) -> float:
        """The figure that has this score."""
        if self is Scale.GAIN:
            return math.sin(min(max(_angle(reference) + score, 0), math.pi / 2)) ** 2
        return reference + score if self is Scale.EXCESS else score


def _angle(share: float) -> float:
    return math.asin(math.sqrt(min(max(share, 0), 1)))


_BY_CHECK = {
    "detection_auc": Scale.ABSOLUTE,
    "train_on_synthetic": Scale.ABSOLUTE,
    "membership_distance": Scale.ABSOLUTE,
    "membership_neighbourhood": Scale.ABSOLUTE,
    "membership_density": Scale.ABSOLUTE,
    "membership_agreement": Scale.ABSOLUTE,
    "attribute_closest": Scale.GAIN,
    "attribute_model": Scale.GAIN,
    "singling_out": Scale.GAIN,
    "linkability": Scale.GAIN,
    "rare_values": Scale.GAIN,
}


def scale_of(check: str) -> Scale:
    return _BY_CHECK.get(check, Scale.EXCESS)
