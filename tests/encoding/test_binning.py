from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manikin.encoding.alphabet import build_alphabet
from manikin.encoding.binning import learn_bins
from manikin.schema.values import NO_LABEL, Values


def round_trip(numbers, step=1.0, patients=None, scale="number", cuts=()):
    """The alphabet, and numbers drawn anew from the real numbers' own bins."""
    random = np.random.default_rng(0)
    numbers = np.array(numbers, float)
    cells = Values(numbers, np.full(len(numbers), NO_LABEL), ())
    alphabet = build_alphabet(cells, learn_bins(numbers, patients, step, scale, cuts), random)
    pieces = alphabet.choose_pieces(alphabet.encode(cells).astype(np.uint8), random)
    return alphabet, alphabet.draw(pieces, np.asarray, random).numbers


COLUMNS = st.lists(st.integers(-3, 12) | st.integers(-(10**6), 10**6), min_size=12, max_size=400)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(COLUMNS)
def test_every_bin_has_five_patients_and_none_of_the_four_most_extreme_is_reached(numbers):
    alphabet, drawn = round_trip(numbers)
    ordered = sorted(numbers)
    assert min(Counter(alphabet.bins_of(np.array(numbers, float))).values()) >= 5
    assert drawn.min() >= min(ordered[4], ordered[3] + 1)
    assert drawn.max() <= max(ordered[-5], ordered[-4] - 1)
    assert (drawn == drawn.round()).all()


def test_a_lone_outlier_leaves_no_trace():
    usual = np.random.default_rng(0).lognormal(7, 0.5, 999).round(2)
    first, second = (round_trip([*usual, outlier], 0.01)[0] for outlier in (1e5, 7654321.09))
    assert np.array_equal(first.lows, second.lows) and np.array_equal(first.highs, second.highs)


def test_one_patients_many_rows_do_not_make_an_extreme_common():
    numbers = [*range(100), *[900] * 50]
    patients = np.array([*range(100), *[100] * 50])
    assert round_trip(numbers, patients=patients)[1].max() <= 96


def test_too_few_patients_give_no_bins():
    assert learn_bins(np.arange(40.0), np.arange(40) % 4, 1) is None


def test_spikes_holes_and_long_tails_survive():
    random = np.random.default_rng(0)
    numbers = np.concatenate(
        [np.zeros(3000), random.normal(50, 5, 1000), random.lognormal(8, 0.8, 4000)]
    )
    drawn = round_trip(numbers.round(2), 0.01)[1]
    assert (drawn == 0).sum() == 3000
    assert not ((drawn > 0) & (drawn < 25) | (drawn > 75) & (drawn < 100)).any()
    assert drawn.mean() == pytest.approx(numbers.mean(), rel=0.02)


def test_heaping_and_even_readings_are_kept():
    random = np.random.default_rng(0)
    exact = random.uniform(1000, 90_000, 1500)
    heaped = np.where(random.random(1500) < 0.5, exact.round(-1), exact.round())
    assert (round_trip(heaped)[1] % 10 == 0).mean() == pytest.approx(0.55, abs=0.06)
    assert not (round_trip(2 * random.normal(60, 15, 300).round())[1] % 2).any()


def test_a_clinic_that_shuts_at_weekends_stays_shut():
    days = np.random.default_rng(0).integers(15_000, 19_000, 1500)
    drawn = round_trip(days[np.is_busday(days.astype("datetime64[D]"))], scale="instant")[1]
    assert np.is_busday(drawn.astype(int).astype("datetime64[D]")).all()


def test_a_bin_starts_at_each_cut():
    numbers = np.random.default_rng(0).uniform(0, 100, 500).round(1)
    assert {17.3, 65.1} <= set(round_trip(numbers, 0.1, cuts=[17.3, 65.1])[0].edges)


def test_a_number_on_an_edge_stays_in_its_bin_however_fine_the_step():
    numbers = np.repeat([0.0, 0.511241436004639, 1.0], 20)
    cells = Values(numbers, np.full(60, NO_LABEL), ())
    alphabet = build_alphabet(cells, learn_bins(numbers, None, 1e-15), np.random.default_rng(0))
    assert alphabet.encode(cells).tolist() == np.repeat([0, 1, 2], 20).tolist()
