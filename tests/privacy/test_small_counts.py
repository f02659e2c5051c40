import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manikin.privacy.rounding import roundest_within
from manikin.privacy.small_counts import blur_counts, count_patients


@settings(derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9)), min_size=1))
def test_patients_are_counted_once_a_group(rows):
    groups, patients = np.array(rows).T
    expected = [len({patient for at, patient in rows if at == group}) for group in range(5)]
    assert count_patients(groups, 5, patients).tolist() == expected


def test_blurred_counts_are_fives_and_unbiased():
    blurred = blur_counts(np.full(20_000, 12), np.random.default_rng(0))
    assert set(blurred) == {10, 15}
    assert blurred.mean() == pytest.approx(12, abs=0.1)


@pytest.mark.parametrize(
    ("low", "high", "step", "roundest"),
    [(93, 117, 1, 100), (1.21, 1.34, 0.01, 1.3), (-7, 3, 1, 0), (41, 41, 1, 41), (61, 68, 1, 65)],
)
def test_the_roundest_number_between_two(low, high, step, roundest):
    assert roundest_within(low, high, step).item() == pytest.approx(roundest)
