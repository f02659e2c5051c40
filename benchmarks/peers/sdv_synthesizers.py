"""SDV at its defaults: `NAME fit TABLE MODEL` or `NAME sample MODEL OUTPUT ROWS`."""

import sys

import pandas as pd
from sdv import single_table
from sdv.metadata import Metadata
from sdv.utils import load_synthesizer

match sys.argv[1:]:
    case [name, "fit", table, model]:
        rows = pd.read_csv(table, keep_default_na=False, na_values=[""], low_memory=False)
        data = {"table": rows}
        synthesizer = getattr(single_table, name)(Metadata.detect_from_dataframes(data))
        synthesizer.fit(data)
        synthesizer.save(model)
    case [_, "sample", model, output, count]:
        (rows,) = load_synthesizer(model).sample(int(count)).values()
        rows.to_csv(output, index=False)
    case _:
        sys.exit(__doc__)
