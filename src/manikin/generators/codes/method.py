"""The default method for code matrices: a patient's codes in turn, and then their counts."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import msgspec
import numpy as np

from manikin.encoding.variables import EncodedRows
from manikin.generators.base import Fitted, Generator
from manikin.generators.boosted import Boosted
from manikin.generators.codes.chain import Chain, Sheet, fit_chain
from manikin.generators.codes.network import DIRECT
from manikin.generators.codes.pairs import exclusions, strong_ties
from manikin.privacy.small_counts import blur_counts
from manikin.runtime.arrays import Flags, Integers
from manikin.runtime.parallel import one_blas_thread
from manikin.runtime.randomness import stream
from manikin.schema.codes.lists import Lists

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ENTRIES_STUDIED = 1_500_000  # over all passes, unless they are given
_FEWEST_PASSES, _MOST_PASSES = 3, 30
_COMMON_CONTEXT = 0.02  # the layers learn a feature that this share of patients has, without ties


class FittedCodeChain(msgspec.Struct, frozen=True, tag="code-chain"):
    order: Integers  # the code that each of the chain's symbols stands for
    codes: Chain
    levels: Integers  # the counts that occur
    counts: Chain | None

    def draw(self, context: "csr_array", lengths: Integers, random: np.random.Generator) -> Lists:
        lists = Lists.of_lengths(np.minimum(lengths, len(self.order)), len(self.order))
        lists = replace(lists, codes=self.codes.draw(Sheet(lists, context, lists.owners), random))
        levels = (
            self.counts.draw(_of_counts(lists, context, self.levels), random) if self.counts else 0
        )
        counts = np.broadcast_to(self.levels[levels], len(lists.codes))
        return replace(lists, codes=self.order[lists.codes], counts=counts)


class CodeChain(Generator, frozen=True, kw_only=True, tag="code-chain"):
    width: Annotated[int, msgspec.Meta(ge=8, le=1024)] = 128
    passes: Annotated[int, msgspec.Meta(ge=1, le=1000)] | None = None

    def fit(self, rows: EncodedRows, seed: int) -> Fitted:
        """Columns that are not codes are learned as in any table."""
        return Boosted().fit(rows, seed)

    def fit_lists(
        self, lists: Lists, context: "csr_array", ordered: bool, seed: int
    ) -> FittedCodeChain:
        """The patients are in random order, and codes with like names have near numbers."""
        random = stream(seed, "code chain")
        ranked = np.argsort(-blur_counts(lists.holders, random), kind="stable")
        # The rarer codes keep their order, so that a block of them is a chapter or so.
        order = np.concatenate([ranked[:DIRECT], np.sort(ranked[DIRECT:])])
        barred = exclusions(context, lists.matrix, in_runs=True)
        barred = {feature: codes[order] for feature, codes in barred.items()}
        lists = replace(lists, codes=np.argsort(order)[lists.codes])
        lists, levels = lists if ordered else lists.sorted(), np.unique(lists.counts)
        with one_blas_thread():
            codes = self._fit_codes(lists, context, barred, ordered, random)
            counts = self._fit_counts(lists, context, levels, random) if len(levels) > 1 else None
        return FittedCodeChain(order, codes, levels, counts)

    def _fit_codes(
        self,
        lists: Lists,
        context: "csr_array",
        barred: dict[int, Flags],
        ordered: bool,
        random: np.random.Generator,
    ) -> Chain:
        from scipy.sparse import hstack

        known, width = hstack([context, lists.matrix], "csr"), context.shape[1]
        features, codes = tied = strong_ties(known, lists.matrix)
        is_rare = known.sum(axis=0)[features] < _COMMON_CONTEXT * lists.patients
        can_follow = codes != features - width if ordered else codes > features - width
        apart = exclusions(lists.matrix, lists.matrix, in_runs=False)
        return fit_chain(
            Sheet(lists, context, lists.owners),
            "distinct" if ordered else "rising",
            tied[:, np.where(features < width, is_rare, can_follow)],
            barred | {width + code: others for code, others in apart.items()},
            self.width,
            self._passes(lists),
            random,
        )

    def _fit_counts(
        self, lists: Lists, context: "csr_array", levels: Integers, random: np.random.Generator
    ) -> Chain:
        sheet = _of_counts(lists, context, levels)
        beyond = dict(enumerate(levels > lists.most[:, None]))
        untied, width = np.zeros((2, 0), int), self.width // 4
        return fit_chain(sheet, "free", untied, beyond, width, self._passes(lists), random)

    def _passes(self, lists: Lists) -> int:
        return self.passes or int(
            np.clip(_ENTRIES_STUDIED // len(lists.codes), _FEWEST_PASSES, _MOST_PASSES)
        )


def _of_counts(lists: Lists, context: "csr_array", levels: Integers) -> Sheet:
    """The symbols are the counts' levels, and each entry's code is its first feature."""
    from scipy.sparse import eye_array, hstack

    own = eye_array(lists.size, dtype=np.float32, format="csr")[lists.codes]
    counted = replace(lists, size=len(levels), codes=np.searchsorted(levels, lists.counts))
    return Sheet(counted, hstack([own, context[lists.owners]], "csr"), np.arange(len(lists.codes)))
