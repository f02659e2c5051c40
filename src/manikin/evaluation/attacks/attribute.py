"""Attacks that know a person's other columns, and guess one more from the output."""

from collections.abc import Callable, Sequence

import numpy as np

from manikin.evaluation.attacks.neighbours import space_of, target_count
from manikin.evaluation.attacks.search import nearest_without, synthetic_blocks
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import Cells, controlled_cells
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import success
from manikin.evaluation.disclosure.secrets import MOST_SECRETS, secret_classes, secret_columns
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.randomness import derive_seed

_LARGE = 20_000  # synthetic rows, past which fewer columns are tried
_MODEL_ROWS = 8_000
_TREES = 8

# Given the target rows and the secret columns' positions, a guessed class for each of both.
Guesser = Callable[[Comparison, Integers, Sequence[int]], list[Integers]]


def by_closest_row(
    comparison: Comparison, rows: Integers, secrets: Sequence[int]
) -> list[Integers]:
    columns, space = controlled_cells(comparison).columns, space_of(comparison)
    spans = [space.spans[secret] for secret in secrets]
    closest = nearest_without(space.real(rows), synthetic_blocks(space), spans)
    return [
        secret_classes(columns[secret])[columns[secret].synthetic[found]]
        for secret, found in zip(secrets, closest, strict=True)
    ]


def by_model(comparison: Comparison, rows: Integers, secrets: Sequence[int]) -> list[Integers]:
    """The trees are fully grown, since an attacker wants a model that remembers."""
    from sklearn.ensemble import ExtraTreesClassifier

    cells, guesses = controlled_cells(comparison), []
    made, known = _features(cells, rows)
    for secret in secrets:
        column, others = cells.columns[secret], np.arange(len(cells.columns)) != secret
        forest = ExtraTreesClassifier(_TREES, random_state=derive_seed(cells.seed, "trees") % 2**32)
        classes = secret_classes(column)[column.synthetic[:_MODEL_ROWS]]
        guesses.append(forest.fit(made[:, others], classes).predict(known[:, others]))
    return guesses


def _features(cells: Cells, rows: Integers) -> tuple[Floats, Floats]:
    made, known = [], []
    for column in cells.columns:
        by_code = column.classes(ranges=256, labels=256)
        made.append(by_code[column.synthetic[:_MODEL_ROWS]])
        known.append(by_code[column.real[rows]])
    return np.array(made, np.float32).T, np.array(known, np.float32).T


def _attack(guess: Guesser, model_rows: int | None = None) -> Callable[[Comparison], Trials]:
    def run(comparison: Comparison) -> Trials:
        cells = controlled_cells(comparison)
        most = MOST_SECRETS if cells.synthetic_rows <= _LARGE else MOST_SECRETS // 2
        secrets, drawn = secret_columns(cells, comparison.roles, most)
        rows, is_member = cells.targets(target_count(cells, 700, 2000))
        judged = {}
        for secret, guessed in zip(secrets, guess(comparison, rows, secrets), strict=True):
            column = cells.columns[secret]
            truth = secret_classes(column)[column.real[rows]]
            right, commonest = guessed == truth, np.bincount(truth).max() / len(truth)
            judged[column.name] = success(right[is_member], right[~is_member], commonest)
        basis = [cells.basis(is_member), drawn]
        if model_rows and model_rows < cells.synthetic_rows:
            basis.append(f"The model learns from {model_rows:,} synthetic rows.")
        return Trials(judged, basis=" ".join(filter(None, basis)))

    return run


_READING = (
    "How often an attacker who knows a person's other columns guesses one more {}. What is "
    "guessed as well for held-out patients is a pattern of the population, and no leak."
)
_SENTENCE = (
    "At worst, {label} is guessed for {members} of training patients and {controls} of held-out "
    "ones."
)
CHECKS = (
    Check(
        "attribute_closest",
        "Attribute inference, by closest row",
        _READING.format("from the closest synthetic row"),
        _SENTENCE,
        _attack(by_closest_row),
    ),
    Check(
        "attribute_model",
        "Attribute inference, by a model",
        _READING.format("with a model trained on the synthetic rows"),
        _SENTENCE,
        _attack(by_model, _MODEL_ROWS),
    ),
)
