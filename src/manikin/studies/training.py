"""What a study adds for a neural method: a seed that outlasts an interruption, and its curves."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import msgspec

from manikin.evaluation.charts import Losses
from manikin.evaluation.finding import Finding
from manikin.generators.base import Generator
from manikin.generators.neural.base import Neural
from manikin.generators.neural.record import Record
from manikin.generators.neural.unfinished import discard, keep, place_for
from manikin.runtime.randomness import choose_seed
from manikin.schema.dataset import Dataset
from manikin.synthesis.model import Model

if TYPE_CHECKING:
    from manikin.report.summary import Summary


@contextmanager
def lasting_seed(seed: int | None, dataset: Dataset, generator: Generator) -> Iterator[int]:
    """Without a seed of the user's, an interrupted run's is used again, so that it can resume."""
    if seed is not None or not isinstance(generator, Neural):
        yield choose_seed(seed)
        return
    cells = [table.frame.hash_rows().to_numpy() for table in dataset.tables.values()]
    path, seed = place_for(generator, cells, suffix=".seed"), choose_seed(None)
    with suppress(OSError, ValueError):
        seed = int(path.read_text())
    keep(path, lambda scratch: scratch.write_text(str(seed)))
    yield seed
    discard(path)


def collapse_notes(model: Model) -> list[str]:
    return [
        f"Training collapsed: {collapse}. Set more steps or a lower learning_rate, or "
        "choose another method."
        for collapse in dict.fromkeys(record.collapse for record in _records(model))
        if collapse
    ]


def with_training(summary: "Summary", model: Model) -> "Summary":
    if not (records := _records(model)):
        return summary
    notes = collapse_notes(model)
    finding = Finding(
        name="training",
        title="Collapsed training" if notes else "Training",
        value=len(notes),
        reason=" ".join(notes) or "Training ran to its end, with no sign of collapse.",
        reading="The figure counts collapsed networks. A likelihood's loss should fall and level "
        "off; a generator's and its critic's need only settle.",
        charts=tuple(
            Losses(
                title=f"Loss{f' of network {number}' * (len(records) > 1)}: {curve.name}",
                steps=curve.steps,
                losses=curve.losses,
            )
            for number, record in enumerate(records, 1)
            for curve in record.curves
        ),
    )
    return msgspec.structs.replace(
        summary, findings=(*summary.findings, finding), advice=(*notes, *summary.advice)
    )


def _records(model: Model) -> list[Record]:
    """A body of any shape may hold several networks."""

    def within(part: object) -> list[Record]:
        match part:
            case Record():
                return [part]
            case msgspec.Struct():
                return within(msgspec.structs.astuple(part))
            case dict():
                return within(list(part.values()))
            case list() | tuple():
                return [record for inner in part for record in within(inner)]
        return []

    return within(model.body) if isinstance(model.generator, Neural) else []
