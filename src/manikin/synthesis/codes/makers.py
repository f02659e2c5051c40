"""The methods that learn a set of codes. Each draws lists for given patients."""

from typing import TYPE_CHECKING, TypeAlias

import msgspec
import numpy as np

from manikin.generators.base import Generator
from manikin.generators.codes.method import CodeChain, FittedCodeChain
from manikin.generators.independent import Independent
from manikin.generators.neural.base import WholeRows
from manikin.generators.neural.matrix import FittedMatrix
from manikin.generators.registry import METHODS
from manikin.privacy.small_counts import blur_counts
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.randomness import stream
from manikin.schema.codes.lists import Lists

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_CONTEXT = 256  # features that a neural method is given


class Rates(msgspec.Struct, frozen=True, tag="independent"):
    """Each code on its own, whatever else the patient has."""

    shares: Floats
    most: Integers
    levels: Integers
    level_shares: Floats

    def draw(self, context: "csr_array", lengths: Integers, random: np.random.Generator) -> Lists:
        rows = context.shape[0]
        holders = random.binomial(rows, self.shares)
        owners = [random.choice(rows, count, replace=False) for count in holders.tolist()]
        codes = np.repeat(np.arange(len(holders)), holders)
        counts = np.minimum(
            random.choice(self.levels, len(codes), p=self.level_shares), self.most[codes]
        )
        lists = Lists(rows, len(holders), np.concatenate([codes[:0], *owners]), codes, counts)
        return _in_any_order(lists, random)


class Network(msgspec.Struct, frozen=True, tag="neural"):
    """A network that makes whole rows of the matrix."""

    fitted: FittedMatrix
    given: Integers  # the features of the context that it sees

    def draw(self, context: "csr_array", lengths: Integers, random: np.random.Generator) -> Lists:
        made = self.fitted.draw(context.shape[0], random, context[:, self.given].toarray()).tocoo()
        cells = (part.astype(np.int64) for part in (made.row, made.col, made.data))
        return _in_any_order(Lists(*made.shape, *cells), random)


AnyMaker: TypeAlias = FittedCodeChain | Rates | Network


def takes_codes(method: str) -> bool:
    settings = METHODS[method]
    if issubclass(settings, WholeRows):
        return settings.takes_matrices
    return settings in (CodeChain, Independent)


def fit_maker(
    generator: Generator, lists: Lists, context: "csr_array", ordered: bool, seed: int
) -> AnyMaker:
    if isinstance(generator, CodeChain) and lists.size:
        return generator.fit_lists(lists, context, ordered, seed)
    if isinstance(generator, WholeRows) and lists.size:
        from scipy.sparse import csr_array

        matrix = csr_array((lists.counts, (lists.owners, lists.codes)), lists.matrix.shape)
        given = np.sort(np.argsort(-context.sum(axis=0), kind="stable")[:_MOST_CONTEXT])
        return Network(generator.fit_matrix(matrix, seed, context[:, given].toarray()), given)
    random = stream(seed, "rates")
    levels, seen = np.unique(np.append(lists.counts, 1), return_counts=True)
    times, holders = blur_counts(seen, random), blur_counts(lists.holders, random)
    return Rates(np.minimum(holders / lists.patients, 1), lists.most, levels, times / times.sum())


def _in_any_order(lists: Lists, random: np.random.Generator) -> Lists:
    return lists.entries(np.lexsort((random.random(len(lists.codes)), lists.owners)))
