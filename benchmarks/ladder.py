"""Scores each rung of the ladder on some tables.

    python benchmarks/ladder.py TABLE[=TARGET]... [--methods copula,bayesnet] [--scorer score.py]

Each table is halved, and scored as by benchmarks/synthesis.py. Times are CPU seconds in this
process, without reading the table. No method is told the target, so smote does not rebalance.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from synthesis import halve, quality

from manikin.generators.registry import make_generator
from manikin.studies.inputs import open_input
from manikin.synthesis.fitting import fit_model

RUNGS = "structural,independent,copula,bayesnet,causal,boosted,smote"


def measure(table, target, arguments):
    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch), Path(scratch) / "synthetic.csv"
        halve(table, folder, arguments.scorer)
        opened = open_input(folder / "train.csv")
        for method in arguments.methods.split(","):
            start = time.process_time()
            model = fit_model(opened.dataset, make_generator(method), opened.storages, seed=1)
            fitted = time.process_time()
            model.write(output, seed=1)
            costs = {"fit_s": fitted - start, "sample_s": time.process_time() - fitted}
            figures = quality(folder, output, target, arguments.scorer) | costs
            rounded = {name: round(one, 3) for name, one in figures.items() if one is not None}
            print(json.dumps({"table": table.name, "method": method, **rounded}), flush=True)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--methods", default=RUNGS)
    parser.add_argument("--scorer", type=Path)
    arguments = parser.parse_args()
    for table, _, target in (one.partition("=") for one in arguments.tables):
        measure(Path(table), target or None, arguments)


if __name__ == "__main__":
    main()
