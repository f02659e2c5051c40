"""The only place where the randomness behind a guarantee is drawn. No seed ever reaches it."""

import secrets
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.extras import require

_TERMS = 4


def with_noise(counts: Integers, sigma: float) -> Floats:
    """Each count plus a draw of the discrete Gaussian, which is sampled without floating point."""
    return np.array(gaussian_mechanism(sigma)(counts.astype(np.int64).ravel()), float)


def noisy_best(scores: Integers, scale: float) -> int:
    """A position, with chances in proportion to exp(score / scale)."""
    return int(exponential_mechanism(scale)(scores.astype(np.int64)))


def gaussian_mechanism(sigma: float) -> Any:
    opendp = _opendp()
    return opendp.measurements.make_gaussian(_vectors(), opendp.metrics.l2_distance("i64"), sigma)


def exponential_mechanism(scale: float) -> Any:
    opendp = _opendp()
    distance, loss = opendp.metrics.linf_distance("i64"), opendp.measures
    return opendp.measurements.make_noisy_max(
        _vectors(), distance, loss.zero_concentrated_divergence(), scale
    )


def uniforms(size: int) -> Floats:
    """Between 0 and 1, from the operating system's secure source."""
    bits = np.frombuffer(secrets.token_bytes(8 * size), np.uint64) >> np.uint64(12)
    return (bits + 0.5) / 2**52


def secret_stream() -> np.random.Generator:
    """For draws that hide nothing themselves, but must not be foreseeable."""
    return np.random.default_rng(secrets.randbits(128))


def gradient_noise(size: int) -> Floats:
    """Standard normal numbers, too many for OpenDP's exact sampler.

    Each is a sum of several, as in Opacus's secure mode: the gaps between the floats that a single
    draw can give would tell what it was added to (Holohan and Braghin, 2021).
    """
    from scipy.special import ndtri

    return ndtri(uniforms(_TERMS * size)).reshape(_TERMS, size).sum(axis=0) / np.sqrt(_TERMS)


def _vectors() -> Any:
    domains = _opendp().domains
    return domains.vector_domain(domains.atom_domain(T="i64"))


@cache
def _opendp() -> Any:
    # Its prelude would load scikit-learn too, which takes longer than a small fit.
    parts = {
        name: require(f"opendp.{name}", extra="dp", needed_for="Differential privacy")
        for name in ("mod", "domains", "metrics", "measures", "measurements")
    }
    parts["mod"].enable_features("contrib")
    return SimpleNamespace(**parts)
