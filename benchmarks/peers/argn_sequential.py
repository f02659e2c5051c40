"""TabularARGN's sequential model at its defaults: `TABLES KEY OUTPUT`, two folders of CSV files.

The patients' table is learned first. Where there is none, it is made of the columns that are
constant within a patient. Each other table is then learned given that one.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from mostlyai import engine


def synthesize(rows, new_context=None, **keys):
    with tempfile.TemporaryDirectory() as workspace:
        engine.split(rows, workspace_dir=workspace, **keys)
        for step in engine.analyze, engine.encode, engine.train:
            step(workspace_dir=workspace)
        engine.generate(ctx_data=new_context, workspace_dir=workspace)
        return pd.read_parquet(f"{workspace}/SyntheticData")


def main(folder, key, output):
    tables = {
        path.name: pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={key: str})
        for path in sorted(Path(folder).glob("*.csv"))
    }
    own = next((name for name, rows in tables.items() if rows[key].is_unique), None)
    first = tables[own] if own else next(iter(tables.values()))
    varying = first.groupby(key).nunique(dropna=False).max() > 1
    patients = first.drop(columns=varying.index[varying]).drop_duplicates(key)
    new = synthesize(patients, tgt_primary_key=key)
    Path(output).mkdir(exist_ok=True)
    for name, rows in tables.items():
        made = new
        if name != own:
            shared = [column for column in patients if column in rows and column != key]
            keys = {"ctx_data": patients, "ctx_primary_key": key, "tgt_context_key": key}
            made = synthesize(rows.drop(columns=shared), new, **keys)
            made = made.merge(new[[key, *shared]], on=key)
        made[rows.columns].to_csv(Path(output) / name, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
