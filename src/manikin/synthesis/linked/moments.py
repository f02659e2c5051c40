"""A moment is a time at which a parent has rows: a visit, or a sample with its several tests."""

from dataclasses import dataclass

import numpy as np

from manikin.runtime.arrays import Floats, Integers
from manikin.synthesis.linked.facts import Facts, ranks_within

MOMENT = "(moment)"
CLOSES = "(closes its moment)"
IS_LAST = "(is the last moment)"
SINCE_FIRST = "(time since the first)"
NEXT_TIME = "(next time)"
PLACE_IN_MOMENT = "(place in the moment)"


@dataclass(frozen=True)
class Moments:
    """By parent, and then in the order of time."""

    owners: Integers  # the parent row of each
    times: Floats  # NaN in a table that has no time

    def __len__(self) -> int:
        return len(self.owners)

    def facts(self, time: str | None, ends: Floats) -> Facts:
        """`ends` has the latest possible time for each parent."""
        position = ranks_within(self.owners)
        left = np.bincount(self.owners)[self.owners] - 1 - position
        facts = Facts(len(self)).adding(
            {"(position)": position * 1.0, "(moments left)": left * 1.0, IS_LAST: (left == 0) * 1.0}
        )
        if time is None:
            return facts
        following = np.where(left > 0, np.roll(self.times, -1), np.nan)
        timed = {
            time: self.times,
            SINCE_FIRST: self.times - self.times[np.arange(len(self)) - position],
            "(gap before)": np.where(position > 0, self.times - np.roll(self.times, 1), np.nan),
            "(gap after)": following - self.times,
            "(time left)": ends[self.owners] - self.times,
        }
        return facts.adding(timed).adding({NEXT_TIME: following}, "hidden")
