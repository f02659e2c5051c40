"""What a guarantee of differential privacy changes in a study: its method and its report."""

from collections.abc import Mapping

from msgspec import structs

from manikin.evaluation.finding import Detail, Finding
from manikin.evaluation.wording import figure
from manikin.generators.private.base import PrivateGenerator
from manikin.generators.registry import METHODS, AnyGenerator, make_generator
from manikin.privacy.ledger import Ledger
from manikin.report.summary import Summary
from manikin.runtime.errors import ManikinError

BEST_METHOD = "aim"


def private_generator(
    method: str | None, options: Mapping[str, object], epsilon: float | None, delta: float | None
) -> AnyGenerator | None:
    """None where neither a budget nor a private method was asked for."""
    private = [name for name, one in METHODS.items() if issubclass(one, PrivateGenerator)]
    budget = {"epsilon": epsilon, "delta": delta}
    budget = {name: value for name, value in budget.items() if value is not None}
    if not budget and method not in private:
        return None
    if method in METHODS and method not in private:
        raise ManikinError(
            f"The method {method} has no guarantee of differential privacy, so it takes no "
            f"--epsilon or --delta. Leave out --method, or choose from {', '.join(private)}."
        )
    generator = make_generator(method or BEST_METHOD, {**options, **budget})
    assert isinstance(generator, PrivateGenerator)
    generator.checked_epsilon()
    return generator


def ledger_lines(ledger: Ledger) -> list[str]:
    """For a terminal."""
    spending = ", ".join(f"{e.purpose.lower()} {e.rho / ledger.rho:.0%}" for e in ledger.entries)
    return [
        f"It is differentially private with {ledger.claim}, so even that count has noise.",
        ledger.meaning,
        f"The budget went on: {spending}.",
    ]


def on_the_ledger(summary: Summary, ledger: Ledger, audit_fits: int) -> Summary:
    """A release that hung on the audit would itself tell something about the real rows."""
    finding = Finding(
        name="privacy_ledger",
        title="The privacy budget",
        area="privacy",
        outcome="pass" if ledger.spent <= ledger.rho else "fail",
        value=ledger.spent / ledger.rho,
        limit=1.0,
        limit_source="the budget that was asked for",
        reason=f"The model is differentially private with {ledger.claim}. {ledger.meaning}",
        reading="The share of the budget that was spent.",
        details=(Detail("The ledger", *ledger.table()),),
    )
    advice = [
        f"Released on the ledger, with {ledger.claim}. {ledger.meaning}",
        f"The audit had no say. Its own verdict would be {summary.verdict}.",
    ]
    if any(f.outcome == "fail" and f.area != "privacy" for f in summary.findings):
        advice.append(
            "The noise has cost likeness. Declare bounds and levels in a schema, keep fewer "
            "columns, or weigh a larger ε with `manikin tradeoff`. Each release adds its ε."
        )
    if audit_fits:
        advice.append(several_models(1 + audit_fits, (1 + audit_fits) * ledger.epsilon))
    return structs.replace(
        summary,
        verdict=finding.outcome,
        meaning="The release rests on its guarantee of differential privacy. The other checks read "
        "real rows outside the budget, and are for your information only.",
        unfit_for=tuple(use for use in summary.unfit_for if not use.startswith("Release under")),
        advice=tuple(advice),
        findings=(finding, *summary.findings),
    )


def against_the_claim(summary: Summary, epsilon: float, models: int) -> Summary:
    """An attack that proves a larger epsilon than is claimed has found a fault."""
    bound = summary.finding("epsilon_model").value or 0.0
    broken = bound > epsilon
    finding = Finding(
        name="epsilon_claim",
        title="Empirical ε against the claim",
        area="privacy",
        outcome="fail" if broken else "pass",
        value=bound,
        limit=epsilon,
        limit_source="the ε that each model claims",
        reason=f"The attacks show an ε of at least {figure(bound)}, which is "
        f"{'above' if broken else 'within'} the claimed {epsilon:g}.",
        reading="A figure above the claim means that the guarantee is broken.",
    )
    return structs.replace(
        summary,
        verdict="fail" if broken else summary.verdict,
        meaning="The guarantee is broken. Release nothing." if broken else summary.meaning,
        worst=(finding.name, *summary.worst),
        advice=(finding.reason, *summary.advice, several_models(models, models * epsilon)),
        findings=(finding, *summary.findings),
    )


def several_models(count: int, total: float) -> str:
    return (
        f"This command fitted {count:,} private models, with a summed ε of {total:g}. No ε covers "
        "this report, which also reads real rows directly: keep it inside."
    )
