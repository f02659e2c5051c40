"""Time reading and writing a table, repeated up to so many rows, beside Polars itself."""

import argparse
import tempfile
import time
from pathlib import Path

import polars as pl

from manikin.files.reading import read_table
from manikin.files.source import Storage
from manikin.files.writing import write_table
from manikin.schema.inference import infer_schema


def report(name, work, repeats=3):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"{name:<32}{min(seconds):8.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    source = read_table(arguments.table)
    schema = infer_schema(source.frame, source.hints)
    frame = source.frame.sample(arguments.rows, with_replacement=True, seed=0)
    print(f"{frame.height:,} rows of {frame.width} columns, best of three")

    def write(path):
        write_table(frame.iter_slices(50_000), path, Storage(), schema)

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "table.csv"
        report("write CSV, Polars", lambda: frame.write_csv(path))
        report("write CSV, Manikin", lambda: write(path))
        report("read CSV as text, Polars", lambda: pl.read_csv(path, infer_schema=False))
        report("read CSV, Manikin", lambda: read_table(path))
        report("write Parquet, Manikin", lambda: write(path.with_suffix(".parquet")))


if __name__ == "__main__":
    main()
