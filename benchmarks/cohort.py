"""Runs the uveitis protocol with each method, and prints the table of docs/cohort.md.

python benchmarks/cohort.py [--methods boosted,medwgan] [--seeds 3] [--rebalance none]
"""

import argparse
import time
from statistics import fmean

import manikin

WORST = ("broken_rules", "missing_diagnoses", "diagnosis_gap", "totals_gap")
WORST += ("unraked_diagnosis_gap", "unraked_totals_gap")
MEANS = ("accuracy", "fresh_accuracy")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", default="boosted,cart,bayesnet,medwgan")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rebalance")
    given = parser.parse_args()
    print("| Method |", " | ".join((*WORST, *MEANS)), "| CPU seconds a run |")
    for method in given.methods.split(","):
        start, runs = time.process_time(), []
        for seed in range(given.seeds):
            result = manikin.run_protocol(
                "uveitis", method=method, rebalance=given.rebalance, sizes=(), seed=seed
            )
            runs.append({finding.name: finding.value for finding in result.findings})
        worst = [max(run[name] for run in runs) for name in WORST]
        means = [fmean(run[name] for run in runs) for name in MEANS]
        cells = [
            *(f"{count:.0f}" for count in worst[:2]),
            *(f"{100 * gap:.1f}" for gap in worst[2:]),
        ]
        cells += [
            *(f"{mean:.1%}" for mean in means),
            f"{(time.process_time() - start) / len(runs):.0f}",
        ]
        print(f"| {method} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
