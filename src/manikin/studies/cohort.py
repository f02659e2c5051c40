"""Builds a cohort from a profile, and writes it with its data card."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from manikin.cohort.base import BaseCohort
from manikin.cohort.loading import load_profile, profile_path
from manikin.files.databases.address import is_database
from manikin.files.folders import file_name
from manikin.files.form import Form
from manikin.files.formats import ENDINGS, ending_of
from manikin.files.outputs import write_output
from manikin.report.card import CARD_NAME
from manikin.report.cohort.card import BY_QUOTA, write_cohort_card
from manikin.runtime.atomic import (
    atomic_file,
    atomic_folder,
    check_output_file,
    check_output_folder,
)
from manikin.runtime.wording import counted
from manikin.synthesis.body import Batch
from manikin.synthesis.notes.template import Template
from manikin.synthesis.notes.writing import with_notes
from manikin.synthesis.typed import typed_frames


@dataclass(frozen=True, repr=False)
class Cohort:
    """Patients made from a profile. They are drawn when they are asked for."""

    body: BaseCohort
    rows: int
    seed: int
    notes: Template | None
    inputs: tuple[Path, ...]

    @classmethod
    def of(
        cls, profile: str | PathLike[str], rows: int, seed: int, notes: Template | None
    ) -> "Cohort":
        inputs = (profile_path(profile), *([notes.path] if notes else []))
        return cls(BaseCohort.of(load_profile(profile)), rows, seed, notes, inputs)

    def __repr__(self) -> str:
        return f"{counted(self.rows, 'patient')} from the profile {self.body.profile!r}"

    @property
    def data(self) -> Any:
        """A Polars frame, or for a pathway a dictionary of frames."""
        return typed_frames(self.body.dataset(self.rows, self.seed), self.body.forms(), self.notes)

    def write(self, output: str | PathLike[str], *, force: bool = False) -> Path | None:
        """To a file, a folder or a database. Returns the data card, which a database lacks."""
        batches, forms = with_notes(
            self.body.batches(self.rows, self.seed, (), None), self.body.forms(), self.notes
        )
        if is_database(output):
            write_output(batches, forms, output, force=force, inputs=self.inputs)
            return None
        path = Path(output)
        if len(forms) > 1 and ending_of(path) not in ENDINGS:
            names = [*map(file_name, forms.values()), CARD_NAME]
            check_output_folder(path, force=force, inputs=self.inputs, contents=names)
            with atomic_folder(path, names) as fresh:
                self._fill(batches, forms, fresh, fresh)
            return path / CARD_NAME
        card = path.with_name(f"{path.name}.{CARD_NAME}") if path.name else path
        for place in (path, card):
            check_output_file(place, force=force, inputs=self.inputs)
        with atomic_file(path) as scratch:
            self._fill(batches, forms, scratch, scratch.parent)
            (scratch.parent / CARD_NAME).replace(card)
        return card

    def _fill(
        self, batches: Iterable[Batch], forms: Mapping[str, Form], place: Path, folder: Path
    ) -> None:
        write_output(batches, forms, place, force=True)
        steps = [BY_QUOTA, f"The seed was {self.seed}. No clinician has rated these rows."]
        if self.body.profile.pathway:
            steps.append("Each patient then took the pathway's steps by chance.")
        write_cohort_card(folder, self.body.profile, self.rows, steps)
