import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from manikin.evaluation.disclosure.keys import columns_until_alone, occurrences, row_keys


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 5))
def test_keys_and_standing_alone_agree_with_brute_force(seed, rows, width):
    random = np.random.default_rng(seed)
    cells = random.integers(3, size=(rows, width)).astype(np.uint8)
    crowd, owners = random.random(rows) < 0.7, random.integers(rows, size=rows)
    wanted = np.flatnonzero(random.random(rows) < 0.6)

    def brute(row):
        others = cells[crowd & (owners != owners[row])]
        alone = [not (others[:, :n] == cells[row, :n]).all(1).any() for n in range(1, width + 1)]
        return [*alone, True].index(True) + 1

    assert columns_until_alone(cells.T, wanted, crowd, owners).tolist() == list(map(brute, wanted))
    keys = row_keys(cells.T)
    assert (occurrences(keys, keys) == (cells[:, None] == cells).all(2).sum(1)).all()
