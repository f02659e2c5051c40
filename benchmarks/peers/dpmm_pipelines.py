"""dpmm at its defaults: `aim|mst TABLE SCHEMA OUTPUT EPSILON DELTA`. Prints the fit's seconds.

It gets the same public bounds and categories as Manikin. Its binning has a budget of its own,
which is a tenth of epsilon here, so that the two add up to the same.
"""

import sys
import time
import tomllib
from pathlib import Path

start = time.perf_counter()

import pandas as pd  # noqa: E402
from dpmm.pipelines import AIMPipeline, MSTPipeline  # noqa: E402

method, table, schema, output, epsilon, delta = sys.argv[1:]
columns = tomllib.loads(Path(schema).read_text())["columns"]
labelled = [name for name, column in columns.items() if "levels" in column]
rows = pd.read_csv(table, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(labelled, str))
rows[labelled] = rows[labelled].fillna("").astype("category")
domain = {
    name: {"categories": sorted({*column["levels"], *rows[name].cat.categories})}
    if name in labelled
    else dict(zip(("lower", "upper"), column["bounds"], strict=True))
    for name, column in columns.items()
}
pipeline = {"aim": AIMPipeline, "mst": MSTPipeline}[method](
    epsilon=0.9 * float(epsilon), proc_epsilon=0.1 * float(epsilon), delta=float(delta)
)
pipeline.fit(rows, domain)
seconds = time.perf_counter() - start
pipeline.generate(n_records=len(rows)).to_csv(output, index=False)
print(seconds)
