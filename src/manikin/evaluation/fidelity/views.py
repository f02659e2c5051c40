"""Both tables on one flat map. The map is drawn from the real rows, and shown only in bins."""

from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.fidelity.geometry import squared_distances
from manikin.evaluation.finding import Finding, NotApplicable
from manikin.evaluation.pictures import plane_cells, plane_chart
from manikin.evaluation.runner import Metric
from manikin.evaluation.samples import Sample, sample_of, samples
from manikin.evaluation.wording import percent
from manikin.runtime.arrays import Floats

_ROWS = 5_000
_LEAST_ROWS = 50
_LANDMARKS = 400
_NEIGHBOURS = 3

Projection = Callable[[Floats], Floats]


def _principal_components(real: Sample) -> Projection:
    points = real.points
    axes = np.linalg.eigh(np.cov(points.T))[1][:, :-3:-1]
    return lambda rows: rows @ axes


def _tsne(real: Sample) -> Projection:
    """t-SNE is slow, so it lays out a few rows; every row then goes beside its nearest ones."""
    from sklearn.manifold import TSNE

    landmarks = real.points[: min(_LANDMARKS, len(real) // 2)]
    perplexity = min(20, len(landmarks) // 4)
    tsne = TSNE(perplexity=perplexity, max_iter=350, angle=0.8, init="random", random_state=0)
    with threadpool_limits(1, "openmp"):
        layout = tsne.fit_transform(landmarks)

    def place(rows: Floats) -> Floats:
        nearest = np.argpartition(squared_distances(rows, landmarks), _NEIGHBOURS)[:, :_NEIGHBOURS]
        return np.median(layout[nearest], axis=1)

    return place


def view(project: Callable[[Sample], Projection], title: str, comparison: Comparison) -> Finding:
    real, synthetic = samples(comparison)
    if min(len(real), len(synthetic)) < _LEAST_ROWS:
        raise NotApplicable(f"A binned map needs {_LEAST_ROWS} rows in each table.")
    if not np.ptp(real.points, axis=0).any():
        raise NotApplicable("Every column is constant.")
    place = comparison.once(project, real)
    mapped = place(real.points)
    *cells, (up, across) = plane_cells(mapped, place(synthetic.points))
    first, second = (np.bincount(c, minlength=up * across) / len(c) for c in cells)
    distance = float(np.abs(first - second).sum() / 2)
    whole = sample_of(comparison, comparison.synthetic, _ROWS)
    chart = plane_chart(title, ("", ""), [mapped, place(whole.points)], (real, whole))
    return Finding(
        value=distance,
        reason=f"{percent(distance)} of the rows would have to move for the two maps to match.",
        charts=(chart,) if chart else (),
    )


_metric = partial(Metric, area="fidelity", sizing="matched", rows=_ROWS, columns=100)

METRICS = (
    _metric(
        "pca_view",
        "Principal components",
        reading="The gap between the tables along the two main directions of the data: 0 is none.",
        measure=partial(view, _principal_components, "The first two principal components"),
    ),
    _metric(
        "tsne_view",
        "t-SNE map",
        reading="The gap between the tables on a map that keeps like rows together: 0 is none.",
        measure=partial(view, _tsne, "t-SNE map"),
    ),
)
