"""How Manikin's time and memory grow, as whole processes, on invented tables.

python benchmarks/scaling.py [rows] [columns] [output]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from processes import MANIKIN, run


def patients(rows, columns):
    """Results, counts, answers, codes and dates, which depend on a few shared traits."""
    random = np.random.default_rng(0)
    traits = random.normal(size=(8, rows))
    makers = [
        lambda x: pl.Series(np.exp(2 + x / 2).round(2)),
        lambda x: pl.Series(random.poisson(np.exp(1 + x / 3))),
        lambda x: pl.Series(["no", "some", "yes"])[np.digitize(x, [0, 1])],
        lambda x: (
            pl.Series((70 + 12 * x).round()).cast(int).set(pl.Series(x > traits[0] + 2), None)
        ),
        lambda x: pl.Series(["F", "M"])[(x > 0) * 1],
        lambda x: pl.Series(np.maximum(x * 900, 0).round(2)),
        lambda x: "I" + pl.Series((np.abs(x) * 60 + 100).round() / 10).cast(pl.String),
        lambda x: pl.Series((18_000 + 400 * x).astype(int)).cast(pl.Date),
    ]

    def column(place):
        first, second, third = traits[random.choice(len(traits), 3, replace=False)]
        level = (first + second * (third > 0) + random.normal(size=rows)) / 1.6
        return makers[place % len(makers)](level).alias(f"item_{place}")

    return pl.DataFrame(map(column, range(columns)))


def fit(folder, rows, columns):
    patients(rows, columns).write_csv(folder / "table.csv")
    inspected = run(MANIKIN, "inspect", folder / "table.csv")
    fitted = run(MANIKIN, "fit", folder / "table.csv", "-o", folder / "model", "--force")
    print(f"| {rows:,} | {columns} | {inspected} | {fitted} |", flush=True)


def main(parts):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print("| Rows | Columns | inspect | fit |")
        for rows in (1_000, 10_000, 100_000, 1_000_000) if "rows" in parts else ():
            fit(folder, rows, 50)
        for columns in (10, 100, 500) if "columns" in parts else ():
            fit(folder, 10_000, columns)
        if "output" in parts:
            fit(folder, 10_000, 12)
            for rows in 100_000, 1_000_000, 10_000_000:
                output = ["-o", folder / "sample.csv", "--rows", rows, "--force"]
                print(f"sample {rows:,} rows: {run(MANIKIN, 'sample', folder / 'model', *output)}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["rows", "columns", "output"])
