"""Time the inference of kinds, reading and writing, and invention, in seconds of CPU.

python benchmarks/kinds.py [--rows 1000000]
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from manikin.schema.inference import infer_schema
from manikin.schema.kinds.base import Learned

CHUNK = 100_000


def patients(rows: int) -> pl.DataFrame:
    """Fifty columns of text, in about the mix that a hospital extract has."""
    random = np.random.default_rng(0)
    makers = {
        ("count", 14): lambda: pl.Series(random.poisson(60, rows)),
        ("result", 14): lambda: pl.Series(random.lognormal(2, 1, rows).round(2)),
        ("answer", 13): lambda: pl.Series(["no", "yes", "?", None])[random.integers(0, 4, rows)],
        ("seen", 4): lambda: pl.Series(random.integers(0, 20_000, rows)).cast(pl.Date),
        ("dx", 3): lambda: "I" + pl.Series(random.integers(100, 999, rows) / 10).cast(pl.String),
        ("mrn", 1): lambda: pl.Series(10**8 + 37 * random.integers(0, rows, rows)),
        ("email", 1): lambda: pl.Series(random.permutation(rows)).cast(pl.String) + "@mail.test",
    }
    return pl.DataFrame(
        make().cast(pl.String).alias(f"{name}{number}")
        for (name, count), make in makers.items()
        for number in range(count)
    )


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{step:<10}{time.process_time() - start:8.3f} s")


def main(rows: int) -> None:
    frame = patients(rows)
    with timed("infer"):
        kinds = infer_schema(frame).columns
    learned = {name: kind for name, kind in kinds.items() if isinstance(kind, Learned)}
    with timed("read"):
        values = {name: kind.read(frame[name]) for name, kind in learned.items()}
    with timed("write"):
        for name, kind in learned.items():
            kind.write(values[name])
    with timed("imitate"):
        inventors = [kinds[name].inventor(frame[name], None) for name in kinds.keys() - learned]
    with timed("invent"):
        for inventor in inventors:
            for start in range(0, rows, CHUNK):
                inventor.invent(np.arange(start, min(start + CHUNK, rows)), seed=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    main(parser.parse_args().rows)
