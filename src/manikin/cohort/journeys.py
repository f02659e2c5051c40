"""Walks patients along a pathway, all at once, one step at a time."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from manikin.cohort.cliques import named_in
from manikin.cohort.profile import Fork, Pathway, Profile
from manikin.runtime.arrays import Integers
from manikin.runtime.errors import ManikinError

MAX_STEPS = 2_000


def walk(
    profile: Profile, pathway: Pathway, codes: Mapping[str, Integers], random: np.random.Generator
) -> pl.DataFrame:
    """Each patient's events in order: `row`, `step`, `state`, `day` and `date`."""
    names = list(pathway.tables)
    rows = np.arange(len(codes[profile.column]))
    first, last = np.array(pathway.starts, "datetime64[D]").astype(np.int64)
    starts = random.integers(first, last + 1, len(rows))
    states, days = np.zeros((2, len(rows)), np.int64)
    events: list[pl.DataFrame] = []
    while len(rows):
        step = len(events) + 1
        if step > MAX_STEPS:
            raise ManikinError(
                f"A patient took more than {MAX_STEPS:,} steps, round {names[states[0]]!r}. "
                "Give that loop longer waits, or a way out."
            )
        events.append(pl.DataFrame({"row": rows, "step": step, "state": states, "day": days}))
        following, days = np.full(len(rows), -1), days.copy()
        for state in np.unique(states):
            here = np.flatnonzero(states == state)
            for fork, takers in _takers(
                profile, pathway.forks.get(names[state], []), codes, rows, here
            ):
                ways = random.choice(len(fork.shares), len(takers), p=fork.shares)
                for way, (goal, waits) in enumerate(zip(fork.states, fork.days, strict=True)):
                    going = takers[ways == way]
                    following[going] = names.index(goal)
                    days[going] += random.choice(len(waits), len(going), p=waits / waits.sum())
        followed = (following >= 0) & (days <= pathway.follow_up_days)
        rows, states, days = rows[followed], following[followed], days[followed]
    frame = pl.concat(events).sort("row", "step")
    return frame.with_columns(
        state=pl.Series(names).gather(frame["state"]),
        date=(pl.Series(starts).gather(frame["row"]) + frame["day"]).cast(pl.Date),
    )


def _takers(
    profile: Profile,
    forks: list[Fork],
    codes: Mapping[str, Integers],
    rows: Integers,
    here: Integers,
) -> Iterator[tuple[Fork, Integers]]:
    """Those of `here`, which are positions in `rows`, whom each fork is the first to cover."""
    for fork in forks:
        own = {name: codes[name][rows[here]] for name in named_in(fork.when)}
        covered = profile.holds(fork.when, own) if fork.when else np.ones(len(here), bool)
        yield fork, here[covered]
        here = here[~covered]
    if forks and len(here):
        with forks[0].entry.reading("when"):
            raise ManikinError(
                "No step from this state covers all patients. Add one with no `when`."
            )
