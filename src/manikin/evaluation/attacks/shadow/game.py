"""Runs the method many times. Coins decide which targets each run sees, and with which secret."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from manikin.encoding.alphabet import Alphabet
from manikin.evaluation.attacks.shadow import features
from manikin.evaluation.attacks.shadow.targets import Cast
from manikin.evaluation.disclosure.cells import as_cells
from manikin.runtime.arrays import Flags, Floats
from manikin.runtime.cluster import spread
from manikin.runtime.progress import track
from manikin.runtime.randomness import derive_seed, stream
from manikin.schema.dataset import Table

_OVERSAMPLING = 4  # whoever has the model can draw more rows than were released
_REFERENCE_ROWS = 1000


@dataclass(frozen=True)
class Shadow:
    """A fitted model, as an attacker would have it."""

    sample: Callable[[int, int], Table]  # given rows and a seed
    alphabets: Mapping[str, Alphabet]


Learner = Callable[[Table, int], Shadow]


@dataclass(frozen=True)
class Runs:
    """Arrays begin with the run. Most go on with the target, and then its two secrets."""

    present: Flags
    own_secret: Flags
    scores: dict[str, Floats]  # need no shadow models
    summaries: dict[str, Floats]  # of the whole output
    queries: Floats
    from_model: Floats


def play(cast: Cast, learn: Learner, models: int, patients: int, fixed: bool, seed: int) -> Runs:
    """With `fixed`, every run has the same other patients, as if the attacker knew them all."""
    present, own_secret = stream(seed, "coins").random((2, models, len(cast.targets))) < 0.5
    schema, count = cast.others.schema, len(cast.targets)
    versions = Table(pl.concat([rows[0] for pair in cast.targets for rows in pair]), schema)
    known = Table(pl.concat([versions.frame, cast.others.frame[:_REFERENCE_ROWS]]), schema)
    rows = np.arange(len(versions))

    def run(number: int) -> tuple[dict[str, Floats], dict[str, Floats], Floats, Floats]:
        drawn = stream(seed, "others", 0 if fixed else number).permutation(cast.patients[-1] + 1)
        # A stand-in replaces each absent target, so the size of the table tells nothing.
        chosen = np.concatenate([drawn[count:patients], drawn[:count][~present[number]]])
        frames = [cast.others.frame.filter(np.isin(cast.patients, chosen))]
        frames += [
            cast.targets[target][0 if own_secret[number, target] else 1]
            for target in np.flatnonzero(present[number])
        ]
        frame = pl.concat(frames).sample(fraction=1, shuffle=True, seed=number)
        shadow = learn(Table(frame, schema), derive_seed(seed, "shadow", number))
        many = shadow.sample(patients * _OVERSAMPLING, derive_seed(seed, "output", number))
        more = as_cells([known, many], seed)
        cells = more.with_synthetic(slice(patients))
        summaries = {
            f"Groundhog, {summary.__name__} features": summary(cells)
            for summary in (features.naive, features.histogram, features.correlation)
        }
        from_model = [features.queries(more, rows)]
        if shadow.alphabets:
            from_model.append(features.stored(shadow.alphabets, versions.values))
        return (
            features.proximity(cells, rows),
            summaries,
            features.queries(cells, rows),
            np.hstack(from_model),
        )

    played = track(spread(run, range(models)), "Shadow models", models)
    scores, summaries, queries, from_model = zip(*played, strict=True)
    return Runs(
        present,
        own_secret,
        {name: np.reshape([s[name] for s in scores], (models, count, 2)) for name in scores[0]},
        {name: np.array([summary[name] for summary in summaries]) for name in summaries[0]},
        np.reshape(queries, (models, count, 2, -1)),
        np.reshape(from_model, (models, count, 2, -1)),
    )
