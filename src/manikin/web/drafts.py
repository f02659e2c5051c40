"""Uploaded tables whose schema the user is checking, before a command is run on them."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from werkzeug.datastructures import MultiDict

from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import Dataset
from manikin.schema.kinds import Date
from manikin.schema.kinds.base import Learned
from manikin.schema.recognition.spellings import date_formats
from manikin.studies.inputs import open_input
from manikin.studies.inspection import Inspection, describe
from manikin.web.corrections import Form, corrected
from manikin.web.jobs import SCHEMA
from manikin.web.uploads import ARRIVALS


@dataclass
class Draft:
    arguments: list[str]  # the command and its files, the real data first
    folder: Path
    reading: dict[str, str | None]  # the sheet and the encoding
    dictionary: str | None
    inspection: Inspection = field(init=False)
    # The ways to read each column whose day and month could be either way round.
    open_dates: dict[tuple[str, str], tuple[str, ...]] = field(init=False)
    choices: Form = field(default_factory=MultiDict)  # those last made, to be shown again

    @property
    def flow(self) -> str:
        return self.arguments[0]

    @property
    def dictionaries(self) -> list[str]:
        places = self.inspection.places
        return [title for title, place in places.items() if place.treatment == "dictionary"]

    @property
    def learned_columns(self) -> list[str]:
        columns = (pair for one in self.inspection.schemas.values() for pair in one.columns.items())
        return list(dict.fromkeys(name for name, kind in columns if isinstance(kind, Learned)))

    def inspect(self, schema: str | None, patient: str | None = None) -> None:
        """As `manikin inspect` does. A schema that does not fit the data changes nothing."""
        try:
            opened = open_input(
                self.folder / self.arguments[1],
                schema=schema and self.folder / schema,
                dictionary=self.dictionary and self.folder / self.dictionary,
                patient=patient,
                sheet=self.reading["sheet"],
                encoding=self.reading["encoding"],
                strict=False,
            )
        except ManikinError as error:
            raise ManikinError(str(error).replace(f"{self.folder}{os.sep}", "")) from None
        self.inspection, self.open_dates = describe(opened), _open_dates(opened.dataset)
        self.inspection.save(self.folder / SCHEMA)

    def correct(self, form: Form) -> None:
        trial = self.folder / ARRIVALS / SCHEMA
        replace(corrected(self.inspection, form), inputs=()).save(trial)
        self.inspect(f"{ARRIVALS}/{SCHEMA}")


def _open_dates(dataset: Dataset) -> dict[tuple[str, str], tuple[str, ...]]:
    found = {}
    for title, table in dataset.tables.items():
        for name, kind in table.schema.columns.items():
            if isinstance(kind, Date) and not kind.spelling:
                cells = table.frame[name].drop_nulls().head(200).to_list()
                found[title, name] = date_formats(cells, told=True)
    return found
