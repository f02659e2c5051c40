"""From a dataset to a model."""

from collections.abc import Mapping

from manikin.files.source import Storage
from manikin.generators.private.base import PrivateGenerator
from manikin.generators.registry import AnyGenerator
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import derive_seed
from manikin.schema.codes.unpacking import has_codes
from manikin.schema.dataset import LONE_TABLE, Dataset
from manikin.synthesis.codes.fitting import fit_codes
from manikin.synthesis.linked.fitting import fit_linked
from manikin.synthesis.linked.patients import is_linked
from manikin.synthesis.model import Model
from manikin.synthesis.private_fitting import fit_private
from manikin.synthesis.table_fitting import fit_table


def fit_model(
    dataset: Dataset, generator: AnyGenerator, storages: Mapping[str, Storage], seed: int
) -> Model:
    if isinstance(generator, PrivateGenerator):
        if dataset.sampled:
            raise ManikinError(
                "The input is so large that a sample is learned from, whose size depends on every "
                "patient. For --epsilon, give a part of it that you chose yourself."
            )
        return fit_private(dataset, generator, storages, seed)
    if is_linked(dataset):
        linked = fit_linked(dataset, generator, storages, derive_seed(seed, "fit linked"))
        return Model(generator=generator, body=linked)
    seed = derive_seed(seed, f"fit {LONE_TABLE}")
    if has_codes(dataset):
        return Model(
            generator=generator,
            body=fit_codes(dataset.table, generator, storages[LONE_TABLE], seed),
        )
    real = dataset.describes_real_people
    body = fit_table(dataset.table, generator, storages[LONE_TABLE], seed, real_people=real)
    return Model(generator=generator, body=body)
