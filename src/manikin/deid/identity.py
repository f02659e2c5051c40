"""One patient as every table, note and image of a release shows them."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

from manikin.deid.key import Key
from manikin.deid.profiles import DEFAULT_PROFILE, PROFILES, Profile
from manikin.deid.spans import Known

# Any shift in this range changes both the day and the month.
_LEAST_SHIFT, _MOST_SHIFT = 32, 333


@dataclass(frozen=True)
class Identity:
    key: Key
    patient: str = field(default="", repr=False)  # the real record number, in its plain form
    known: tuple[Known, ...] = field(default=(), repr=False)
    profile: Profile = PROFILES[DEFAULT_PROFILE]

    @cached_property
    def shift_days(self) -> int:
        return shift_days(self.key, self.patient)

    def move(self, day: date) -> date:
        """The date to release: shifted, or the first of its month or year, as the profile says."""
        if self.profile.dates == "shift":
            return max(day, date(2, 1, 1)) + timedelta(self.shift_days)
        return day.replace(day=1, month=day.month if self.profile.dates == "month" else 1)

    def choose(self, count: int, *parts: str) -> int:
        """One of so many, always the same for this patient and unrelated to any other's."""
        return self.key.number("choice", self.patient, *parts) % count


def shift_days(key: Key, patient: str) -> int:
    return -_LEAST_SHIFT - key.number("shift", patient) % (_MOST_SHIFT - _LEAST_SHIFT + 1)
