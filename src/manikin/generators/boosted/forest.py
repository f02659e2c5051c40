"""Boosted trees as tables of bits, which score many decisions of one row at little extra cost.

For each feature value and tree, a mask marks the leaves that the value leaves possible. The AND
of a decision's masks has one bit left: its leaf. A row's share of that AND is done once.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from manikin.runtime.arrays import Floats, Integers

MAX_LEAVES = 16
_ALL = 2**MAX_LEAVES - 1

Masks: TypeAlias = NDArray[np.uint16]


class Forest(msgspec.Struct, frozen=True, dict=True):
    masks: list[Masks]  # for each feature, its values by trees; no values if no tree uses it
    leaves: Floats  # trees by leaves; the number of trees is even

    def __len__(self) -> int:
        return len(self.leaves)

    def all_possible(self, rows: int) -> Masks:
        return np.full((rows, len(self)), _ALL, np.uint16)

    def narrow(self, possible: Masks, features: Iterable[tuple[int, Integers]]) -> Masks:
        """Strikes out, in place, the leaves that the features' values rule out."""
        for feature, values in features:
            if len(self.masks[feature]):
                possible &= self.masks[feature].take(values, axis=0)
        return possible

    def total(self, possible: Masks) -> Floats:
        """The sum over trees, once one leaf of each is left. Uses up `possible`."""
        possible -= np.uint16(1)
        # Two trees' leaf numbers share a byte, which halves the look-ups.
        pairs = np.bitwise_count(possible).view("<u2")
        places = ((pairs | (pairs >> 4)) & 0xFF) + self._pair_starts
        return self._pair_sums.take(places, mode="wrap") @ np.ones(len(self) // 2, np.float32)

    @cached_property
    def _pair_sums(self) -> Floats:
        return (self.leaves[1::2, :, None] + self.leaves[::2, None, :]).ravel()

    @cached_property
    def _pair_starts(self) -> Integers:
        return np.arange(len(self) // 2) * MAX_LEAVES**2


def compile_forest(trees: Sequence[dict[str, Any]], sizes: Sequence[int]) -> Forest:
    """From the `tree_structure` entries of LightGBM's dump. Feature i runs from 0 to sizes[i]."""
    count = len(trees) + len(trees) % 2
    masks = [np.full((count, size), _ALL, np.uint16) for size in sizes]
    leaves = np.zeros((count, MAX_LEAVES), np.float32)

    def add(node: dict[str, Any], tree: int) -> int:
        if "split_feature" not in node:
            leaves[tree, node.get("leaf_index", 0)] = node["leaf_value"]
            return int(1 << node.get("leaf_index", 0))
        left, right = add(node["left_child"], tree), add(node["right_child"], tree)
        mask = masks[node["split_feature"]][tree]
        cut = int(np.floor(node["threshold"])) + 1
        mask[:cut] &= _ALL ^ right
        mask[cut:] &= _ALL ^ left
        return left | right

    used = [add(tree, place) for place, tree in enumerate(trees)] + [1] * (count - len(trees))
    # Leaves that a tree does not have are struck out by the first feature.
    masks[0] &= np.array(used, np.uint16)[:, None]
    return Forest(
        [np.ascontiguousarray(m.T[: None if (m != _ALL).any() else 0]) for m in masks], leaves
    )
