"""The audit fits of `synth`: the method learns from half the patients, again and again."""

from dataclasses import replace

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.splits import split_count
from manikin.generators.registry import AnyGenerator
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track
from manikin.runtime.randomness import derive_seed, stream
from manikin.studies.inputs import Input
from manikin.synthesis.fitting import fit_model

_MOST_DECOYS = 6


def make_splits(
    opened: Input, generator: AnyGenerator, final: Comparison
) -> tuple[list[Comparison], list[Comparison]]:
    """The splits to audit, and some of them again with outputs as large as the release."""
    real, rows = final.real, len(final.synthetic)
    (name,) = opened.dataset.tables

    def fit(number: int) -> tuple[Comparison, Comparison | None]:
        seed = derive_seed(final.seed, "split", number)
        learns = real.folds(2, stream(seed, "halves")) == 0
        train, holdout = real.take(learns), real.take(~learns)
        half = replace(opened.dataset, tables={name: train})
        model = fit_model(half, generator, opened.storage, seed)

        def against(size: int, step: str) -> Comparison:
            synthetic = model.sample_table(size, derive_seed(seed, step))
            return Comparison(train, synthetic, holdout, final.roles, final.seed)

        # More rows give more away, so the audit has at least as many a patient as the release.
        split = against(max(len(train), rows // 2), "audit")
        return split, against(rows, "decoy") if number < _MOST_DECOYS else None

    count = split_count(real.patient_count)
    # A lone fit is left to use all the cores itself.
    fits = parallel_map(fit, range(count)) if count > 1 else map(fit, range(count))
    made = list(track(fits, "Fitting on halves", count)) if count else []
    return [split for split, _ in made], [decoy for _, decoy in made if decoy is not None]
