"""Sampling under an intervention: a column is set for everyone, and only its effects follow."""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from manikin.encoding.codec import ColumnCodec
from manikin.generators.causal import FittedCausal
from manikin.runtime.arrays import Floats, sum_by
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import stream
from manikin.schema.dataset import LONE_TABLE
from manikin.schema.kinds.base import Measured
from manikin.schema.rules.evaluation import Evaluator
from manikin.schema.rules.forms import dependence
from manikin.schema.rules.syntax import parse
from manikin.synthesis.body import Batch, Body
from manikin.synthesis.conditions import Where
from manikin.synthesis.table_model import TableModel

_TRIES = 200_000


def batches_under(
    body: Body, do: Where, rows: int, seed: int, where: Where, balance: str | None
) -> Iterator[Batch]:
    """Like `body.batches`. `where` and `balance` choose among the rows after the intervention."""
    if not (isinstance(body, TableModel) and isinstance(body.fitted, FittedCausal)):
        raise ManikinError(
            "Only a causal model of one table can be intervened on. Fit it with --method causal, "
            "or choose rows with --where."
        )
    settings, groups = body.conditions.where(do), body.conditions.groups(where, balance)
    if both := [name for name in settings if name in groups[0]]:
        raise ManikinError(f"{both[0]!r} is both set and chosen by. Do one or the other.")
    codecs, mechanisms = list(body.codecs), list(body.fitted.mechanisms)
    for place, codec in enumerate(body.codecs):
        if codec.name in settings:
            _check_free(body, place)
            forced = _meeting(body, codec, settings[codec.name], stream(seed, f"do {codec.name}"))
            mechanisms[place] = structs.replace(mechanisms[place], forced=forced)
            links = [structs.replace(link, always=False) for link in codec.links]
            codecs[place] = structs.replace(codec, links=links)
    changed = structs.replace(body, codecs=codecs, fitted=FittedCausal(mechanisms))
    chunks = changed.chunks(rows, seed, [group | settings for group in groups])
    return ({LONE_TABLE: frame} for frame in chunks)


def _check_free(body: TableModel, place: int) -> None:
    """A column that a rule works out could be set only by choosing patients."""
    *earlier, name = (codec.name for codec in body.codecs[: place + 1])
    for found in (dependence(rule.holds) for rule in body.schema.rules):
        if found and found.column == name and set(found.inputs) <= set(earlier):
            raise ManikinError(
                f"A rule works {name!r} out from {', '.join(found.inputs)}. Intervene on that."
            )


def _meeting(
    body: TableModel, codec: ColumnCodec, conditions: list[str], random: np.random.Generator
) -> Floats:
    """How often each symbol gives a value that meets the conditions."""
    alphabet, kind = codec.alphabet, body.schema.columns[codec.name]
    pieces = random.choice(len(alphabet.counts), _TRIES, p=alphabet.counts / alphabet.counts.sum())
    cells = alphabet.draw(pieces, kind.snap if isinstance(kind, Measured) else np.asarray, random)
    evaluator = Evaluator({codec.name: cells}, body.schema.columns)
    meets = np.all([evaluator.truth(parse(one)) == 1 for one in conditions], axis=0)
    if not meets.any():
        raise ManikinError(
            f"The model has seen no such value of {codec.name!r}, so it cannot tell what follows. "
            "Give one within the column's range, or a range: LOW..HIGH."
        )
    return sum_by(alphabet.symbols[pieces], meets, alphabet.size) / meets.sum()
