"""A privacy check: trials on one split of the patients or on many, reported as one finding."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace

from scipy import special

from manikin.evaluation.comparison import Comparison
from manikin.evaluation.disclosure.estimates import Estimate, pool
from manikin.evaluation.finding import Cell, Detail, Finding
from manikin.evaluation.runner import Metric
from manikin.evaluation.scales import Scale, scale_of
from manikin.evaluation.uncertainty import Z
from manikin.evaluation.wording import detail, percent

_HEADER = ("Training patients", "95% from", "95% to", "Held-out patients", "Guessing")
_MOST_ROWS = 15


@dataclass(frozen=True)
class Trials:
    judged: Mapping[str, Estimate]  # by label; the worst of them is the check's figure
    shown: Mapping[str, Estimate] = field(default_factory=dict)
    basis: str = ""
    cause: str = ""  # what kind of patient is exposed
    details: tuple[Detail, ...] = ()


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    reading: str
    sentence: str  # the reason, with {label}, {members} and {controls} to fill in
    run: Callable[[Comparison], Trials]

    @property
    def metric(self) -> Metric:
        return self.metric_of(lambda comparison: [self.run(comparison)])

    def metric_of(self, trials: Callable[[Comparison], Sequence[Trials]]) -> Metric:
        def measure(comparison: Comparison) -> Finding:
            return self.finding(trials(comparison))

        return Metric(self.name, self.title, "privacy", self.reading, measure, True)

    def finding(self, splits: Sequence[Trials]) -> Finding:
        scale = scale_of(self.name)
        judged = _pooled([split.judged for split in splits], scale)
        shown = _pooled([split.shown for split in splits], Scale.EXCESS)
        ranked = sorted(judged.items(), key=lambda row: -scale.score(row[1].high, row[1].controls))
        label, worst = ranked[0]
        worst = worst_of(worst, len(judged))
        rows: Iterable[list[Cell]] = (
            [name, *(round(float(share), 3) for share in astuple(row))]
            for name, row in [*ranked[:_MOST_ROWS], *shown.items()]
        )
        repeats = f"The mean of {len(splits)} random splits." if len(splits) > 1 else ""
        value, low, high, chance, guess = (round(float(share), 12) for share in astuple(worst))
        return Finding(
            value=value,
            interval=(low, high),
            reference=chance,
            baseline=guess,
            reason=self.sentence.format(
                label=label,
                members=percent(worst.members),
                controls=percent(worst.controls),
            ),
            remedy=next((split.cause for split in splits if split.cause), ""),
            basis=f"{splits[0].basis} {repeats}".strip(),
            details=(detail(self.title, ("Trial", *_HEADER), rows), *splits[0].details),
        )


def _pooled(splits: Sequence[Mapping[str, Estimate]], scale: Scale) -> dict[str, Estimate]:
    labels = dict.fromkeys(label for split in splits for label in split)
    return {
        label: pool([split[label] for split in splits if label in split], scale) for label in labels
    }


def worst_of(estimate: Estimate, trials: int) -> Estimate:
    """The worst of many looks bad by luck, so its lower bound takes Bonferroni's correction."""
    widening = special.ndtri(1 - 0.025 / trials) / Z
    low = estimate.members - (estimate.members - estimate.low) * widening
    return replace(estimate, low=max(low, 0.0))
