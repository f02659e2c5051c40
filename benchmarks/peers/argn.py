"""TabularARGN at its defaults: `fit TABLE MODEL` or `sample MODEL OUTPUT ROWS`."""

import sys

import pandas as pd
from mostlyai import engine

match sys.argv[1:]:
    case ["fit", table, model]:
        rows = pd.read_csv(table, keep_default_na=False, na_values=[""], low_memory=False)
        engine.TabularARGN(workspace_dir=model).fit(rows)
    case ["sample", model, output, count]:
        engine.generate(sample_size=int(count), workspace_dir=model)
        pd.read_parquet(f"{model}/SyntheticData").to_csv(output, index=False)
    case _:
        sys.exit(__doc__)
