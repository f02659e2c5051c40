"""The audit fits of `synth`: the method learns from some of the patients, again and again."""

from dataclasses import dataclass, field

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.linked.view import PatientView, audited_like, dataset_of
from manikin.evaluation.splits import split_patients
from manikin.generators.registry import AnyGenerator
from manikin.runtime.arrays import Integers
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track
from manikin.runtime.randomness import derive_seed, stream
from manikin.studies.inputs import Input
from manikin.synthesis.fitting import fit_model

_MOST_DECOYS = 16


@dataclass(frozen=True)
class AuditFits:
    opened: Input
    generator: AnyGenerator
    final: Comparison  # of all the patients with the release
    people: Integers  # numbers each real row's patient
    decoys: list[Comparison] = field(default_factory=list)  # with outputs as large as the release

    def make(self, numbers: range) -> list[Comparison]:
        if not numbers:
            return []
        # A lone fit is left to use all the cores itself.
        fits = parallel_map(self._fit, numbers) if len(numbers) > 1 else map(self._fit, numbers)
        made = list(track(fits, "Fitting for the audit", len(numbers)))
        self.decoys.extend(decoy for _, decoy in made if decoy is not None)
        return [split for split, _ in made]

    def _fit(self, number: int) -> tuple[Comparison, Comparison | None]:
        final, dataset = self.final, self.opened.dataset
        seed = derive_seed(final.seed, "split", number)
        train, holdout = split_patients(final.real, self.people, stream(seed, "patients"))
        part = dataset_of(train, dataset)
        model = fit_model(part, self.generator, self.opened.storages, seed)

        def against(rows: int, step: str) -> Comparison:
            synthetic = audited_like(train, model.sample_dataset(rows, derive_seed(seed, step)))
            return Comparison(train, synthetic, holdout, final.roles, final.seed)

        # More rows give more away, so the audit has at least as many a patient as the release.
        released = len(final.synthetic)
        rows = max(len(train), released * len(train) // len(final.real))
        if number >= _MOST_DECOYS:
            return against(rows, "audit"), None
        decoy = against(released, "decoy")
        if isinstance(train, PatientView) and rows <= len(decoy.synthetic):
            # Histories are slow to draw, so some of the decoy's serve again.
            some = stream(seed, "audit").permutation(len(decoy.synthetic))[:rows]
            return Comparison(
                train, decoy.synthetic.take(some), holdout, final.roles, final.seed
            ), decoy
        return against(rows, "audit"), decoy
