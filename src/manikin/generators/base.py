"""What every method is: frozen settings, whose `fit` returns a model that is only data."""

import msgspec
import numpy as np

from manikin.encoding.variables import Canvas, EncodedRows


class Fitted(msgspec.Struct, frozen=True, tag_field="method"):
    def fill(self, canvas: Canvas, random: np.random.Generator) -> None:
        """Put every variable after the context, in order."""
        raise NotImplementedError


class Generator(
    msgspec.Struct, frozen=True, kw_only=True, tag_field="method", forbid_unknown_fields=True
):
    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    def fit(self, rows: EncodedRows, seed: int) -> Fitted:
        raise NotImplementedError
