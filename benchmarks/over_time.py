"""Runs Manikin beside TabularARGN's sequential model on half of the patients of linked tables.

    python benchmarks/over_time.py TABLES KEY [--tools manikin,argn] [--seeds 3]
        [--give-up SECONDS] [--scorer linked.py]

TABLES is a folder of CSV files that all have the patient column KEY. Times are of whole processes,
for fitting and for sampling as many patients. A scorer has the commands `split TABLES KEY FOLDER`
and `score FOLDER KEY SYNTHETIC`, and prints JSON. Without one, only the costs are measured.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from processes import MANIKIN, run
from synthesis import PEERS, python_with

TIMED_OUT = 124


def halve(arguments, folder):
    if arguments.scorer:
        run(sys.executable, arguments.scorer, "split", arguments.tables, arguments.key, folder)
        return
    (folder / "train").mkdir()
    for path in arguments.tables.glob("*.csv*"):
        rows = pl.read_csv(path, infer_schema=False)
        half = rows.filter(pl.col(arguments.key).hash(0) % 2 == 0)
        half.write_csv(folder / "train" / f"{path.name.split('.')[0]}.csv")


def run_manikin(arguments, folder, output, seed):
    flags, tables = ["--seed", seed, "--force", "-o"], list((folder / "train").iterdir())
    fit = run(
        MANIKIN, "fit", folder / "train", "--patient", arguments.key, *flags, folder / "model"
    )
    output.mkdir()
    place = output / tables[0].name if len(tables) == 1 else output
    sample = run(MANIKIN, "sample", folder / "model", *flags, place)
    megabytes = max(fit.megabytes, sample.megabytes)
    return {"seconds": fit.seconds + sample.seconds, "megabytes": megabytes}


def run_argn(arguments, folder, output, seed):
    peer = [python_with("argn"), PEERS / "argn_sequential.py", folder / "train", arguments.key]
    cost = run("timeout", arguments.give_up, *peer, output, fine=(0, TIMED_OUT))
    if 0 < arguments.give_up <= cost.seconds:
        return {"seconds_at_least": cost.seconds}
    return {"seconds": cost.seconds, "megabytes": cost.megabytes}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("key")
    parser.add_argument("--tools", default="manikin,argn")
    parser.add_argument("--seeds", type=int, default=3, help="for Manikin")
    parser.add_argument("--give-up", type=int, default=0, help="seconds, for the peer")
    parser.add_argument("--scorer", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        halve(arguments, folder := Path(scratch))
        for tool in arguments.tools.split(","):
            for seed in range(1, 1 + (arguments.seeds if tool == "manikin" else 1)):
                output = folder / f"{tool}-{seed}"
                runner = {"manikin": run_manikin, "argn": run_argn}[tool]
                figures = runner(arguments, folder, output, seed)
                if arguments.scorer and "seconds" in figures:
                    score = [arguments.scorer, "score", folder, arguments.key, output]
                    figures |= json.loads(subprocess.check_output([sys.executable, *score]))
                print(json.dumps({"tool": tool, "seed": seed, **figures}), flush=True)


if __name__ == "__main__":
    main()
