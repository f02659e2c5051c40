"""Names for the array types."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]


def sum_by(groups: Integers, weights: Floats | Flags, size: int = 0) -> Floats:
    """The total weight of each group from 0 up."""
    return np.bincount(groups, weights, size).astype(float, copy=False)
