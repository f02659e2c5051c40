"""Manikin's attacks beside Anonymeter's on the same planted leaks, and the time of shadow models.

    python benchmarks/attacks.py compare ANONYMETER_PYTHON TABLE SECRET [--rows N] [--only a,b]
    python benchmarks/attacks.py shadow TABLE

`compare` gives each tool's risk (the share of failures that the leak turns into successes), with
a star where its 95% interval is above zero. Both get the same secret, halves and tables. The
times leave out imports and reading. `shadow` times the whole `manikin attack` process.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from leaks import LEAKS, fresh_rows, hidden

from manikin.evaluation import attacks, disclosure
from manikin.evaluation.attacks.linkability import halves
from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.disclosure.cells import cells_of
from manikin.evaluation.policy import DEFAULT_PURPOSE, load_policy
from manikin.evaluation.runner import run_metrics
from manikin.evaluation.verdict import judge
from manikin.studies.inputs import open_input

PEER = Path(__file__).parent / "peers" / "anonymeter_attacks.py"
COUNTERPARTS = ("singling_out", "linkability", "attribute_closest")
OUTPUTS = {"fresh": fresh_rows, **LEAKS, "hidden-20": partial(hidden, share=0.2)}


def timed(metrics, tables, secret):
    comparison = Comparison(*tables, Roles(sensitive=(secret,)), seed=0)
    started = time.perf_counter()
    findings = run_metrics(metrics, comparison)
    return findings, time.perf_counter() - started, comparison


def own_risk(finding):
    """The strongest trial, with the lower bound that allows for having chosen it."""
    room = max(1 - finding.reference, 1e-9)
    return [(figure - finding.reference) / room for figure in (finding.value, finding.interval[0])]


def peer_result(python, comparison, secret):
    columns = cells_of(comparison).columns
    names = [[columns[position].name for position in half] for half in halves(columns)]
    settings = json.dumps({"attacks": 2000, "secret": secret, "halves": names})
    tables = comparison.real, comparison.synthetic, comparison.holdout
    with tempfile.TemporaryDirectory() as folder:
        for name, table in zip(("train", "synthetic", "holdout"), tables, strict=True):
            table.frame.write_csv(Path(folder, f"{name}.csv"))
        done = subprocess.run([python, PEER, folder, settings], check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1])


def compare(arguments):
    table, secret = open_input(arguments.table).dataset.table, arguments.secret
    rows = min(arguments.rows or len(table), len(table) // 3)
    order = np.random.default_rng(0).permutation(len(table))[: 3 * rows]
    train, fresh, holdout = map(table.take, np.split(order, 3))
    every = (*attacks.METRICS, *disclosure.METRICS)
    three = [metric for metric in every if metric.name in COUNTERPARTS]
    print(f"Manikin / Anonymeter, on {rows:,} rows each of training, synthetic and control.\n")
    print("| Output | Singling out | Linkability | Inference | Verdict | Seconds | All checks |")
    print("|---|---|---|---|---|---|---|")
    for name in arguments.only.split(","):
        tables = train, OUTPUTS[name](train, fresh, np.random.default_rng(1)), holdout
        findings, all_seconds, comparison = timed(every, tables, secret)
        verdict = judge(findings, load_policy(), DEFAULT_PURPOSE, comparison).privacy
        found, seconds, _ = timed(three, tables, secret)
        ours = {finding.name: own_risk(finding) for finding in found}
        peer = peer_result(arguments.python, comparison, secret)
        risks = [
            " / ".join(f"{max(risk, 0):.3f}{'*' * (low > 0)}" for risk, low in (ours[key], theirs))
            for key, theirs in zip(COUNTERPARTS, peer["risks"].values(), strict=True)
        ]
        times = f"{seconds:.2f} / {peer['seconds']:.1f} | {all_seconds:.2f}"
        print(f"| {name} | {' | '.join(risks)} | {verdict} | {times} |", flush=True)


def shadow(arguments):
    manikin = Path(sys.executable).with_name("manikin")
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-o", folder, "--models", "100", "--rows", "1000", "--seed", "1"]
        started = time.perf_counter()
        subprocess.run([manikin, "attack", arguments.table, *flags], check=False)
    print(f"100 shadow models of 1,000 rows: {time.perf_counter() - started:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    jobs = parser.add_subparsers(required=True)
    beside = jobs.add_parser("compare")
    beside.add_argument("python")
    beside.add_argument("table", type=Path)
    beside.add_argument("secret")
    beside.add_argument("--rows", type=int)
    beside.add_argument("--only", default=",".join(OUTPUTS))
    beside.set_defaults(job=compare)
    alone = jobs.add_parser("shadow")
    alone.add_argument("table", type=Path)
    alone.set_defaults(job=shadow)
    arguments = parser.parse_args()
    arguments.job(arguments)


if __name__ == "__main__":
    main()
