"""What a column keeps, and what it never does."""

import numpy as np
import polars as pl
import pytest
from seeded_noise import seed_the_noise

from manikin.encoding.private.columns import OTHER, ColumnBuyer
from manikin.encoding.private.histogram import Cell
from manikin.encoding.private.rarer_labels import with_rarer_labels
from manikin.encoding.private.smoothing import smoothed
from manikin.privacy.accountant import Accountant
from manikin.schema.inference import infer_schema
from manikin.schema.kinds import Category, Number

ROWS = 8000
RANDOM = np.random.default_rng


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    seed_the_noise(monkeypatch)


def buy(cells, declared=None, sigma=25):
    """The column, and as many new cells from its alphabet."""
    cells = pl.Series("x", cells).cast(pl.String)
    kind = infer_schema(cells.to_frame(), given={"x": declared} if declared else {}).columns["x"]
    buyer = ColumnBuyer(Accountant(1000, 1e-5, len(cells), 2), 0.5 / sigma**2)
    column = buyer.buy(cells.to_frame(), {"x": kind}, {"x": declared} if declared else {})["x"]
    alphabet, random = column.alphabet, RANDOM(0)
    pieces = random.choice(len(alphabet.counts), ROWS, p=alphabet.counts / alphabet.counts.sum())
    return column, column.kind.write(alphabet.draw(pieces, np.asarray, random))


@pytest.mark.parametrize("declared", [None, Number(bounds=(0, 1e6))])
@pytest.mark.parametrize("spike", [0, 99999, 1234.56])
def test_a_spike_is_kept_and_so_is_the_shape_of_the_rest(spike, declared):
    random = RANDOM(1)
    real = np.where(random.random(ROWS) < 0.7, spike, random.lognormal(7, 1, ROWS).round(2))
    drawn = buy(real, declared)[1].cast(float).to_numpy()
    assert (drawn == spike).mean() == pytest.approx(0.7, abs=0.04)
    quartiles = [np.quantile(one[one != spike], [0.25, 0.5, 0.75]) for one in (drawn, real)]
    assert quartiles[0] == pytest.approx(quartiles[1], rel=0.25)


@pytest.mark.parametrize(("middle", "spread"), [(37, 0.5), (-400, 30), (0, 5), (2e9, 1e8)])
def test_an_unknown_range_is_found(middle, spread):
    drawn = buy(RANDOM(2).normal(middle, spread, ROWS).round(1))[1].cast(float)
    assert drawn.mean() == pytest.approx(middle, abs=spread / 5)
    assert drawn.std() == pytest.approx(spread, rel=0.25)


@pytest.mark.parametrize("sigma", [0.2, 25])
def test_a_lone_outlier_or_mark_leaves_no_trace(sigma):
    column, drawn = buy([*map(str, RANDOM(3).integers(20, 90, ROWS)), "987", "dead"], None, sigma)
    assert column.alphabet.levels == () and column.alphabet.highs.max() < 100
    assert drawn.n_unique() > 60


def test_declared_bounds_hold_and_the_margin_matches_the_symbols():
    column, drawn = buy(RANDOM(4).integers(0, 200, ROWS), Number(bounds=(18, 90)))
    assert (drawn.cast(int).min(), drawn.cast(int).max()) == (18, 90)
    errors = np.bincount(column.symbols) - column.margin.counts
    assert (np.abs(errors) < 4 * np.sqrt(column.margin.variances)).all()


def test_rare_labels_are_pooled_and_declared_ones_are_the_only_ones():
    cells = ["a"] * 4000 + [None] * 2000 + [f"rare {i % 200}" for i in range(2000)]
    assert buy(cells, Category())[1].value_counts(normalize=True).sort("").rows() == [
        (None, pytest.approx(0.25, abs=0.03)),
        (OTHER, pytest.approx(0.25, abs=0.03)),
        ("a", pytest.approx(0.5, abs=0.03)),
    ]
    assert buy(cells, Category(levels=("a", "b")))[0].alphabet.levels == ("a", "b", None)


@pytest.mark.parametrize(
    ("spelling", "pattern"),
    [
        ("%d/%m/%Y", r"\d\d/\d\d/20[12]\d"),
        ("%Y-%m", r"20[12]\d-\d\d"),
        ("%Y-%m-%dT%H:%M", r"20[12]\d-\d\d-\d\dT\d\d:\d\d"),
        ("%H:%M:%S", r"\d\d:\d\d:\d\d"),
        ("%A %d %B %Y", r"20[12]\d-\d\d-\d\d"),
    ],
)
def test_dates_keep_a_listed_format_and_otherwise_become_iso(spelling, pattern):
    moments = pl.Series(RANDOM(5).integers(15e8, 16e8, 3000) * 10**6).cast(pl.Datetime("us"))
    assert buy(moments.dt.strftime(spelling), sigma=10)[1].str.contains(f"^{pattern}$").all()


def test_columns_that_share_a_search_keep_labels_too_rare_for_their_own():
    random, labels = RANDOM(6), np.array(["common", "a:b", None])
    cells = {f"c{i}": random.choice(labels, ROWS, p=[0.96, 0.02, 0.02]).tolist() for i in range(10)}
    accountant = Accountant(1000, 1e-5, ROWS, 20)
    buyer = ColumnBuyer(accountant, 0.5 / 50**2)
    assert accountant.threshold(buyer.rho) > 1.5 * 0.02 * ROWS
    columns = buyer.buy(pl.DataFrame(cells), dict.fromkeys(cells, Category()), {}).values()
    found = [
        count
        for column in columns
        for level, count in zip(column.alphabet.levels, column.alphabet.counts, strict=True)
        if level in ("a:b", None)
    ]
    assert len(found) >= 17 and np.mean(found) == pytest.approx(0.02 * ROWS, rel=0.25)


def test_a_patient_with_many_rare_labels_counts_for_one_of_them(monkeypatch):
    seed_the_noise(monkeypatch, loudness=0)
    frame = pl.DataFrame({name: ["common"] * 900 + ["rare"] * 100 for name in "abc"})
    counts = {name: {"common": 900.0} for name in "abc"}
    found = with_rarer_labels(frame, counts, Accountant(1000, 1e-5, 1000, 3), 1)
    assert found == counts | {"a": {"common": 900, "rare": 100}}


def test_smoothing_lessens_noise_and_leaves_a_spike_alone():
    truth = np.linspace(200, 400, 300)
    truth[100] = 3000
    noisy = truth + RANDOM(7).normal(0, 80, len(truth))
    cells = smoothed([Cell(low, low + 1, count) for low, count in enumerate(noisy)], 80)
    counts = np.array([cell.count for cell in cells])
    assert counts[100] == noisy[100]
    assert np.abs(counts - truth).sum() < 0.85 * np.abs(noisy - truth).sum()
