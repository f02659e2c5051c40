"""The boosted trees that metrics train."""

from typing import TYPE_CHECKING

from manikin.evaluation.samples import Sample
from manikin.runtime.arrays import Flags, Floats, Integers

if TYPE_CHECKING:
    from lightgbm import Booster


def train_trees(
    like: Sample, features: Floats, outcome: Floats | Integers | Flags, **settings: object
) -> "Booster":
    """`features` has the columns of `like`. One thread, since metrics run side by side."""
    import lightgbm

    parameters = {
        "learning_rate": 0.15,
        "num_leaves": 20,
        "max_bin": 127,
        "min_data_in_leaf": min(max(len(features) // 20, 2), 20),
        "min_data_per_group": 20,
        "num_threads": 1,
        "force_col_wise": True,
        "deterministic": True,
        "feature_pre_filter": False,
        "verbose": -1,
        **settings,
    }
    labelled = like.positions(numeric=False)
    data = lightgbm.Dataset(features, outcome, categorical_feature=labelled, params=parameters)
    return lightgbm.train(parameters, data, num_boost_round=80)
