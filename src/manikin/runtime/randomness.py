"""Random streams. Each step of a job has its own, so results never depend on thread timing."""

import hashlib
import secrets

import numpy as np

from manikin.runtime.errors import ManikinError


def choose_seed(seed: int | None) -> int:
    """The user's seed, or one that nobody can guess."""
    if seed is None:
        return secrets.randbits(63)
    if seed < 0:
        raise ManikinError("The seed is negative. Give a whole number from 0 up.")
    return seed


def derive_seed(seed: int, step: str, chunk: int = 0) -> int:
    digest = hashlib.blake2b(f"{seed}/{step}/{chunk}".encode(), digest_size=7).digest()
    return int.from_bytes(digest)


def stream(seed: int, step: str, chunk: int = 0) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, step, chunk))
