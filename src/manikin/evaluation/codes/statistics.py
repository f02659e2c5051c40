"""Figures of sparse matrices of zeros and ones, a row for each patient."""

from typing import TYPE_CHECKING

import numpy as np

from manikin.runtime.arrays import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_RIDGE = 20  # in patients


def shares(cells: "csr_array") -> Floats:
    return cells.sum(axis=0, dtype=float) / cells.shape[0]


def covariances(cells: "csr_array") -> Floats:
    means = shares(cells)
    return (cells.T @ cells).toarray() / float(cells.shape[0]) - np.outer(means, means)


def correlations(cells: "csr_array") -> Floats:
    """For each pair of columns, in the order of `triu_indices`. It is 0 with a constant column."""
    joint = covariances(cells)
    spreads = np.sqrt(np.maximum(np.diag(joint), 1e-12))
    return (joint / np.outer(spreads, spreads))[np.triu_indices(len(joint), 1)]


def each_from_the_rest(cells: "csr_array") -> Floats:
    """Column k has the ridge regression of code k on all others. One inverse gives them all."""
    precision = np.linalg.inv(covariances(cells) + np.eye(cells.shape[1]) * _RIDGE / cells.shape[0])
    return np.eye(len(precision)) - precision / np.diag(precision)


def usual_distance(cells: "csr_array") -> float:
    """The mean number of codes in which two rows differ."""
    means = shares(cells)
    return float(2 * means @ (1 - means)) or 1.0


def squared_mmd(first: "csr_array", second: "csr_array", width: float) -> float:
    """The unbiased estimate, with the Gaussian kernel exp(-squared distance / width)."""

    def likeness(rows: "csr_array", others: "csr_array") -> float:
        distances = (
            rows.sum(axis=1)[:, None] + others.sum(axis=1) - 2 * rows @ others.T.toarray("C")
        )
        return float(np.exp(distances / np.float32(-width)).sum(dtype=float))

    n, m = first.shape[0], second.shape[0]
    within = (likeness(first, first) - n) / (n * (n - 1))
    within += (likeness(second, second) - m) / (m * (m - 1))
    return within - 2 * likeness(first, second) / (n * m)
