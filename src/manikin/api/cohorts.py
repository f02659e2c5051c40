"""`open_profile`, `build_cohort`, `review`, `merge_ratings` and `run_protocol`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from manikin.cohort.base import BASE_ROWS
from manikin.cohort.distribution import fit_distribution
from manikin.cohort.loading import TEMPLATE, load_profile, profile_path, save_profile
from manikin.cohort.profile import Profile
from manikin.runtime.atomic import atomic_file, check_output_file, check_output_folder
from manikin.runtime.randomness import choose_seed
from manikin.studies.cohort import Cohort
from manikin.synthesis.notes.template import read_template

if TYPE_CHECKING:
    from manikin.studies.protocol import Protocol
    from manikin.studies.review import Review

File: TypeAlias = str | PathLike[str]


def open_profile(
    profile: File = TEMPLATE, output: File | None = None, *, force: bool = False
) -> Profile:
    """Check a profile: a file, or a built-in name. With `output`, save it as .toml or .xlsx."""
    opened = load_profile(profile)
    fit_distribution(opened)
    if output is not None:
        check_output_file(Path(output), force=force, inputs=[profile_path(profile)])
        save_profile(opened, Path(output))
    return opened


def build_cohort(
    profile: File, *, rows: int = BASE_ROWS, seed: int | None = None, notes: File | None = None
) -> Cohort:
    """Patients from published figures. The result has `.data` and `.write(output)`."""
    return Cohort.of(profile, rows, choose_seed(seed), read_template(notes))


def review(
    data: Any,
    output: File,
    *,
    rows: int = BASE_ROWS,
    by: str | None = None,
    profile: File | None = None,
    seed: int | None = None,
    force: bool = False,
) -> None:
    """Write a page on which a clinician rates a sample of `data`, stratified `by` a column."""
    from manikin.studies.inputs import read_source
    from manikin.studies.review import make_page

    opened = load_profile(profile) if profile else None
    check_output_file(Path(output), force=force, inputs=_files(data, profile))
    page = make_page(read_source(data).frame, rows, by, opened, choose_seed(seed))
    with atomic_file(Path(output)) as scratch:
        scratch.write_text(page, encoding="utf-8")


def merge_ratings(
    data: Any,
    ratings: File | Sequence[File],
    output: File | None = None,
    *,
    profile: File | None = None,
    force: bool = False,
) -> "Review":
    """Merge raters' files. The result has `.findings`, and the new base set as `.data`."""
    from manikin.studies.inputs import read_source
    from manikin.studies.review import merge

    paths = _paths(ratings)
    result = merge(read_source(data), paths, load_profile(profile) if profile else None)
    if output is not None:
        result.write(Path(output), force, [*paths, *_files(data, profile)])
    return result


def run_protocol(
    profile: File,
    output: File | None = None,
    *,
    method: str | None = None,
    options: Mapping[str, object] | None = None,
    rows: int = 2_000,
    base_rows: int = BASE_ROWS,
    rebalance: str | None = None,
    sizes: Sequence[int] = range(1_000, 10_001, 1_000),
    runs: int = 1,
    ratings: File | Sequence[File] = (),
    seed: int = 0,
    force: bool = False,
) -> "Protocol":
    """Build, review, rebalance, grow and study. The result has `.data` and `.findings`.

    The method is cart unless one is named.
    The seed is fixed by default, so that a run with `ratings` makes the rows that were rated.
    """
    from manikin.cohort.features import checked_condition
    from manikin.cohort.ratings import read_ratings
    from manikin.generators.registry import make_generator
    from manikin.studies.protocol import CONTENTS, Steps, follow_protocol

    opened, paths = load_profile(profile), _paths(ratings)
    small_class = rebalance or opened.settings.get("rebalance", "none")
    steps = Steps(
        generator=make_generator(method or "cart", options or {}),
        small_class=None
        if small_class == "none"
        else checked_condition(small_class, opened.features),
        base_rows=base_rows,
        rows=rows,
        sizes=sizes,
        runs=runs,
        seed=choose_seed(seed),
    )
    if output is not None:
        inputs = [*paths, profile_path(profile)]
        check_output_folder(Path(output), force=force, inputs=inputs, contents=CONTENTS)
    result = follow_protocol(opened, steps, [(path, read_ratings(path)) for path in paths])
    if output is not None:
        result.write(Path(output))
    return result


def _paths(files: File | Sequence[File]) -> list[Path]:
    """A folder stands for the ratings files in it."""
    paths = [Path(files)] if isinstance(files, str | PathLike) else map(Path, files)
    return [
        f
        for path in paths
        for f in (sorted(path.glob("*.json")) if path.is_dir() else ()) or [path]
    ]


def _files(data: Any, profile: File | None) -> list[Path]:
    own = [Path(data)] if isinstance(data, str | PathLike) else []
    return [*own, *([profile_path(profile)] if profile else [])]
