"""Whether a researcher would get the same answers from synthetic rows as from real ones.

    python benchmarks/analyses.py FOLDER

FOLDER holds flchain, rotterdam and support2 as .csv.gz. A logistic and a Cox model are fitted by
statsmodels to half of each table and to Manikin's sample, and their 95% intervals are compared.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as models

import manikin

# The event, the time to it, and the covariates.
STUDIES = {
    "flchain": ("death", "futime", "age + sex + kappa + Q('lambda') + creatinine + mgus"),
    "rotterdam": (
        "death",
        "dtime",
        "age + meno + size + grade + nodes + pgr + er + hormon + chemo",
    ),
    "support2": (
        "death",
        "d.time",
        "age + sex + dzclass + Q('num.co') + scoma + diabetes + dementia + ca + meanbp + hrt"
        " + resp + temp + crea + sod",
    ),
}


def intervals(rows, event, time, covariates):
    logistic = models.logit(f"{event} ~ {covariates}", rows).fit(disp=False)
    rows = rows.loc[logistic.model.data.row_labels]
    cox = models.phreg(f"Q('{time}') ~ {covariates}", rows, status=rows[event])
    # Newton's method needs a start near the answer.
    cox = cox.fit(start_params=logistic.params.to_numpy()[1:] / 2)
    return logistic.conf_int().to_numpy()[1:], cox.conf_int()


def overlap(real, synthetic):
    """Karr's measure: the shared length as a share of each interval, averaged."""
    shared = np.minimum(real[:, 1], synthetic[:, 1]) - np.maximum(real[:, 0], synthetic[:, 0])
    return np.mean([shared.clip(0) / np.ptp(ends, axis=1) for ends in (real, synthetic)])


def main(folder):
    print("| Table | Logistic, seeds 1 to 3 | Cox, seeds 1 to 3 |")
    overlaps = []
    for name, study in STUDIES.items():
        real = pd.read_csv(folder / f"{name}.csv.gz").sample(frac=0.5, random_state=0)
        real, truth = real.reset_index(drop=True), intervals(real, *study)
        samples = (manikin.fit(real, seed=seed).sample(seed=seed) for seed in (1, 2, 3))
        found = np.array([list(map(overlap, truth, intervals(rows, *study))) for rows in samples])
        print(f"| {name} | {' | '.join(', '.join(f'{x:.2f}' for x in fit) for fit in found.T)} |")
        overlaps.append(found)
    print("Mean by seed:", np.mean(overlaps, axis=(0, 2)).round(3))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
