"""Decides which columns of a lone table are sets of codes, and settles the rest as usual."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from msgspec import structs

from manikin.files.source import Source
from manikin.generators.private.base import PrivateGenerator
from manikin.generators.registry import METHODS
from manikin.runtime.errors import ManikinError
from manikin.schema.codes.find_lists import find_long, find_numbered
from manikin.schema.codes.find_wide import VERY_WIDE, find_wide
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.kinds import AnyKind, CodeSet
from manikin.schema.kinds.code_set import code_in
from manikin.schema.toml import SchemaFile
from manikin.studies.code_cells import Cells, pack
from manikin.studies.table_inputs import carry_keys_down, settle_table
from manikin.synthesis.codes.fitting import no_method_for_codes
from manikin.synthesis.codes.makers import takes_codes

_WIDE_NAME = "codes"
Settled = tuple[Table, Source, list[str]]


@dataclass(frozen=True)
class Settler:
    cells: Cells
    given: SchemaFile
    patient: str | None
    strict: bool
    prefix: int | None
    method: str | None  # where the user has named one
    named: Collection[str]  # the columns that the user has given a role

    def settle(self) -> Settled:
        """The table, what it was settled from, and doubts about the user's rules."""
        if self.prefix is not None and not (isinstance(self.prefix, int) and self.prefix > 0):
            raise ManikinError("The code prefix is a number of characters. Give one, such as 3.")
        sets = self._declared() | self._found()
        is_wide = any(len(kind.columns) >= VERY_WIDE for kind in sets.values())
        suits = self.method is None or takes_codes(self.method)
        if self.method and is_wide and not suits:
            raise no_method_for_codes(self.method)
        if sets and suits:
            settled = self._with_sets(sets, self.patient)
            # Visits are worth more as one patient's than their codes are as a set.
            if settled[0].patients is None or is_wide or self._declared():
                return settled
        table, *_ = settled = self._with_sets({}, self.patient)
        kind = find_long(table, self._apart) if suits and self.given.find_codes else None
        if kind is not None:
            return self._with_sets({kind.columns[0]: kind}, table.schema.patient)
        if self.prefix is not None:
            raise ManikinError(
                "The table is not learned as a code matrix, so --code-prefix has nothing to cut. "
                "Leave it out, or declare the codes in a schema: docs/codes.md."
            )
        return settled

    @property
    def plain_kinds(self) -> dict[str, AnyKind]:
        """Those that the user gave for single columns."""
        return {n: kind for n, kind in self.given.columns.items() if not isinstance(kind, CodeSet)}

    @property
    def _apart(self) -> set[str]:
        """Columns that are not to be found in a set."""
        declared = (name for kind in self._declared().values() for name in kind.members)
        return {*self.given.columns, *declared, *filter(None, [self.patient])}

    def _declared(self) -> dict[str, CodeSet]:
        return {n: kind for n, kind in self.given.columns.items() if isinstance(kind, CodeSet)}

    def _found(self) -> dict[str, CodeSet]:
        cells, sets, apart = self.cells, {}, self._apart
        if not self.given.find_codes:
            return {}
        if cells.is_sparse and (wide := find_wide(cells.sparse, apart)):
            sets[_WIDE_NAME], apart = wide, apart | set(wide.columns)
        rest = cells.frame([name for name in cells.names if name not in apart])
        sets |= find_numbered(rest, self.named)
        taken = {*cells.names, *self.given.columns}
        return {f"{name} (all)" if name in taken else name: kind for name, kind in sets.items()}

    def _with_sets(self, sets: dict[str, CodeSet], patient: str | None) -> Settled:
        sets = {name: self._adjusted(kind) for name, kind in sets.items()}
        if self.prefix and sets and not any(kind.prefix for kind in sets.values()):
            raise ManikinError("The codes are not ICD or ATC. To cut them, set prefix in a schema.")
        cells = self.cells
        # Under a guarantee, one patient's rows must not decide whose the others are.
        is_private = issubclass(METHODS.get(self.method or "", object), PrivateGenerator)
        if patient in cells.names and cells.squeezed is None and not is_private:
            cells = Cells(carry_keys_down(cells.source, patient))
        source = pack(cells, sets, patient) if sets else cells.whole()
        others = replace(source, frame=source.frame.drop(*sets))
        if not others.frame.width:
            return Table(source.frame, TableSchema(columns=dict(sets))), source, []
        given = structs.replace(self.given, columns=self.plain_kinds)
        table, doubts = settle_table(others, given, patient, self.strict)
        schema = structs.replace(table.schema, columns=table.schema.columns | sets)
        return Table(source.frame, schema) if sets else table, source, doubts

    def _adjusted(self, kind: CodeSet) -> CodeSet:
        """Cut as the user asks. A column of a wide matrix that has a role stands on its own."""
        if self.prefix and (
            kind.system or (kind.shape == "wide" and any(map(code_in, kind.columns)))
        ):
            kind = structs.replace(kind, prefix=self.prefix)
        if kind.shape == "wide":
            kind = structs.replace(
                kind, columns=tuple(c for c in kind.columns if c not in self.named)
            )
        return kind
