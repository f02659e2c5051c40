"""Labels in an order: mild to severe, I to IV, or bands of a number."""

from typing import ClassVar

from manikin.schema.kinds.base import Labelled
from manikin.schema.scales import ranks


class Grade(Labelled, frozen=True, kw_only=True, tag="grade"):
    ordered: ClassVar[bool] = True

    order: tuple[str, ...] = ()  # lowest first; left out where the labels themselves tell it

    def arrange(self, levels: list[str]) -> list[str]:
        """Levels that are not on the scale, such as "unknown", come last."""
        rank = {level: (place,) for place, level in enumerate(self.order)} or ranks(levels)
        return sorted(levels, key=lambda level: (level not in rank, rank.get(level, ()), level))
