"""A neural model goes on learning, from new rows in the columns that it knows."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from msgspec import structs

from manikin.encoding.encoder import encode
from manikin.encoding.learning import Encoding
from manikin.generators.neural.base import Neural, WholeRows
from manikin.generators.registry import make_generator
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Flags, Integers
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import derive_seed, stream
from manikin.schema.codes.lists import unpack
from manikin.schema.codes.unpacking import code_sets, with_lengths
from manikin.schema.dataset import Dataset, Table
from manikin.schema.kinds import Code
from manikin.schema.kinds.base import Kind, Labelled, Learned
from manikin.schema.values import NO_LABEL, Values
from manikin.synthesis.codes.context import context_of
from manikin.synthesis.codes.makers import Network
from manikin.synthesis.codes.model import CodeModel
from manikin.synthesis.model import Model
from manikin.synthesis.table_model import TableModel

_CHANGEABLE = ("steps", "batch", "learning_rate", "decoder_rate", "threads", "calibrate")
_MOST_STRANGE = 0.2  # the share of a column's new cells that the model may be unable to make
_MOST_GENERATIONS = 8


def continuable(model: Model) -> TableModel | CodeModel:
    if not isinstance(model.generator, Neural):
        raise ManikinError(
            f"A {model.generator.name} model cannot go on learning. Fit a new one on all the rows."
        )
    if not isinstance(model.body, TableModel | CodeModel):
        raise ManikinError(
            "Only a model of one table or code matrix can go on learning. Fit a new one."
        )
    return model.body


def continue_model(
    model: Model, dataset: Dataset, seed: int, options: Mapping[str, object] = {}
) -> Model:
    """The dataset has the model's own schema. Its values and bins stay as they were protected.

    Real rows are learned among as many drawn ones as the model had patients, so that it neither
    forgets those nor becomes a portrait of a few new ones.
    """
    body, table, seed = continuable(model), dataset.table, derive_seed(seed, "continue")
    if fixed := [name for name in options if name not in _CHANGEABLE]:
        raise ManikinError(
            f"{fixed[0]!r} cannot change once a model is fitted. Set only {', '.join(_CHANGEABLE)}."
        )
    settings = make_generator(model.generator.name, structs.asdict(model.generator) | dict(options))
    assert isinstance(settings, Neural)
    learned, patients = table, table.patient_count
    if dataset.describes_real_people:
        if patients < MIN_PATIENTS:
            raise ManikinError(f"There are fewer than {MIN_PATIENTS} new patients. Wait for more.")
        replayed = model.sample_table(None, seed).frame[table.frame.columns]
        learned, patients = (
            Table(pl.concat([table.frame, replayed]), table.schema),
            patients + model.rows,
        )
    if isinstance(body, CodeModel):
        assert isinstance(settings, WholeRows)
        body = _with_codes(body, learned, settings, seed)
        body = structs.replace(body, others=_avoiding(body.others, table))
    else:
        body = _avoiding(_with_rows(body, table, learned, settings, seed), table)
    return Model(generator=settings, body=structs.replace(body, rows=patients))


def _with_rows(
    body: TableModel, new: Table, learned: Table, settings: Neural, seed: int
) -> TableModel:
    values, bent = {}, []
    for codec in body.codecs:
        name, alphabet, kind = codec.name, codec.alphabet, body.schema.columns[codec.name]
        read = learned.values[name]
        labels = _known_labels(read, kind, alphabet.levels)
        numbers = read.numbers if alphabet.has_numbers else np.full(len(read), np.nan)
        values[name] = Values(numbers, labels, alphabet.levels)
        kept = (labels != NO_LABEL) | (alphabet.has_numbers and alphabet.covers(numbers))
        if isinstance(kind, Learned) and _some_are_strange(name, new.values[name], kept):
            bent.append(name)
    rows = encode(learned, Encoding(body.codecs, values), stream(seed, "encode"))
    return structs.replace(
        body, fitted=settings.fit(rows, seed, body.fitted), protections=_noting(body, bent)
    )


def _with_codes(body: CodeModel, learned: Table, settings: WholeRows, seed: int) -> CodeModel:
    from scipy.sparse import csr_array, hstack

    known, bent = {}, []
    for name, kind in code_sets(body.schema).items():
        (lists, names), vocabulary = unpack(learned.frame[name]), body.sets[name].vocabulary
        read = Values.of_labels(lists.codes, tuple(names))
        codes = _known_labels(read, Code(system=kind.system), tuple(vocabulary.codes))
        maker = body.sets[name].maker
        size = len(maker.fitted.caps) if isinstance(maker, Network) else len(vocabulary.codes)
        if size > len(vocabulary.codes):
            codes[read.has(*vocabulary.pooled)] = len(vocabulary.codes)
        if _some_are_strange(name, read, codes != NO_LABEL):
            bent.append(name)
        known[name] = lists.renamed(codes, size)
    context = context_of(with_lengths(learned, known).frame, body.others, body.hidden)
    sets = dict(body.sets)
    for name, lists in known.items():
        if isinstance(maker := sets[name].maker, Network):
            matrix = csr_array((lists.counts, (lists.owners, lists.codes)), lists.matrix.shape)
            given, own_seed = context[:, maker.given].toarray(), derive_seed(seed, name)
            fitted = settings.fit_matrix(matrix, own_seed, given, maker.fitted)
            sets[name] = structs.replace(sets[name], maker=structs.replace(maker, fitted=fitted))
        context = hstack([context, lists.matrix], "csr")
    return structs.replace(body, sets=sets, protections=_noting(body, bent))


def _known_labels(values: Values, kind: Kind, levels: tuple[str | None, ...]) -> Integers:
    """Each cell's place among the levels, or that of its nearest parent there."""
    places = {level: place for place, level in enumerate(levels)}

    def place(level: str | None) -> int:
        for _ in range(_MOST_GENERATIONS):
            if level and level not in places and isinstance(kind, Labelled):
                level = kind.parent(level) or level
        return places.get(level, NO_LABEL)

    return np.array([*map(place, values.levels), NO_LABEL])[values.labels]


def _some_are_strange(name: str, cells: Values, kept: Flags) -> bool:
    """The new cells come first in `kept`. Rare labels do not count, since any fit drops them."""
    places = cells.labels + 1
    strange = ~kept[: len(cells)] & (np.bincount(places)[places] >= MIN_PATIENTS)
    if strange.sum() > _MOST_STRANGE * len(cells):
        raise ManikinError(
            f"Many new cells of {name!r} lie outside the values that the model can make. "
            "Fit a new model on all the rows."
        )
    return bool(strange.any())


def _noting(body: TableModel | CodeModel, bent: list[str]) -> list[str]:
    note = (
        f"New values that the model cannot make were replaced by known ones in: {', '.join(bent)}."
    )
    return list(dict.fromkeys([*body.protections, *[note] * bool(bent)]))


def _avoiding(body: TableModel, new: Table) -> TableModel:
    """So that no invented identifier is a new patient's."""
    inventors = {name: one.avoiding(new.frame[name]) for name, one in body.inventors.items()}
    return structs.replace(body, inventors=inventors)
