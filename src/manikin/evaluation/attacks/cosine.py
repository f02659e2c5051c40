"""Torfi and Beyki's attack: a known record is a match if some synthetic row points its way."""

import numpy as np

from manikin.evaluation.attacks.membership import AUC_READING, AUC_SENTENCE
from manikin.evaluation.attacks.neighbours import space_of
from manikin.evaluation.attacks.search import best
from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.cells import controlled_cells
from manikin.evaluation.disclosure.check import Check, Trials
from manikin.evaluation.disclosure.estimates import Estimate, flagged, ranking, success
from manikin.evaluation.wording import detail
from manikin.runtime.arrays import Flags, Floats

THRESHOLD = 0.99
_KNOWN = (100, 1000, 2000, 3000, 4000, 5000)


def cosine_attack(comparison: Comparison) -> Trials:
    """As in the paper, the attacker has as many members, controls and synthetic rows."""
    cells, space = controlled_cells(comparison), space_of(comparison)
    most = min(cells.members, cells.controls, cells.synthetic_rows, _KNOWN[-1])
    rows, is_member = cells.targets(most)
    points = space.real(rows)
    centre = points.mean(axis=0)
    known, made = _unit(points - centre), _unit(space.synthetic(slice(most)) - centre)

    similarity, done, table = np.full(len(known), -1.0), 0, []
    for size in sorted({min(size, most) for size in _KNOWN}):
        similarity = np.maximum(similarity, best(known, [made[done:size]], 1)[0][:, 0].round(5))
        right, wrong = (
            int((similarity[group][:size] > THRESHOLD).sum()) for group in (is_member, ~is_member)
        )
        table.append((size, right / (right + wrong) if right + wrong else None, right / size))
        done = size

    def rates(hits: Flags) -> Estimate:
        return success(hits[is_member], hits[~is_member], guess=float(hits.mean()))

    header = "Records known", "Precision (0.5 is guessing)", "Recall"
    return Trials(
        {"AUC": ranking(similarity[is_member], similarity[~is_member])},
        {
            f"Matched above {THRESHOLD}": rates(similarity > THRESHOLD),
            "True positives at 1% false positives": rates(flagged(similarity, is_member, 0.01)),
        },
        basis=f"{most:,} each of training patients, held-out patients and synthetic rows.",
        details=(detail("By the number of records that the attacker knows", header, table),),
    )


def _unit(points: Floats) -> Floats:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)


COSINE = Check(
    "membership_cosine",
    "Membership, by cosine threshold",
    f"Is a training patient's cosine similarity to a synthetic row higher? {AUC_READING}",
    AUC_SENTENCE,
    cosine_attack,
)
