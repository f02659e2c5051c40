"""Puts what de-identification did into words and figures. None of it is a patient's value."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from importlib.metadata import version

from manikin.deid.intake import Item
from manikin.deid.tables.erosion import Loss
from manikin.deid.tables.labels import Label
from manikin.deid.tables.risk import Risk
from manikin.deid.text.rewriting import UNREAD_DATE
from manikin.evaluation.finding import Detail, Finding
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.report.deid import CleanedColumn, CleanedFile, DeidSummary
from manikin.runtime.wording import counted
from manikin.studies.deid_plan import Plan

_DONE = {
    "keep": "kept as it is",
    "screen": "kept, and searched for stray identifiers",
    "text": "identifiers replaced",
    "pseudonym": "keyed pseudonym",
    "name": "replaced",
    "empty": "emptied",
    "birth year": "emptied where it shows an age over 89",
    "age": "90 stands for 90 or over",
    "postcode": "cut to a wide area",
}
_DATES = {"shift": "shifted", "month": "cut to the month", "year": "cut to the year"}


def summarise(
    plan: Plan,
    items: Sequence[Item],
    risks: Mapping[Item, Risk],
    losses: Sequence[Loss],
    counts: Counter[str],
) -> DeidSummary:
    findings = (_withheld(items), _replaced(counts), _risk(risks, plan), *_lost(losses, plan))
    settings = {"Style": plan.style, "Profile": f"{plan.profile.name}. {plan.profile.meaning}"}
    if plan.erosion:
        erosion = plan.erosion
        settings["Erosion"] = (
            f"k {erosion.k}, jitter {erosion.jitter}, relocation {erosion.relocate}"
        )
    if plan.text_model or plan.pregan:
        added = {"a Hugging Face model": plan.text_model, "PrEGAN": plan.pregan}
        settings["Added to the text engine"] = " and ".join(name for name in added if added[name])
    return DeidSummary(
        manikin=version("manikin"),
        date=date.today().isoformat(),
        verdict="fail" if any(finding.outcome == "fail" for finding in findings) else "pass",
        eroded=plan.erosion is not None,
        settings=settings,
        findings=findings,
        files=tuple(
            _file(item, plan, {loss.column: loss.how for loss in losses}) for item in items
        ),
    )


def _file(item: Item, plan: Plan, eroded: Mapping[str, str]) -> CleanedFile:
    sheets = () if item.refusal else reversed(item.sheets.values())
    return CleanedFile(
        name=item.shown,
        form=item.form,
        refusal=item.refusal,
        notes=tuple(item.notes),
        boxes=len(item.image.boxes) if item.image else 0,
        columns=tuple(
            CleanedColumn(
                item.records.shown(name) if item.records else name,
                "vulnerable" if label.is_vulnerable else "primary",
                label.what,
                label.reason,
                _done(label, plan, eroded.get(name)),
            )
            for sheet in sheets
            for name, label in sheet.labels.items()
        ),
    )


def _done(label: Label, plan: Plan, eroded: str | None) -> str:
    dates = (
        "year"
        if label.what == "date of birth" and plan.profile.dates != "shift"
        else plan.profile.dates
    )
    done = _DONE.get(label.action, _DATES[dates])
    if label.action == "count of days" and dates != "shift":
        done = _DONE["empty"]
    if label.what == "date of birth":
        done += f", and {_DONE['birth year']}"
    return f"{done}; then {eroded}" if eroded else done


def _withheld(items: Sequence[Item]) -> Finding:
    count = sum(bool(item.refusal) for item in items)
    things = "files and sheets" if len({item.relative for item in items}) < len(items) else "files"
    return Finding(
        name="files_withheld",
        title="Files withheld",
        area="privacy",
        value=count,
        limit=0,
        outcome="fail" if count else "pass",
        reason=f"{len(items) - count:,} of {len(items):,} {things} were cleaned and released.",
    )


def _replaced(counts: Counter[str]) -> Finding:
    sorts = tuple((sort, n) for sort, n in counts.most_common() if sort != UNREAD_DATE)
    total = sum(count for _, count in sorts)
    reason = f"Identifiers replaced in text: {total:,}."
    if unread := counts[UNREAD_DATE]:
        reason += (
            f" Dates that became [DATE], being 90 years old or open to doubt: {unread:,}."
            " --date-order settles one such as 03/04/2021."
        )
    return Finding(
        name="identifiers_replaced",
        title="Identifiers in text",
        area="privacy",
        value=total,
        reason=reason,
        reading="It counts what was found, and cannot count what was missed. Read a sample.",
        details=(Detail("By sort", ("Sort", "Found"), sorts),) if sorts else (),
    )


def _risk(risks: Mapping[Item, Risk], plan: Plan) -> Finding:
    name, title = "reidentification_risk", "Remaining risk of re-identification"
    if not risks:
        reason = "No table has a column that a stranger could know, such as age. --keys names some."
        return Finding(name=name, title=title, area="privacy", status="skipped", reason=reason)
    worst = max(risks.values(), key=lambda risk: risk.mean)
    header = (
        "Table",
        "Keys",
        "Patients",
        "k",
        "Alone",
        f"In groups under {MIN_PATIENTS}",
        "Mean risk",
    )
    rows = tuple(
        (
            item.shown,
            ", ".join(r.keys),
            r.patients,
            r.k,
            r.alone,
            r.in_small_groups,
            r.mean,
        )
        for item, r in sorted(risks.items(), key=lambda pair: -pair[1].mean)
    )
    return Finding(
        name=name,
        title=title,
        area="privacy",
        value=worst.mean,
        limit=1 / plan.erosion.k if plan.erosion else None,
        outcome=None if plan.erosion is None else "pass" if worst.k >= plan.erosion.k else "fail",
        reason=f"On {', '.join(worst.keys)}, {worst.alone:.1%} of patients are alone, and the "
        f"smallest group has {worst.k}.",
        reading="The mean chance of picking out a patient whom one knows to be in the table, and "
        "whose keys one knows. Other columns, other tables and notes can only add to it.",
        remedy="--erode blurs a table to a stated k."
        if worst.k < MIN_PATIENTS and not plan.erosion
        else "",
        details=(Detail("By table", header, rows),),
    )


def _lost(losses: Sequence[Loss], plan: Plan) -> Iterator[Finding]:
    if plan.erosion is None:
        return
    ranked = sorted(losses, key=lambda loss: -loss.lost)
    mean = sum(loss.lost for loss in losses) / max(len(losses), 1)
    rows = tuple((loss.column, loss.how, loss.changed, loss.lost) for loss in ranked)
    yield Finding(
        name="erosion_loss",
        title="What erosion lost",
        value=mean,
        reason=f"{counted(len(losses), 'column')} changed, losing {mean:.1%} of the detail on "
        "average.",
        reading="A generalised cell loses the share of the column's range or labels that it spans. "
        "A jittered column loses its root mean square change, in standard deviations, and a "
        "suppressed one the share of its cells that are gone.",
        details=(Detail("By column", ("Column", "How", "Cells changed", "Lost"), rows),),
    )
