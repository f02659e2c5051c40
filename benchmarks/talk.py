"""Reruns the comparison of Torfi and Beyki's CorGAN talk, with Manikin's default beside it.

    python benchmarks/talk.py FOLDER -o DIR [--steps N] [--patients N] [--seed N]

FOLDER has dx3_matrix.npz, a SciPy sparse matrix of patients by codes, and the EEG segments of
epileptic_seizure_recognition.csv.gz. It prints the tables, and writes them to DIR/talk.md and the
dimension-wise plots to DIR/plots.html. Each model's sample is kept in DIR, and is used again by a
run with the same settings.
"""

import argparse
import json
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import replace
from scipy import sparse
from talk_eeg import binned, course, learn_segments

from manikin.evaluation.attacks.cosine import cosine_attack
from manikin.evaluation.charts import Scatter
from manikin.evaluation.codes import statistics
from manikin.evaluation.codes.metrics import COMMON_CODES
from manikin.evaluation.comparison import Comparison, Roles
from manikin.files.source import Storage
from manikin.generators.neural.methods import TALK, MedWGan
from manikin.generators.registry import make_generator
from manikin.report.drawing import draw
from manikin.schema.codes.lists import Lists, unpack
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.kinds import CodeSet
from manikin.synthesis.codes.fitting import fit_codes

PUBLISHED = dict(zip(TALK, (0.0064, 0.0048, 0.0043, 0.0032, 0.0008), strict=True))
GANS = TALK | {"medWGAN": MedWGan()}
# As `--method` gives them, with each code's share corrected after training.
METHODS = {"medGAN": "medgan", "medWGAN": "medwgan", "corGAN": "corgan"}
RUNS, RUN_ROWS, KNOWN = 100, 1000, 5000


def as_table(matrix):
    cells, names = matrix.tocoo(), tuple(f"{code:05}" for code in range(matrix.shape[1]))
    lists = Lists(*matrix.shape, cells.row, cells.col, np.ones(cells.nnz, int))
    kind = CodeSet(shape="wide", columns=names)
    return Table(lists.packed(names).to_frame("codes"), TableSchema(columns={"codes": kind}))


def sample(model, shape, seed):
    lists, names = unpack(model.dataset(shape[0], seed).table.frame["codes"])
    return lists.renamed(np.array(names, int)[lists.codes], shape[1]).matrix


def uncorrected(model):
    """The network's own shares, as the talk has them."""
    own = model.sets["codes"]
    fitted = replace(own.maker.fitted, shifts=0 * own.maker.fitted.shifts)
    return replace(model, sets={"codes": replace(own, maker=replace(own.maker, fitted=fitted))})


def train(name, real, steps, seed):
    """The samples by name, and what the training took."""
    is_gan, start = name in GANS, time.process_time()
    generator = replace(GANS[name], steps=steps, calibrate=True) if is_gan else make_generator(name)
    model = fit_codes(as_table(real), generator, Storage(), seed)
    facts = {"CPU seconds": round(time.process_time() - start)}
    if not is_gan:
        return {name: sample(model, real.shape, seed)}, facts
    record = model.sets["codes"].maker.fitted.record
    facts |= {"Steps": generator.budget(real.shape[0])[0], "Collapsed": record.collapse or "no"}
    models = {name: uncorrected(model)} | ({METHODS[name]: model} if name in METHODS else {})
    return {label: sample(one, real.shape, seed) for label, one in models.items()}, facts


def kept(folder, name, make, *arguments):
    """Arrays by name and a few facts, made only if the folder lacks them."""
    path = folder / f"{name}.npz"
    if not path.exists():
        arrays, facts = make(*arguments)
        arrays = {
            k: a.astype(np.int8).toarray() if sparse.issparse(a) else a for k, a in arrays.items()
        }
        np.savez_compressed(path, facts=json.dumps(facts), **arrays)
        print(f"{name}: {facts}", flush=True)
    arrays = dict(np.load(path))
    return arrays, json.loads(arrays.pop("facts").item())


def mmd_runs(real, other, seed):
    random, width = np.random.default_rng(seed), statistics.usual_distance(real)
    size = min(RUN_ROWS, real.shape[0] // 2)

    def some(matrix):
        return matrix[random.choice(matrix.shape[0], size, replace=False)]

    return np.array([statistics.squared_mmd(some(real), some(other), width) for _ in range(RUNS)])


def likeness(real, holdout, other):
    """The errors are distances to the holdout, as multiples of the training rows' own."""
    common = np.argsort(-statistics.shares(real), kind="stable")[:COMMON_CODES]

    def error(figure):
        truth = figure(holdout)
        return np.linalg.norm(figure(other) - truth) / np.linalg.norm(figure(real) - truth)

    return {
        "Shares, r": f"{np.corrcoef(statistics.shares(real), statistics.shares(other))[0, 1]:.4f}",
        "Prevalence error": f"{error(lambda m: np.sqrt(statistics.shares(m))):.2f}",
        "Correlation error": f"{error(lambda m: statistics.correlations(m[:, common])):.2f}",
    }


def membership(real, holdout, other, seed):
    tables = (as_table(matrix[:KNOWN]) for matrix in (real, other, holdout))
    trials = cosine_attack(Comparison(*tables, Roles(), seed))
    return {
        f"{known:,}": f"{'-' if precision is None else f'{precision:.2f}'} / {recall:.3f}"
        for known, precision, recall in trials.details[0].rows
    } | {"AUC": f"{trials.judged['AUC'].members:.3f}"}


def ranking(runs, patients):
    """Runs share rows, so they count for no more than could be drawn apart."""
    apart = min(RUNS, max(patients // RUN_ROWS, 2))
    found = sorted(TALK, key=lambda name: -runs[name].mean())
    order = found[0]
    for worse, better in pairwise(found):
        error = np.hypot(runs[worse].std(), runs[better].std()) / np.sqrt(apart)
        order += f" {'>' if runs[worse].mean() - runs[better].mean() > 2 * error else '~'} {better}"
    holds = "holds" if found == list(TALK) else "does not hold"
    return (
        f"The talk's ranking {holds}. Worst first, it has {' > '.join(TALK)}; here it is {order} "
        "(~: within two standard errors of the subsampling)."
    )


def plots(real, samples):
    shares = statistics.shares(real).tolist()
    figures = (
        f"<figure style='float:left'><figcaption>{name}</figcaption>"
        + str(
            draw(
                Scatter(
                    title=name, real=shares, synthetic=statistics.shares(m).tolist(), shares=True
                )
            )
        )
        + "</figure>"
        for name, m in samples.items()
    )
    head = "<!doctype html><meta charset=utf-8><body style='font-family:sans-serif'>"
    return f"{head}<h1>The share of patients with each code</h1>{''.join(figures)}"


def markdown(title, rows):
    header = list(dict.fromkeys(name for row in rows.values() for name in row))
    lines = [["Model", *header], ["---"] * (len(header) + 1)]
    lines += [[name, *(str(row.get(cell, "")) for cell in header)] for name, row in rows.items()]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def codes(arguments, folder):
    matrix = sparse.csr_array(
        sparse.load_npz(arguments.folder / "dx3_matrix.npz"), dtype=np.float32
    )
    order, size, seed = (
        np.random.default_rng(0).permutation(matrix.shape[0]),
        arguments.patients,
        arguments.seed,
    )
    real, holdout = matrix[order[:size]], matrix[order[size : 2 * size]]
    samples, training = {}, {}
    for name in (*GANS, "independent", "code-chain"):
        arrays, training[name] = kept(folder, name, train, name, real, arguments.steps, seed)
        samples |= {label: sparse.csr_array(a, dtype=np.float32) for label, a in arrays.items()}
    samples = dict(sorted(samples.items(), key=lambda pair: pair[0] not in GANS))
    samples["holdout"] = holdout
    runs = {name: mmd_runs(real, other, seed) for name, other in samples.items()}
    figures = {
        name: {
            "MMD in the talk": PUBLISHED.get(name, ""),
            "MMD": f"{runs[name].mean():.5f} ± {runs[name].std():.5f}",
            **({} if other is holdout else likeness(real, holdout, other)),
        }
        for name, other in samples.items()
    }
    attacks = {name: membership(real, holdout, samples[name], seed) for name in training}
    (arguments.output / "plots.html").write_text(plots(real, samples), encoding="utf-8")
    return [
        markdown(f"Likeness: {size:,} patients, {matrix.shape[1]:,} codes", figures),
        ranking(runs, size) + "\n",
        markdown("Membership: precision / recall, by the records that the attacker knows", attacks),
        markdown("Training", training),
    ]


def signals(arguments, folder):
    table = pl.read_csv(arguments.folder / "epileptic_seizure_recognition.csv.gz")
    table = np.random.default_rng(0).permutation(table.select(r"^X\d+$").to_numpy().astype(float))
    size, rows = min(len(table) // 2, arguments.patients), {}
    real, holdout = table[:size], table[size : 2 * size]
    made = {
        name: kept(
            folder, f"eeg-{name}", learn_segments, name, real, arguments.steps, arguments.seed
        )
        for name in ("independent", "medgan", "corgan")
    }
    bins, means = binned(real)
    made["training rows, binned"] = {"segments": means[bins]}, {}
    for name, (arrays, facts) in made.items():
        rows[name] = course(arrays["segments"], holdout) | facts
    return [markdown(f"EEG: {size:,} segments, set against as many others", rows)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--steps", type=int, help="of each GAN; default: the method's own")
    parser.add_argument("--patients", type=int, default=46_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    folder = arguments.output / f"samples-{arguments.patients}-{arguments.steps}-{arguments.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    text = "\n".join([*codes(arguments, folder), *signals(arguments, folder)])
    (arguments.output / "talk.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
