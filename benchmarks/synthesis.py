"""Runs Manikin beside its peers on every table in a folder: quality, time and peak memory.

    python benchmarks/synthesis.py FOLDER [--tools manikin,cart,argn,copula] [--seeds 3]
        [--target TABLE=COLUMN]... [--scorer score.py]

Each table is halved. A tool fits one half as a whole process, at its defaults, and its sample is
scored against the other. Peers are installed on first use, each in its own virtual environment.
Quality comes from Manikin's audit, or from a scorer that has the commands `split TABLE FOLDER`
and `score FOLDER SYNTHETIC [TARGET]` and prints JSON.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from processes import MANIKIN, run

PEERS = Path(__file__).parent / "peers"
ENVIRONMENTS = Path(__file__).parent / ".peers"
PACKAGES = {"argn": "mostlyai-engine==2.7.3", "sdv": "sdv==2.0.0"}
SDV = {
    "copula": "GaussianCopulaSynthesizer",
    "ctgan": "CTGANSynthesizer",
    "tvae": "TVAESynthesizer",
}
AUDITED = ("detection_auc", "pair_distance", "train_on_synthetic", "membership_distance", "copies")
COSTS = ("fit_s", "fit_mb", "sample_s", "sample_mb")


def python_with(peer):
    python = ENVIRONMENTS / peer / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENTS / peer], check=True)
        pip = [python, "-m", "pip", "--quiet"]
        for package in "torch==2.13.0", PACKAGES[peer]:
            subprocess.run([*pip, "install", package], check=True)
        subprocess.run([*pip, "uninstall", "--yes", "torchvision", "torchaudio"], check=True)
    return python


def commands(tool, seed):
    """Gives functions that run the tool's fit and its sample."""
    if tool.startswith("manikin"):
        flags = ["--seed", seed, "--force", "-o"]
        method = ["--method", tool.split(":")[1]] if ":" in tool else []
        return (
            lambda table, model: run(MANIKIN, "fit", table, *method, *flags, model),
            lambda model, path, rows: run(MANIKIN, "sample", model, "--rows", rows, *flags, path),
        )
    if tool in SDV:
        peer = [python_with("sdv"), PEERS / "sdv_synthesizers.py", SDV[tool]]
    else:
        peer = [sys.executable if tool == "cart" else python_with(tool), PEERS / f"{tool}.py"]
    return lambda *rest: run(*peer, "fit", *rest), lambda *rest: run(*peer, "sample", *rest)


def halve(table, folder, scorer):
    if scorer:
        run(sys.executable, scorer, "split", table, folder)
    else:
        rows = pl.read_csv(table, infer_schema=False).sample(fraction=1, shuffle=True, seed=0)
        rows.head(len(rows) // 2).write_csv(folder / "train.csv")
        rows.tail(len(rows) // 2).write_csv(folder / "holdout.csv")
    return len(pl.read_csv(folder / "train.csv", infer_schema=False))


def quality(folder, synthetic, target, scorer):
    if scorer:
        command = [sys.executable, scorer, "score", folder, synthetic, *filter(None, [target])]
        return json.loads(subprocess.check_output(command))
    flags = [
        "--holdout",
        folder / "holdout.csv",
        "--force",
        *(["--target", target] if target else []),
    ]
    run(MANIKIN, "audit", folder / "train.csv", synthetic, "-o", folder, *flags, fine=(0, 1))
    findings = json.loads((folder / "report.json").read_text())["findings"]
    return {one["name"]: one["value"] for one in findings if one["name"] in AUDITED}


def measure(table, arguments):
    name = table.name.split(".")[0]
    target = dict(pair.split("=") for pair in arguments.target).get(name)
    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch), Path(scratch) / "synthetic.csv"
        rows = halve(table, folder, arguments.scorer)
        for tool in arguments.tools.split(","):
            for seed in range(1, 1 + (arguments.seeds if tool.startswith("manikin") else 1)):
                fit, sample = commands(tool, seed)
                fitted = fit(folder / "train.csv", folder / tool)
                sample(folder / tool, output, rows)
                figures = quality(folder, output, target, arguments.scorer)
                if tool != "cart":  # its trees grow when it samples, so its times mean nothing
                    sampled = sample(folder / tool, output, arguments.rows)
                    costs = fitted.seconds, fitted.megabytes, sampled.seconds, sampled.megabytes
                    figures |= dict(zip(COSTS, costs, strict=True))
                result = {"table": name, "tool": tool, "seed": seed, **figures}
                print(json.dumps(result), file=sys.stderr, flush=True)
                yield result


def summarise(results):
    costs = [name for name in COSTS if name in results.columns]
    by_table = results.group_by("table", "tool", maintain_order=True).mean().drop("seed")
    scores = pl.exclude("table", "seed", *costs)
    means = results.group_by("tool", "seed", maintain_order=True).agg(
        scores.mean(), pl.col(costs).log().mean().exp()
    )
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=250, float_precision=4) as style:
        style.set_tbl_formatting("ASCII_MARKDOWN").set_tbl_hide_column_data_types()
        print("By table, over the seeds:", by_table, sep="\n")
        print("Over the tables; costs are geometric means:", means, sep="\n")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--tools", default="manikin,cart,argn,copula", help="also ctgan, tvae and manikin:METHOD"
    )
    parser.add_argument("--seeds", type=int, default=3, help="for Manikin")
    parser.add_argument("--rows", type=int, default=300_000, help="for timing the sample")
    parser.add_argument("--target", action="append", default=[])
    parser.add_argument("--scorer", type=Path)
    arguments = parser.parse_args()
    tables = sorted(arguments.folder.glob("*.csv*"))
    results = [result for table in tables for result in measure(table, arguments)]
    summarise(pl.DataFrame(results, infer_schema_length=None))


if __name__ == "__main__":
    main()
