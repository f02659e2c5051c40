"""What the user asks of de-identification."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

from manikin.deid.profiles import Profile
from manikin.deid.spans import Span
from manikin.deid.tables.erosion import Erosion
from manikin.deid.tables.sheets import Wishes
from manikin.deid.text.dates import Order
from manikin.deid.text.finder import Finder, Model
from manikin.deid.text.hub import hub_spans, load_pipeline
from manikin.deid.text.rewriting import STYLES, Style
from manikin.runtime.atomic import FOLDER_CONTENTS
from manikin.runtime.errors import ManikinError, unknown


@dataclass(frozen=True, kw_only=True)
class Plan:
    style: Style
    profile: Profile
    key_file: Path | None
    order: Order | None
    wishes: Wishes
    keys: tuple[str, ...]
    erosion: Erosion | None
    seed: int | None
    text_model: str | None
    pregan: Path | None
    schema: Path | None
    sheet: str | None
    dictionary: Path | None
    encoding: str | None

    def __post_init__(self) -> None:
        if self.style not in STYLES:
            raise unknown("style", self.style, STYLES)
        if self.order not in (None, *get_args(Order)):
            raise unknown("date order", str(self.order), get_args(Order))

    @property
    def files(self) -> list[Path]:
        """Those that are read, and are no data to be released."""
        return [p for p in (self.key_file, self.schema, self.dictionary, self.pregan) if p]

    def check_key_place(self, folder: Path) -> None:
        places = [folder.resolve() / name for name in FOLDER_CONTENTS]
        if self.key_file and any(map(self.key_file.resolve().is_relative_to, places)):
            raise ManikinError("The key must not be part of the output. Keep it somewhere else.")

    def check_columns(self, columns: Collection[str]) -> None:
        wishes = self.wishes
        for name in (
            *filter(None, [wishes.patient]),
            *wishes.kinds,
            *wishes.keep,
            *wishes.drop,
            *self.keys,
        ):
            if name not in columns:
                raise unknown("column", name, sorted(columns))

    def finder(self) -> Finder:
        added: list[Model] = []
        if self.text_model is not None:
            load_pipeline(self.text_model)  # so that a wrong name is refused at once
            added.append(partial(hub_spans, self.text_model))
        if self.pregan is not None:
            from manikin.deid.pregan.privacy_unit import vulnerable_spans
            from manikin.deid.pregan.storage import load_generator

            added.append(partial(_each, partial(vulnerable_spans, load_generator(self.pregan))))
        return Finder(tuple(added))


def _each(find: Callable[[str], list[Span]], texts: Sequence[str]) -> list[list[Span]]:
    return list(map(find, texts))
