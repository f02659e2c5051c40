"""Anonymeter's three attacks, run in its own environment. Prints their risks and time as JSON.

    python anonymeter_attacks.py FOLDER SETTINGS_JSON

FOLDER holds train.csv, holdout.csv and synthetic.csv.
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from anonymeter.evaluators import InferenceEvaluator, LinkabilityEvaluator, SinglingOutEvaluator

folder, settings = Path(sys.argv[1]), json.loads(sys.argv[2])
names = "train", "synthetic", "holdout"
tables = [pd.read_csv(folder / f"{name}.csv") for name in names]
# It asks for equal types in all three, and for text as objects.
joined = pd.concat(tables, keys=names)
joined = joined.astype(dict.fromkeys(joined.select_dtypes(exclude="number"), object))
train, synthetic, holdout = (joined.loc[name] for name in names)
shared = {"ori": train, "syn": synthetic, "control": holdout}
shared["n_attacks"] = min(settings["attacks"], len(train), len(holdout))
secret = settings["secret"]

started = time.perf_counter()
attacks = {
    "singling_out": SinglingOutEvaluator(**shared, seed=0).evaluate(),
    "linkability": LinkabilityEvaluator(**shared, aux_cols=settings["halves"]).evaluate(n_jobs=-1),
    "inference": InferenceEvaluator(
        **shared, aux_cols=[name for name in train if name != secret], secret=secret
    ).evaluate(n_jobs=-1),
}
risks = {name: attack.risk() for name, attack in attacks.items()}
figures = {name: [float(risk.value), float(risk.ci[0])] for name, risk in risks.items()}
print(json.dumps({"seconds": time.perf_counter() - started, "risks": figures}))
