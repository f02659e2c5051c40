"""Opens a profile by path or built-in name, and saves it in either form."""

from importlib.resources import files
from os import PathLike
from pathlib import Path

from manikin.cohort.checking import check_profile
from manikin.cohort.profile import Profile
from manikin.cohort.toml_form import read_toml, toml_text
from manikin.files.small_files import read_small_file, read_small_text
from manikin.runtime.atomic import atomic_file
from manikin.runtime.errors import ManikinError, unknown

MAX_MEGABYTES = 2
TEMPLATE = "template"
_BUILT_IN = Path(str(files(__package__))) / "profiles"


def profile_path(profile: str | PathLike[str]) -> Path:
    path, built_in = Path(profile).expanduser(), sorted(_BUILT_IN.glob("*.toml"))
    if path.is_file():
        return path
    for known in built_in:
        if known.stem == str(profile).casefold():
            return known
    raise unknown("profile file or built-in profile", str(profile), (p.stem for p in built_in))


def load_profile(profile: str | PathLike[str]) -> Profile:
    path = profile_path(profile)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from manikin.cohort.workbook_form import read_workbook_form

        return check_profile(
            read_workbook_form(read_small_file(path, MAX_MEGABYTES), path.name), path.name
        )
    return check_profile(read_toml(read_small_text(path, MAX_MEGABYTES), path.name), path.name)


def save_profile(profile: Profile, path: Path) -> None:
    if path.suffix.lower() not in (".toml", ".xlsx"):
        raise ManikinError(f"Cannot write a profile as {path.name}. End it in .toml or .xlsx.")
    with atomic_file(path) as scratch:
        if path.suffix.lower() == ".toml":
            scratch.write_text(toml_text(profile.sections), encoding="utf-8")
        else:
            from manikin.cohort.workbook_form import write_workbook_form

            write_workbook_form(profile.sections, scratch)
