"""What `where` asks of a patient's codes: `dx_250=1` in a wide matrix, and `dx=250` in a list."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from manikin.runtime.errors import ManikinError, unknown
from manikin.schema.codes.lists import unpack
from manikin.schema.codes.sparse import read_counts
from manikin.schema.kinds.code_set import CodeSet
from manikin.synthesis.codes.protection import Vocabulary
from manikin.synthesis.conditions import ConditionReader, Where


class CodeConditions:
    """Conditions on other columns steer the drawing. Those on codes choose among the drawn rows."""

    def __init__(
        self,
        reader: ConditionReader,
        kinds: Mapping[str, CodeSet],
        vocabularies: Mapping[str, Vocabulary],
        where: Where,
        balance: str | None,
    ) -> None:
        owners = {kind.written(c): name for name, kind in kinds.items() for c in kind.members}
        owners |= {name: name for name in kinds}
        # By set, and by whether the patient is to have any of them: the codes.
        self.tests: dict[tuple[str, str, bool], list[str]] = {}
        rest = []
        for column, sign, value in reader.parts(where):
            if column not in owners:
                rest.append(f"{column}{sign}{value}")
                continue
            name = owners[column]
            code, has = _meaning(name, kinds[name], column, sign, value)
            if code not in vocabularies[name].codes:
                raise unknown("code (that 5 patients have)", code, vocabularies[name].codes)
            self.tests.setdefault((name, column, has), []).append(code)
        if balance in owners or (balance and self.tests):
            raise ManikinError("Codes and balance do not go together. Draw each group with where.")
        self.groups = reader.groups(rest, balance)

    def keep(self, frame: pl.DataFrame) -> pl.DataFrame:
        for (name, _, has), codes in self.tests.items():
            lists, names = unpack(frame[name])
            holders = lists.owners[np.isin(names, codes)[lists.codes]]
            frame = frame.filter(np.isin(np.arange(len(frame)), holders) == has)
        return frame


def _meaning(name: str, kind: CodeSet, column: str, sign: str, value: str) -> tuple[str, bool]:
    """A code, and whether the patient is to have it."""
    if sign in ("=", "==", "!="):
        if kind.shape != "wide" and column == name:
            return value, sign != "!="
        count = read_counts(pl.Series([value]))[0]
        if kind.shape == "wide" and column != name and count in (0, 1):
            return column, (count == 1) != (sign == "!=")
    example = f"{kind.written(kind.columns[0])}=1" if kind.shape == "wide" else f"{name}=CODE"
    raise ManikinError(f"{column!r} belongs to a set of codes. Ask for a code as in {example}.")
