"""Keyed scrambling of row numbers, which needs no memory of the rows before."""

import numpy as np

from manikin.runtime.arrays import Integers
from manikin.runtime.randomness import derive_seed

_ROUNDS = 4


def scramble(numbers: Integers, seed: int, step: str) -> Integers:
    """A number from 0 to 2**63 - 1 for each, by SplitMix64."""
    mixed = numbers.astype(np.uint64) + np.uint64(derive_seed(seed, step))
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return ((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(1)).astype(np.int64)


def shuffle(numbers: Integers, size: int, seed: int) -> Integers:
    """A permutation of 0 to size - 1: a Feistel network, applied again until it lands in range."""
    half = max(1, ((size - 1).bit_length() + 1) // 2)
    mask = (1 << half) - 1
    shuffled = numbers.astype(np.int64)
    waiting = np.arange(len(numbers))
    while len(waiting):
        left, right = shuffled[waiting] >> half, shuffled[waiting] & mask
        for turn in range(_ROUNDS):
            left, right = right, left ^ (scramble(right, seed, f"round {turn}") & mask)
        shuffled[waiting] = left << half | right
        waiting = waiting[shuffled[waiting] >= size]
    return shuffled


def draw_from(pool: int, positions: Integers, seed: int) -> Integers:
    """Which value each row gets: its own where `pool` is 0, or else one of so many."""
    return scramble(positions, seed, "pool") % pool if pool else positions.astype(np.int64)
