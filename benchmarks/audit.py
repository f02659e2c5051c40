"""The audit's speed, its agreement with SDMetrics, and its answers on published pairs of tables.

    python benchmarks/audit.py speed PEER_PYTHON TABLE.csv...    beside SDMetrics' quality report
    python benchmarks/audit.py pairs FOLDER       known answers, and rankings of other tools' output
    python benchmarks/audit.py million TABLE.csv  a million real and a million synthetic rows
    python benchmarks/audit.py intervals TABLE.csv TARGET    how often intervals hold the truth

FOLDER has heart_cleveland/ from the Dataset Comparison Tool, and folders that each hold real.csv
beside its synthetic versions.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import manikin
from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.fidelity.pairs import associations, pair_tables
from manikin.evaluation.runner import run_metrics
from manikin.evaluation.samples import samples
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.kinds import Category, Number
from manikin.schema.kinds.base import Measured
from manikin.studies.audit import QUALITY_METRICS
from manikin.studies.inputs import open_input, read_source

PEER = Path(__file__).parent / "peers" / "sdmetrics_quality.py"
MANIKIN = Path(sys.executable).with_name("manikin")
# What SDMetrics' report computes, and the intervals of the two distances besides.
SCORES = ("column_distance", "kolmogorov_smirnov", "pair_distance", "correlation_similarity")
RANKED = ("column_distance", "pair_distance", "detection_auc", "s_pmse", "cross_dataset_validation")


def measure(comparison, names):
    metrics = [metric for metric in QUALITY_METRICS if metric.name in names]
    return {finding.name: finding for finding in run_metrics(metrics, comparison)}


def by_column(finding):
    return {row[0]: row[1] for row in finding.details[-1].rows}


def whole_audit(real, synthetic, holdout, folder):
    command = [MANIKIN, "audit", real, synthetic, "--holdout", holdout, "-o", folder / "out"]
    start = time.perf_counter()
    process = subprocess.Popen([*command, "--force"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1)
    print(
        f"  whole audit: {time.perf_counter() - start:.1f} s"
        f" ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {usage.ru_maxrss / 2**20:.2f} GB,"
        f" page {(folder / 'out' / 'report.html').stat().st_size / 1e6:.2f} MB"
    )


def halve(path, folder):
    """Writes half of the rows to fit on and half to hold out, and gives the model."""
    rows = read_source(path).frame.sample(fraction=1, shuffle=True, seed=0)
    rows[: len(rows) // 2].write_csv(folder / "real.csv")
    rows[len(rows) // 2 :].write_csv(folder / "holdout.csv")
    return manikin.fit(folder / "real.csv", method="cart", seed=1)


def speed(folder, peer, *tables):
    real, synthetic = folder / "real.csv", folder / "synthetic.csv"
    for path in tables:
        model = halve(path, folder)
        model.sample_table(model.rows, 1).frame.write_csv(synthetic)
        schema = open_input(real).dataset.table.schema
        numeric = [name for name, kind in schema.columns.items() if isinstance(kind, Measured)]
        frames = [read_source(file).frame for file in (real, synthetic)]
        ours, theirs = [], []
        for _ in range(3):
            command = [peer, PEER, real, synthetic, *numeric]
            peers = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            theirs.append(peers["seconds"])
            start = time.perf_counter()
            comparison = Comparison(*(Table(frame, schema) for frame in frames), None, Roles(), 0)
            found = measure(comparison, SCORES)
            ours.append(time.perf_counter() - start)
        mine, other = np.median(ours), np.median(theirs)
        print(Path(path).name)
        print(f"  scores: {mine:.2f} s, SDMetrics {other:.2f} s: {other / mine:.1f}x")
        agreement(comparison, found, peers)
        whole_audit(real, synthetic, folder / "holdout.csv", folder)


def agreement(comparison, found, peers):
    real, _ = samples(comparison)
    names = [column.name for column in real.columns]
    matrix = associations(real, pair_tables(real))
    pairs = {
        f"{a} with {b}": r
        for a, row in zip(names, matrix, strict=True)
        for b, r in zip(names, row, strict=True)
    }
    # SDMetrics drops empty cells, which Manikin counts as a category.
    full = [
        c.name
        for c in real.columns
        if not c.numeric and not comparison.real.frame[c.name].has_nulls()
    ]
    # It also correlates pairs that share under ten rows, for which Manikin gives 0.
    scores, distances = peers["columns"], by_column(found["column_distance"])
    gaps = {
        "KS": [
            1 - ks - scores[name] for name, ks in by_column(found["kolmogorov_smirnov"]).items()
        ],
        "total variation": [1 - distances[name] - scores[name] for name in full],
        "Pearson's r": [
            pairs[name] - r for name, r in peers["correlations"].items() if pairs.get(name)
        ],
    }
    for name, values in gaps.items():
        print(f"  {name}: {len(values)} figures, largest gap {np.abs(values).max(initial=0):.1e}")


def known_answers(folder):
    names = "Age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num".split()  # noqa: SIM905
    published = {"Age": 0.974, "trestbps": 0.95, "chol": 0.977, "thalach": 0.947, "oldpeak": 0.927}
    real = pl.read_csv(
        folder / "processed.cleveland.data", has_header=False, new_columns=names, infer_schema=False
    )
    # The tool was told which columns are numbers.
    kinds = {name: Number(decimals=1) if name in published else Category() for name in names}
    keys = "Age", "chol", "fbs", "restecg"
    audit = manikin.audit(real, folder / "synth.csv", schema=TableSchema(columns=kinds), keys=keys)
    found = audit.findings
    statistics = by_column(found["kolmogorov_smirnov"])
    answers = [
        *((f"1 - KS, {name}", round(1 - statistics[name], 3), v) for name, v in published.items()),
        ("Mean cosine distance", round(found["cosine_distance"].value, 6), 0.016277),
        ("Duplicates", found["duplicates"].value, 0),
        ("Duplicates minus one", found["duplicates_minus_one"].value, 0),
        ("Linked pairs, patients", found["record_linkage"].details[0].rows[-1][1:], (34, 33)),
        ("Missing", found["missing_values"].reason, "Missing cells: 6 real, 5 synthetic."),
    ]
    for name, value, known in answers:
        print(f"{name:24}{value}  {'as known' if value == known else f'DIFFERS from {known}'}")


def pairs(_, root):
    known_answers(Path(root) / "heart_cleveland")
    print(f"\n{'':28}", *RANKED)
    for real in sorted(Path(root).glob("*/real.csv")):
        versions = [path for path in real.parent.glob("*.csv") if path != real]
        audits = {path: manikin.audit(real, path).findings for path in versions}
        for path, found in sorted(audits.items(), key=lambda a: a[1]["detection_auc"].value):
            figures = (f"{found[name].value or 0:{len(name)}.3f}" for name in RANKED)
            broken = [name for name, finding in found.items() if finding.status == "failed"]
            print(f"{path.parent.name + ' ' + path.stem:28}", *figures, *broken)


def million(folder, path):
    model = halve(path, folder)
    sizes = {"first": 1_000_000, "second": 1_000_000, "third": 250_000}
    for seed, (name, rows) in enumerate(sizes.items()):
        model.write(folder / f"{name}.csv", rows, seed)
    print(f"{len(model.schema.columns)} columns, and a holdout of 250,000 rows")
    whole_audit(*(folder / f"{name}.csv" for name in sizes), folder)


def intervals(_, path, target):
    """Fresh real rows stand in for the synthetic ones, so the true gap is none."""
    table = open_input(path).dataset.table
    truths = {
        "column_distance": None,
        "pair_distance": None,
        "detection_auc": 0.5,
        "train_on_synthetic": 0,
    }
    print("real, synthetic, holdout:", *truths)
    for sizes in [(240, 240, 60), (1000, 1000, 250), (1000, 300, 1000), (2000, 2000, 2000)]:
        held = []
        for seed in range(100):
            order = np.random.default_rng(seed).permutation(len(table))
            tables = map(table.take, np.split(order, np.cumsum(sizes))[:3])
            found = measure(Comparison(*tables, Roles(target=target), seed), truths)
            goals = [
                (found[n].interval, found[n].reference if t is None else t)
                for n, t in truths.items()
            ]
            held.append([low <= goal <= high for (low, high), goal in goals])
        print(sizes, *(f"{share:.0%}" for share in np.mean(held, axis=0)))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (speed, pairs, million, intervals)}
    if len(sys.argv) < 3 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        jobs[sys.argv[1]](Path(scratch), *sys.argv[2:])
