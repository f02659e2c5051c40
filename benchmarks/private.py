"""Quality of the private methods at each epsilon, with and without a public schema.

    python benchmarks/private.py FOLDER [--epsilons 0.3,1,3,10] [--tools aim] [--repeats 1]
        [--schemas public,none] [--target TABLE=COLUMN]... [--scorer score.py] [--give-up SECONDS]

Tables are halved and scored as in synthesis.py. A tool is a method of Manikin's, or dpmm-aim or
dpmm-mst, which need the public schema. That schema stands in for a data dictionary: it has the
whole table's least and greatest numbers and all its labels. Each fit is a whole process.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import polars as pl
import tomli_w
from processes import MANIKIN, run
from synthesis import ENVIRONMENTS, PEERS, halve, quality

DELTA = 1e-5


def write_public_schema(folder):
    halves = (folder / f"{half}.csv" for half in ("train", "holdout"))
    columns = {}
    for cells in pl.concat(pl.read_csv(half, infer_schema=False) for half in halves):
        filled = cells.drop_nulls()
        numbers = filled.cast(pl.Float64, strict=False)
        if numbers.has_nulls() or filled.n_unique() <= 2:
            columns[cells.name] = {"kind": "category", "levels": sorted(filled.unique())}
        else:
            columns[cells.name] = {"kind": "number", "bounds": [numbers.min(), numbers.max()]}
    (folder / "public.toml").write_text(tomli_w.dumps({"columns": columns}))


def dpmm_python():
    python = ENVIRONMENTS / "dpmm" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENTS / "dpmm"], check=True)
        subprocess.run([python, "-m", "pip", "--quiet", "install", "dpmm==0.1.9"], check=True)
    return python


def synthesise(tool, epsilon, schema, folder, rows, give_up):
    """Writes synthetic.csv. Gives the seconds of the fit, or None if a peer was stopped."""
    train, public, output = (folder / f for f in ("train.csv", "public.toml", "synthetic.csv"))
    if tool.startswith("dpmm-"):
        command = [dpmm_python(), PEERS / "dpmm_pipelines.py", tool.removeprefix("dpmm-")]
        command += [train, public, output, epsilon, DELTA]
        try:
            return float(subprocess.check_output(map(str, command), timeout=give_up).split()[-1])
        except subprocess.TimeoutExpired:
            return None
    flags = ["--method", tool, "--force", "-o", folder / "model"]
    flags += ["--schema", public] * (schema == "public")
    flags += ["--epsilon", epsilon, "--delta", DELTA] * (tool != "independent")
    seconds = run(MANIKIN, "fit", train, *flags).seconds
    run(MANIKIN, "sample", folder / "model", "--rows", rows, "--force", "-o", output)
    return seconds


def measure(table, arguments):
    name = table.name.split(".")[0]
    target = dict(pair.split("=") for pair in arguments.target).get(name)
    lists = arguments.tools, arguments.schemas, arguments.epsilons
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = halve(table, folder, arguments.scorer)
        write_public_schema(folder)
        runs = product(*(text.split(",") for text in lists), range(arguments.repeats))
        for tool, schema, epsilon, _ in runs:
            if tool.startswith("dpmm-") and schema != "public":
                continue
            seconds = synthesise(tool, epsilon, schema, folder, rows, arguments.give_up)
            result = {"table": name, "tool": tool, "schema": schema, "epsilon": epsilon}
            if seconds is None:
                result["fit_s_at_least"] = arguments.give_up
            else:
                result |= quality(folder, folder / "synthetic.csv", target, arguments.scorer)
                result["fit_s"] = round(seconds, 2)
            print(json.dumps(result), file=sys.stderr, flush=True)
            yield result


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path, help="or one table")
    parser.add_argument("--epsilons", default="0.3,1,3,10")
    parser.add_argument("--tools", default="aim", help="independent, which has no noise, too")
    parser.add_argument("--schemas", default="public,none")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--target", action="append", default=[])
    parser.add_argument("--scorer", type=Path)
    parser.add_argument("--give-up", type=float, help="seconds after which a peer is stopped")
    arguments = parser.parse_args()
    folder = arguments.folder
    tables = sorted(folder.glob("*.csv*")) if folder.is_dir() else [folder]
    results = [result for table in tables for result in measure(table, arguments)]
    frame = pl.DataFrame(results, infer_schema_length=None)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=250, float_precision=3) as style:
        style.set_tbl_formatting("ASCII_MARKDOWN").set_tbl_hide_column_data_types()
        print(frame.group_by("table", "tool", "schema", "epsilon", maintain_order=True).mean())


if __name__ == "__main__":
    main()
