"""Studies and large jobs: `python studies.py kill|cluster|rows TABLE`.

kill     kills a study at ten random moments, and compares its results with one left alone
cluster  times shadow models on one and on two Dask workers, with one thread each
rows     samples ten million rows to Parquet
"""

import argparse
import random
import subprocess
import tempfile
import time
from pathlib import Path

import polars as pl
from processes import MANIKIN, run

from manikin.studies.runs.keeping import hashes

STUDY = """
[[steps]]
name = "fit"
command = "fit"
inputs = ["{table}"]
grid = {{ method = ["boosted", "cart", "copula"], seed = [1, 2] }}

[[steps]]
name = "draw"
command = "sample"
inputs = ["@fit"]
output = "rows.csv"

[[steps]]
name = "audit"
command = "audit"
inputs = ["{table}", "@draw"]
"""


def kill(table, folder):
    studies = [folder / name / "study.toml" for name in ("alone", "killed")]
    for study in studies:
        study.parent.mkdir()
        study.write_text(STUDY.format(table=table.resolve().as_posix()))
    whole, moments = run(MANIKIN, "run", studies[0], fine=(0, 1)).seconds, random.Random(1)
    results = [study.with_name("study-results") for study in studies]
    for _ in range(10):
        with subprocess.Popen([MANIKIN, "run", studies[1]], stdout=subprocess.DEVNULL) as running:
            time.sleep(moments.uniform(0.01, 0.2) * whole)
            state = "running" if running.poll() is None else "over"
            running.kill()
        print(f"Killed while {state}, with {len(list(results[1].glob('*/step.json')))} steps done")
    run(MANIKIN, "run", studies[1], fine=(0, 1))
    alone, killed = map(hashes, results)
    print(f"{len(alone)} files; the same bytes: {alone == killed}")


def cluster(table, folder):
    from distributed import LocalCluster

    seconds = {}
    for count in (1, 2):
        settings = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
        with LocalCluster(n_workers=count, threads_per_worker=1, **settings) as workers:
            flags = "--models", 300, "--seed", 1, "--cluster", workers.scheduler_address
            cost = run(MANIKIN, "attack", table, "-o", folder / str(count), *flags, fine=(0, 1))
        seconds[count] = cost.seconds
        print(f"{count} workers: {cost}")
    cost = run(MANIKIN, "attack", table, "-o", folder / "here", *flags[:4], fine=(0, 1))
    same = hashes(folder / "1") == hashes(folder / "2") == hashes(folder / "here")
    print(f"No cluster: {cost}\nTwo over one: {seconds[2] / seconds[1]:.2f}; same bytes: {same}")


def rows(table, folder):
    run(MANIKIN, "fit", table, "-o", folder / "model", "--seed", 1)
    cost = run(MANIKIN, "sample", folder / "model", "-o", folder / "rows.parquet", "--rows", 10**7)
    count = pl.scan_parquet(folder / "rows.parquet").select(pl.len()).collect().item()
    print(f"{count:,} rows: {cost}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("kill", "cluster", "rows"))
    parser.add_argument("table", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        globals()[arguments.job](arguments.table, Path(scratch))
