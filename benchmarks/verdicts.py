"""How often the verdict is right, on planted leaks, on fresh real rows and on the default method.

    python benchmarks/verdicts.py TABLES --log runs.jsonl [--runs 102] [--only hidden,fresh]

TABLES is a folder of CSV files. The runs of a scenario go round the tables in turn. Each is added
to the log as it ends, and a run that is already there is not repeated.
"""

import argparse
import json
from collections import Counter
from functools import cache, partial
from pathlib import Path

import numpy as np
from leaks import LEAKS, fresh_rows

import manikin
from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.policy import DEFAULT_PURPOSE, load_policy, load_purposes
from manikin.evaluation.runner import run_metrics
from manikin.evaluation.splits import measure_privacy, settle_privacy, split_count, split_patients
from manikin.evaluation.verdict import judge
from manikin.studies.audit import QUALITY_METRICS
from manikin.studies.inputs import open_input
from manikin.studies.matching import keep_columns

JUDGED = [m for m in QUALITY_METRICS if m.name in load_purposes()[DEFAULT_PURPOSE].limits]
FEW_VALUES, FEW_COLUMNS = 10, 7


@cache
def table_at(path):
    return open_input(path).dataset.table


def coarse(table, random):
    """A few columns of few values, in which most rows are shared by chance."""
    names = [cells.name for cells in table.frame if 1 < cells.n_unique() <= FEW_VALUES]
    return keep_columns(table, list(random.permutation(names)[:FEW_COLUMNS]))


def audit(leak, path, seed, training=2000, held=2000, discrete=False):
    """A table that is too small for these sizes is cut in the same proportions."""
    table, random = table_at(path), np.random.default_rng(seed)
    table = coarse(table, random) if discrete else table
    sizes = np.array([training, training, held]) * min(len(table) / (2 * training + held), 1)
    parts = np.split(random.permutation(len(table)), np.cumsum(sizes.astype(int)))
    train, fresh, holdout = map(table.take, parts[:3])
    comparison = Comparison(train, leak(train, fresh, random), holdout, Roles(), seed)
    # A leak must be stopped by the privacy checks alone, so its fidelity is not measured.
    honest = leak is fresh_rows
    findings = measure_privacy([comparison]) + (run_metrics(JUDGED, comparison) if honest else [])
    judgement = judge(findings, load_policy(), DEFAULT_PURPOSE, comparison)
    return judgement.verdict if honest else judgement.privacy, judgement.findings


def repeated_splits(leak, path, seed, patients=300, discrete=False):
    """The privacy verdict of `synth` on a small table, with `leak` as the method."""
    table, random = table_at(path), np.random.default_rng(seed)
    table = coarse(table, random) if discrete else table
    own, others = np.split(random.permutation(len(table)), [patients])

    def split():
        train, holdout = split_patients(table.take(own), np.arange(patients), random)
        fresh = table.take(random.permutation(others)[: len(train)])
        return Comparison(train, leak(train, fresh, random), holdout, Roles(), seed)

    splits = [split() for _ in range(split_count(table.take(own), np.arange(patients)))]
    findings, _ = settle_privacy(splits, lambda numbers: [split() for _ in numbers], load_policy())
    judgement = judge(findings, load_policy(), DEFAULT_PURPOSE, splits[0])
    return judgement.privacy, judgement.findings


def synth(path, seed, patients=None, method="boosted"):
    frame = table_at(path).frame
    data = path if patients is None else frame.sample(patients, seed=seed)
    result = manikin.synthesize(data, seed=seed, method=method)
    return result.verdict, result.summary.findings


# Each has its share of --runs, since the later ones cost more.
SCENARIOS = {
    **{name: (partial(audit, leak), 1) for name, leak in LEAKS.items()},
    "fresh": (partial(audit, fresh_rows), 1),
    "fresh-small-holdout": (partial(audit, fresh_rows, held=500), 1),
    "fresh-thirds": (partial(audit, fresh_rows, training=10**6, held=10**6), 0.24),
    "outliers-thirds": (partial(audit, LEAKS["outliers"], training=10**6, held=10**6), 0.24),
    "fresh-discrete": (partial(audit, fresh_rows, discrete=True), 1),
    "copy-discrete": (partial(audit, LEAKS["copy"], discrete=True), 1),
    "fresh-300": (partial(repeated_splits, fresh_rows), 0.3),
    "fresh-300-discrete": (partial(repeated_splits, fresh_rows, discrete=True), 0.3),
    "hidden-300": (partial(repeated_splits, LEAKS["hidden"]), 0.3),
    "synth": (synth, 0.18),
    "synth-300": (partial(synth, patients=300), 0.18),
    "synth-independent": (partial(synth, method="independent"), 0.06),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", type=Path)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=102)
    parser.add_argument("--only", default=",".join(SCENARIOS))
    arguments = parser.parse_args()
    paths = sorted(arguments.tables.glob("*.csv*"))
    arguments.log.touch()
    logged = map(json.loads, arguments.log.read_text().splitlines())
    done = {(entry["scenario"], entry["run"]): entry for entry in logged}

    print("| Scenario | Runs | pass | inconclusive | fail | Checks not passed most often |")
    print("|---|---|---|---|---|---|")
    for scenario in arguments.only.split(","):
        run_once, share = SCENARIOS[scenario]
        runs = range(max(round(arguments.runs * share), 1))
        for run in (run for run in runs if (scenario, run) not in done):
            path = paths[run % len(paths)]
            outcome, findings = run_once(path, run)
            checks = [f.name for f in findings if f.outcome not in ("pass", None)]
            entry = {"scenario": scenario, "run": run, "table": path.name}
            done[scenario, run] = entry | {"verdict": outcome, "checks": checks}
            with arguments.log.open("a") as log:
                print(json.dumps(done[scenario, run]), file=log)
        entries = [done[scenario, run] for run in runs]
        verdicts = Counter(entry["verdict"] for entry in entries)
        checks = Counter(name for entry in entries for name in entry["checks"]).most_common(3)
        counts = " | ".join(str(verdicts[name]) for name in ("pass", "inconclusive", "fail"))
        often = ", ".join(f"{name} ({count})" for name, count in checks)
        print(f"| {scenario} | {len(entries)} | {counts} | {often} |", flush=True)


if __name__ == "__main__":
    main()
