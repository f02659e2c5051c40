"""The metrics that are run where a table has sets of codes."""

import numpy as np

from manikin.evaluation.charts import Scatter
from manikin.evaluation.codes import statistics
from manikin.evaluation.codes.matrices import Matrix, matrices
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.estimates import jackknife_margin
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.masking import FEW
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import MOST_ROWS
from manikin.evaluation.uncertainty import (
    HALVES,
    area_under_curve,
    around,
    half_sample_margin,
    share_interval,
)
from manikin.evaluation.wording import detail, figure, percent
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats
from manikin.schema.codes.unpacking import code_sets
from manikin.schema.dataset import Table

COMMON_CODES = 300
_PLOTTED, _LISTED = 2000, 15
_PREDICTORS, _PREDICTED, _TEST_ROWS, _FEWEST_CASES = 1000, 200, 20_000, 10
_RARE_SHARE = 0.01
_RUNS, _RUN_ROWS = 10, 1000


def dimension_wise_probability(comparison: Comparison) -> Finding:
    found = matrices(comparison)
    real, synthetic = (_shares_by_half(table) for table in (found.real, found.synthetic))
    # No method may keep a code that under five patients have, so those count as one.
    excess, is_rare = real - synthetic, found.real.holders < MIN_PATIENTS
    gaps = np.abs(excess[:, ~is_rare]).sum(axis=1) + np.abs(excess[:, is_rare].sum(axis=1))
    gaps /= np.maximum((real + synthetic).sum(axis=1), 1e-12)
    codes = found.commonest(_PLOTTED)
    first, second = real[0, codes], _hiding_few(synthetic[0], found.synthetic)[codes]
    least = np.maximum(second, MIN_PATIENTS / len(found.synthetic))
    worst = np.argsort(-np.abs(np.sqrt(first) - np.sqrt(least)), kind="stable")[:_LISTED]
    rows = [
        (
            found.names[codes[i]],
            _fine(first[i]),
            _fine(second[i]) if second[i] else f"{FEW} patients",
        )
        for i in worst
    ]
    reason = f"{percent(gaps[0])} of the codes would have to change to match the real shares."
    if real[0].std() and synthetic[0].std():
        reason += f" The shares correlate {np.corrcoef(real[0], synthetic[0])[0, 1]:.4f}."
    chart = Scatter(
        title="The share of patients with each code",
        real=first.round(6).tolist(),
        synthetic=second.round(6).tolist(),
        shares=True,
    )
    return Finding(
        value=float(gaps[0]),
        interval=around(gaps[0], half_sample_margin(gaps[1:]), 0, 1),
        reason=reason,
        details=(detail("Codes, widest gap first", ("Code", "Real", "Synthetic"), rows),),
        charts=(chart,) if len(codes) else (),
    )


def _shares_by_half(table: Matrix) -> Floats:
    """First in all the rows, and then in each half of the patients."""
    people = np.arange(len(table)) if table.patients is None else table.patients
    halves = HALVES[:, people % len(HALVES)].astype(np.float32)
    return halves @ table.cells / np.maximum(halves.sum(axis=1, keepdims=True, dtype=float), 1)


def _hiding_few(shares: Floats, table: Matrix) -> Floats:
    return np.where(table.holders < MIN_PATIENTS, 0, shares)


def _fine(share: float) -> str:
    return f"{figure(100 * share)}%"


def dimension_wise_prediction(comparison: Comparison) -> Finding:
    found = matrices(comparison)
    real, test = found.real, found.holdout
    if test is None or comparison.is_control:
        cut = len(real) // 2
        real, test = real.take(slice(cut)), real.take(slice(cut, None))
    size, known = min(len(real), len(found.synthetic)), found.commonest(_PREDICTORS)
    test = test.take(slice(_TEST_ROWS))
    cases = test.holders[known[:_PREDICTED]]
    targets = np.flatnonzero((cases >= _FEWEST_CASES) & (cases <= len(test) - _FEWEST_CASES))
    if len(targets) < 2:
        raise NotApplicable(f"It needs two codes that {_FEWEST_CASES} patients have.")
    given = test.cells[:, known]
    truth = given[:, targets].astype(bool).T.toarray()

    def areas(table: Matrix) -> Floats:
        weights = statistics.each_from_the_rest(table.cells[:size][:, known])[:, targets]
        return np.array(list(map(area_under_curve, truth, (given @ weights).T.round(9))))

    first, second = areas(real), areas(found.synthetic)
    chart = Scatter(
        title="How well each code is predicted from the others (AUC), by what was learned from",
        real=first.round(3).tolist(),
        synthetic=second.round(3).tolist(),
    )
    return Finding(
        value=float((first - second).mean()),
        reason=f"Predicting {len(targets)} codes of real patients, each from their other codes, "
        f"scores {second.mean():.3f} (AUC) after training on synthetic rows, and "
        f"{first.mean():.3f} after training on real ones.",
        basis=f"Each model is trained on {size:,} rows and tested on {len(test):,} real ones.",
        charts=(chart,),
    )


def co_occurrence(comparison: Comparison) -> Finding:
    found = matrices(comparison)
    if len(codes := found.commonest(COMMON_CODES)) < 2:
        raise NotApplicable(f"It needs two codes that {MIN_PATIENTS} patients have.")
    tables = found.real, found.synthetic
    first, second = (statistics.correlations(table.cells[:, codes]) for table in tables)
    pairs, rows = codes[np.transpose(np.triu_indices(len(codes), 1))], []
    for i in np.argsort(-np.abs(first - second), kind="stable")[:_LISTED]:
        # With the two shares, a correlation would tell how few patients have both.
        shown = (
            f"{FEW} have both" if 0 < _having_both(table, *pairs[i]) < MIN_PATIENTS else float(r)
            for table, r in zip(tables, (first[i], second[i]), strict=True)
        )
        rows.append((" with ".join(found.names[code] for code in pairs[i]), *shown))
    return Finding(
        value=float(np.sqrt(np.mean(np.square(first - second)))),
        reason=f"Among the {len(codes)} commonest codes, the widest gap is in {rows[0][0]}.",
        details=(detail("Correlations, widest gap first", ("Codes", "Real", "Synthetic"), rows),),
    )


def _having_both(table: Matrix, first: int, second: int) -> int:
    both = table.cells[:, [first]].multiply(table.cells[:, [second]])
    return int(Matrix(both, table.patients).holders[0])


def codes_per_patient(comparison: Comparison) -> Finding:
    found = matrices(comparison)
    first, second = (np.diff(table.cells.indptr) for table in (found.real, found.synthetic))
    size = max(first.max(), second.max()) + 1
    gaps = np.subtract(*(np.bincount(own, minlength=size) / len(own) for own in (first, second)))
    return Finding(
        value=float(np.abs(gaps).sum() / 2),
        reason=f"A real patient has {first.mean():.1f} codes on average (standard deviation "
        f"{first.std():.1f}), and a synthetic one {second.mean():.1f} ({second.std():.1f}).",
    )


def rare_code_coverage(comparison: Comparison) -> Finding:
    found = matrices(comparison)
    holders = found.real.holders
    rare = np.flatnonzero((holders >= MIN_PATIENTS) & (holders <= _RARE_SHARE * len(found.real)))
    if not len(rare):
        raise NotApplicable(f"No code has {MIN_PATIENTS} patients yet under 1% of them.")
    kept = found.synthetic.holders[rare] > 0
    lost = [(found.names[code],) for code in rare[~kept][:_LISTED]]
    return Finding(
        value=float(kept.mean()),
        interval=share_interval(float(kept.mean()), len(rare)),
        reason=f"{percent(kept.mean())} of {len(rare):,} rare codes occur in the synthetic rows.",
        details=(detail("Some of the lost codes", ("Code",), lost),),
    )


def code_mmd(comparison: Comparison) -> Finding:
    found = matrices(comparison)
    first, second = found.real.cells, found.synthetic.cells
    size, width = min(first.shape[0], second.shape[0]) // _RUNS, statistics.usual_distance(first)
    parts = (slice(run * size, (run + 1) * size) for run in range(_RUNS))
    runs = np.array([statistics.squared_mmd(first[rows], second[rows], width) for rows in parts])
    interval = around(runs.mean(), jackknife_margin((runs.sum() - runs) / (_RUNS - 1)))
    differ = "differ by more than" if interval[0] > 0 else "are as close as"
    return Finding(
        value=float(runs.mean()),
        interval=interval,
        reason=f"Taken whole, the patients' codes {differ} chance would allow.",
        basis=f"The mean of {_RUNS} runs, each with {size:,} rows of each table.",
    )


METRICS = (
    Metric(
        "dimension_wise_probability",
        "Codes, one at a time",
        "fidelity",
        "Dimension-wise probability: the share of codes that must change to match. 0 is none.",
        dimension_wise_probability,
        sizing="root",
        rows=MOST_ROWS,
    ),
    Metric(
        "co_occurrence",
        "Codes, two at a time",
        "fidelity",
        "The typical gap between the real and the synthetic correlation of two codes: 0 is none.",
        co_occurrence,
        sizing="root",
        rows=MOST_ROWS,
    ),
    Metric(
        "codes_per_patient",
        "Codes per patient",
        "fidelity",
        "The share of patients whose number of codes must change to match: 0 is none.",
        codes_per_patient,
        sizing="root",
        rows=MOST_ROWS,
    ),
    Metric(
        "rare_code_coverage",
        "Coverage of rare codes",
        "fidelity",
        "Of the codes that 5 patients have but under 1% do, the share that appear: 1 is all.",
        rare_code_coverage,
        sizing="matched",
        rows=MOST_ROWS,
    ),
    Metric(
        "code_mmd",
        "Kernel discrepancy of the codes (MMD)",
        "fidelity",
        "The squared gap between the two clouds of patients, over all codes: near 0 when alike.",
        code_mmd,
        rows=_RUNS * _RUN_ROWS,
    ),
    Metric(
        "dimension_wise_prediction",
        "Predicting each code",
        "usefulness",
        "Dimension-wise prediction: the AUC lost by training on synthetic rows. 0 is none.",
        dimension_wise_prediction,
        rows=MOST_ROWS,
    ),
)


def code_metrics(real: Table) -> tuple[Metric, ...]:
    return METRICS if code_sets(real.schema) else ()
