"""SDMetrics' quality report at its defaults. Run it with that peer's own Python.

    python sdmetrics_quality.py REAL.csv SYNTHETIC.csv NUMERIC_COLUMN...

Prints the seconds that the report took, once the files were read, and its column scores.
"""

import json
import sys
import time
import warnings

import pandas as pd
from sdmetrics.reports.single_table import QualityReport

warnings.simplefilter("ignore")
numeric = sys.argv[3:]
tables = [pd.read_csv(p, dtype=str, keep_default_na=False, na_values=[""]) for p in sys.argv[1:3]]
for table in tables:
    table[numeric] = table[numeric].apply(pd.to_numeric, errors="coerce")
kinds = {name: {"sdtype": "numerical" if name in numeric else "categorical"} for name in tables[0]}

report, start = QualityReport(), time.perf_counter()
report.generate(*tables, {"columns": kinds}, verbose=False)
seconds = time.perf_counter() - start

shapes, pairs = (report.get_details(part) for part in ("Column Shapes", "Column Pair Trends"))
pairs = pairs.dropna(subset=["Real Correlation"])
names = pairs["Column 1"] + " with " + pairs["Column 2"]
figures = {
    "seconds": seconds,
    "columns": dict(zip(shapes["Column"], shapes["Score"], strict=True)),
    "correlations": dict(zip(names, pairs["Real Correlation"], strict=True)),
}
print(json.dumps(figures))
