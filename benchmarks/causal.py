"""Measures de-biasing on a real table, and interventions on simulated ones.

    python benchmarks/causal.py debias TRAIN HOLDOUT TARGET PROTECTED [--graph FILE]
        [--explained-by COLUMN] [--fairness none,parity] [--blind] [--seeds 3]
    python benchmarks/causal.py intervene [--rows 20000] [--seeds 3]

De-biasing: LightGBM at its defaults learns the target's rarer class from every other column, and
selects holdout rows at the real rate. The gap is between groups in the share selected.
Interventions: the graph is learned, with no hint but the order of the columns, or is given. The
true effect comes from the simulation itself, run with the treatment set.
"""

import argparse
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import manikin

_DRAWN = 200_000  # rows under each setting of the treatment


def gap_and_auc(train, holdout, target, protected, blind):
    both = pl.concat([train, holdout], how="vertical_relaxed")
    positive = holdout[target].value_counts(sort=True)[target][-1]
    truth, features = (both[target] == positive).to_numpy(), both.drop(target, *[protected] * blind)
    labels = [i for i, kind in enumerate(features.dtypes) if kind == pl.String]
    features = features.with_columns(pl.col(pl.String).rank("dense")).to_numpy().astype(float)
    known = lightgbm.Dataset(
        features[: len(train)], truth[: len(train)], categorical_feature=labels
    )
    model = lightgbm.train({"objective": "binary", "verbose": -1}, known)
    scores, truth = model.predict(features[len(train) :]), truth[len(train) :]
    chosen = holdout.select(protected, chosen=scores > np.quantile(scores, 1 - truth.mean()))
    return np.ptp(chosen.group_by(protected).mean()["chosen"].to_numpy()), roc_auc_score(
        truth, scores
    )


def debias(arguments):
    train, holdout = (pl.read_csv(path, infer_schema_length=None) for path in arguments.tables)
    names = arguments.target, arguments.protected, arguments.blind
    real_gap, auc = gap_and_auc(train, holdout, *names)
    print(f"real rows: gap {real_gap:.3f}, AUC {auc:.3f}")
    for fairness in arguments.fairness.split(","):
        options = {"fairness": fairness} | ({"graph": arguments.graph} if arguments.graph else {})
        roles = {"target": names[0], "protected": names[1], "explained_by": arguments.explained_by}
        for seed in range(1, arguments.seeds + 1):
            model = manikin.fit(train, method="causal", options=options, seed=seed, **roles)
            gap, auc = gap_and_auc(model.sample(seed=seed), holdout, *names)
            cut = 1 - gap / real_gap
            print(
                f"{fairness}, seed {seed}: gap {gap:.3f} (cut by {cut:.0%}), AUC {auc:.3f}",
                flush=True,
            )


def confounded(random, rows, treated=None):
    """The sick are treated more often, so the drug looks harmful, though it helps."""
    age = random.normal(60, 12, rows)
    severity = 0.04 * (age - 60) + random.normal(0, 1, rows)
    drug = _treat(random, expit(1.2 * severity), treated)
    outcome = 130 + 0.4 * (age - 60) + 8 * severity - 6 * drug + random.normal(0, 6, rows)
    return {"age": age, "severity": severity, "drug": drug, "outcome": outcome}


def mediated(random, rows, treated=None):
    """A yes-or-no outcome, reached partly through a marker, with a stay that both lengthen."""
    age, smoker = random.normal(60, 12, rows), (random.random(rows) < 0.3) * 1
    drug = _treat(random, expit(0.05 * (age - 60) + smoker - 0.3), treated)
    marker = 5 + 0.8 * smoker - 1.0 * drug + random.normal(0, 1, rows)
    risk = expit(0.05 * (age - 60) + 0.7 * (marker - 5) - 0.6 * drug)
    outcome = (random.random(rows) < risk) * 1
    stay = 5 + 3 * outcome + 2 * drug + random.gamma(2, 1, rows)
    columns = {"age": age, "smoker": smoker, "drug": drug, "marker": marker}
    return columns | {"outcome": outcome, "stay": stay}


def curved(random, rows, treated=None):
    """Risk at both ends of weight, a skewed outcome, and an effect that differs by sex."""
    male, weight = (random.random(rows) < 0.5) * 1, random.normal(0, 1, rows)
    drug = _treat(random, expit(0.7 * weight**2 + 0.8 * male - 1), treated)
    level = 3 + 0.15 * weight**2 + 0.2 * male - drug * (0.2 + 0.3 * male)
    outcome = np.exp(level.clip(max=5) + random.normal(0, 0.3, rows))
    return {"male": male, "weight": 80 + 12 * weight, "drug": drug, "outcome": outcome}


GRAPHS = {
    confounded: "age>severity severity>drug age>outcome severity>outcome drug>outcome",
    mediated: "age>drug smoker>drug smoker>marker drug>marker age>outcome marker>outcome "
    "drug>outcome outcome>stay drug>stay",
    curved: "male>drug weight>drug male>outcome weight>outcome drug>outcome",
}


def _treat(random, chances, treated):
    drawn = (random.random(len(chances)) < chances) * 1
    return drawn if treated is None else np.full(len(chances), treated)


def effect(rows, options, seed):
    model = manikin.fit(rows, method="causal", options=options, seed=seed)
    off, on = (
        model.sample(_DRAWN, do={"drug": one}, seed=seed)["outcome"].mean() for one in (0, 1)
    )
    return on - off


def intervene(arguments):
    for simulate, edges in GRAPHS.items():
        off, on = (
            simulate(np.random.default_rng(0), 2_000_000, t)["outcome"].mean() for t in (0, 1)
        )
        edges = [edge.replace(">", " -> ") for edge in edges.split()]
        for seed in range(1, arguments.seeds + 1):
            rows = pl.DataFrame(simulate(np.random.default_rng(seed), arguments.rows))
            rows = rows.with_columns(pl.col(pl.Float64).round(1))
            naive = np.diff(rows.group_by("drug").mean().sort("drug")["outcome"]).item()
            with tempfile.TemporaryDirectory() as scratch:
                (file := Path(scratch) / "graph.toml").write_text(f"edges = {edges}")
                given, learned = (effect(rows, one, seed) for one in ({"graph": file}, {}))
            found = {"given": given, "learned": learned, "treated less untreated": naive}
            errors = ", ".join(f"{how} {one / (on - off) - 1:+.1%}" for how, one in found.items())
            print(f"{simulate.__name__}, seed {seed}: true {on - off:.3f}; {errors}", flush=True)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    commands = parser.add_subparsers(required=True)
    first, second = commands.add_parser("debias"), commands.add_parser("intervene")
    first.add_argument("tables", nargs=2, type=Path)
    first.add_argument("target")
    first.add_argument("protected")
    first.add_argument("--blind", action="store_true", help="hide PROTECTED from LightGBM")
    first.add_argument("--graph", type=Path)
    first.add_argument("--explained-by", action="append", default=[])
    first.add_argument("--fairness", default="none,unawareness,parity")
    second.add_argument("--rows", type=int, default=20_000)
    for command, job in (first, debias), (second, intervene):
        command.add_argument("--seeds", type=int, default=3)
        command.set_defaults(job=job)
    arguments = parser.parse_args()
    arguments.job(arguments)


if __name__ == "__main__":
    main()
