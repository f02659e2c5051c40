"""Grows the trees with LightGBM, for as long as they help with rows set aside."""

from collections.abc import Sequence

import numpy as np

from manikin.generators.boosted.forest import MAX_LEAVES, Forest, compile_forest
from manikin.generators.boosted.knobs import K
from manikin.runtime.arrays import Flags, Floats, Integers

_CHECK_EVERY = 4


def boost(
    features: Sequence[Integers],
    sizes: Sequence[int],
    unordered: Sequence[int],
    answers: Flags,
    log_odds: Floats,
    aside: Flags,
    settings: dict[str, float],
) -> Forest:
    import lightgbm

    matrix = np.array(features, np.float32).T
    parameters = {
        "objective": "binary",
        "num_leaves": int(K("leaves", MAX_LEAVES)),
        "lambda_l2": K("l2", 1),
        "max_delta_step": K("delta", 4),
        "min_sum_hessian_in_leaf": K("hess", 1e-3),
        "min_data_in_bin": 1,
        "min_data_per_group": int(K("group", 20)),
        "cat_smooth": K("catsmooth", 10),
        "cat_l2": K("catl2", 10),
        "max_cat_to_onehot": int(K("onehot", 8)),
        "path_smooth": K("smooth", 0),
        "extra_trees": bool(K("extra", 0)),
        "feature_fraction": K("ff", 1),
        "bin_construct_sample_cnt": 20_000,
        "enable_bundle": False,
        "is_enable_sparse": False,
        "use_missing": False,
        "force_row_wise": True,
        "deterministic": True,
        "num_threads": 1,
        "verbosity": -1,
    } | settings
    rounds = int(parameters.pop("trees"))
    everything = lightgbm.Dataset(
        matrix, answers, init_score=log_odds, categorical_feature=list(unordered), params=parameters
    )
    learning, checking = (
        everything.subset(np.flatnonzero(part).tolist()) for part in (~aside, aside)
    )
    booster = lightgbm.Booster(parameters, learning).add_valid(checking, "aside")
    signs = np.where(answers[aside], -1, 1)
    least, best = np.logaddexp(0, signs * log_odds[aside]).mean(), 0
    for grown in range(1, rounds + 1):
        exhausted = booster.update()
        if exhausted or grown % _CHECK_EVERY == 0:
            loss = booster.eval_valid()[0][2]
            if loss < least - K("tol", 0.2) / aside.sum() * (grown - best):
                least, best = loss, grown
            if exhausted or grown - best >= K("patience", 8):
                break
    best = int(best * K("over", 1) + K("plus", 0))
    trees = booster.dump_model(best)["tree_info"] if best else []
    return compile_forest([tree["tree_structure"] for tree in trees], sizes)
