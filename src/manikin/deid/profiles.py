"""Named profiles: how far dates and postcodes are coarsened."""

from dataclasses import dataclass
from typing import Literal

from manikin.runtime.errors import unknown

OLDEST_AGE = 89  # under every profile, an older patient is "90 or over"


@dataclass(frozen=True)
class Profile:
    name: str
    dates: Literal["shift", "month", "year"]
    postcodes: Literal["district", "area", "none"]
    meaning: str


PROFILES = {
    profile.name: profile
    for profile in (
        Profile(
            "shift",
            "shift",
            "district",
            "Each patient's dates move back by one secret number of days, so intervals are exact. "
            "Postcodes are cut to the district, and ZIP codes to three digits.",
        ),
        Profile(
            "month",
            "month",
            "area",
            "Dates are cut to the month, and dates of birth to the year. Postcodes are cut to the "
            "area, and ZIP codes to three digits.",
        ),
        Profile(
            "safe-harbor",
            "year",
            "none",
            "Dates are cut to the year, and ZIP codes to three digits, as HIPAA's Safe Harbor "
            "method asks. Other postcodes are removed.",
        ),
    )
}
DEFAULT_PROFILE = "shift"


def load_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise unknown("profile", name, PROFILES)
    return PROFILES[name]
