"""The audit of any tool's synthetic table, or of a second real one."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from manikin.evaluation import attacks, disclosure, fairness, fidelity, utility
from manikin.evaluation.codes.metrics import code_metrics
from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.finding import Finding, Outcome
from manikin.evaluation.linked.view import audited_like, audited_tables
from manikin.evaluation.policy import check_purpose, load_policy
from manikin.evaluation.runner import run_metrics
from manikin.evaluation.verdict import Judgement, judge
from manikin.evaluation.wording import listed
from manikin.files.databases.address import local_path, shown
from manikin.files.folders import holds_tables, read_tables
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.report.card import file_hash
from manikin.report.summary import Summary, closing_lines, summarise
from manikin.report.writing import to_html, write_report
from manikin.runtime.atomic import atomic_folder, check_output_folder
from manikin.runtime.errors import ManikinError
from manikin.runtime.randomness import choose_seed
from manikin.schema.dataset import LONE_TABLE, Dataset, Table
from manikin.studies.inputs import Input, files_read, open_input, read_like
from manikin.studies.linked_audit import LinkedAudit, roles_within
from manikin.studies.linked_matching import match_tables
from manikin.studies.matching import keep_columns, match_columns
from manikin.studies.roles import check_roles

QUALITY_METRICS = (*fidelity.METRICS, *utility.METRICS)


@dataclass(frozen=True, repr=False)
class Audit:
    """The result of an audit. In a notebook it shows as the report."""

    summary: Summary
    inputs: tuple[Path, ...] = ()

    @property
    def verdict(self) -> Outcome:
        return self.summary.verdict

    @property
    def findings(self) -> dict[str, Finding]:
        return {finding.name: finding for finding in self.summary.findings}

    def save(self, folder: str | PathLike[str], *, pdf: bool = False, force: bool = False) -> None:
        """Write report.html, report.json and, if asked, report.pdf."""
        check_report_folder(Path(folder), force, self.inputs)
        with atomic_folder(Path(folder)) as fresh:
            write_report(self.summary, fresh, pdf)

    def __repr__(self) -> str:
        return "\n".join(closing_lines(self.summary))

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles out of the notebook.
        page, style = escape(to_html(self.summary)), "width:100%;height:820px;border:0"
        return f'<iframe title="Audit report" sandbox style="{style}" srcdoc="{page}"></iframe>'


def check_report_folder(folder: Path, force: bool, inputs: tuple[Path, ...]) -> None:
    if any((folder / name).exists() for name in ("release", "withheld")):
        raise ManikinError(f"{folder} holds a release and its own report. Choose another folder.")
    check_output_folder(folder, force=force, inputs=inputs)


def measure(comparison: Comparison) -> list[Finding]:
    quality = *code_metrics(comparison.real), *QUALITY_METRICS
    return run_metrics((*attacks.METRICS, *disclosure.METRICS, *quality), comparison)


def run_audit(
    real: Any,
    synthetic: Any,
    holdout: Any,
    *,
    roles: Roles,
    policy: str | PathLike[str],
    purpose: str,
    seed: int,
    reading: Mapping[str, Any],
) -> Audit:
    """Each table is a path or a frame. `reading` holds the options of `open_input` for the real."""
    limits, purpose = load_policy(str(policy)), check_purpose(purpose)
    opened = open_input(real, **reading, named=roles.columns)
    check_roles(roles, opened.dataset)
    compare = _compare_linked if opened.dataset.places else _compare
    tables, unmatched, notes = compare(opened, synthetic, holdout, roles)
    notes, sources = [*opened.notes, *notes], opened.files
    del opened  # with the columns that were left out
    comparison = _comparison(tables, roles, choose_seed(seed))
    linked = LinkedAudit([comparison], roles, limits, purpose)
    findings = [*linked.findings(measure(comparison)), *fairness.measure(roles, comparison)]
    judgement = judge(findings, limits, purpose, comparison)
    if unmatched:
        judgement = _withhold(judgement, unmatched)
    given = {"Real table": real, "Synthetic table": synthetic, "Holdout": holdout}
    named = {label: data for label, data in given.items() if isinstance(data, str | PathLike)}
    about: dict[str, Any] = {label: shown(data) for label, data in named.items()}
    if (path := local_path(synthetic)) and path.is_file():
        about["Synthetic SHA-256"] = file_hash(path)
    about |= {
        name.capitalize().replace("_", " "): role for name, role in asdict(roles).items() if role
    }
    about |= {"Seed": seed, "notes": notes}
    others = (*files_read(synthetic, {}), *files_read(holdout, {}))
    return Audit(linked.described(summarise(comparison, judgement, about)), (*sources, *others))


# The real, synthetic and held-out data; what in the synthetic has no real counterpart; and notes.
_Matched = tuple[list[Dataset], list[str], list[str]]


def _comparison(datasets: list[Dataset], roles: Roles, seed: int) -> Comparison:
    real, synthetic = audited_tables(datasets[0], datasets[1])
    holdout = audited_like(real, datasets[2]) if len(datasets) > 2 else None
    if holdout is not None:
        _check_apart(real, holdout)
    for what, table in (("real table", real), ("synthetic table", synthetic), ("holdout", holdout)):
        if table is not None and table.patient_count < MIN_PATIENTS:
            raise ManikinError(f"The {what} has under {MIN_PATIENTS} patients. Give more rows.")
    return Comparison(real, synthetic, holdout, roles_within(roles, real), seed)


def _compare_linked(opened: Input, synthetic: Any, holdout: Any, _: Roles) -> _Matched:
    matches = []
    for what, data in (("synthetic data", synthetic), ("holdout", holdout)):
        if data is not None and not holds_tables(data):
            raise ManikinError(
                f"The real data has several tables. Give the {what} as a folder too."
            )
        if data is not None:
            matches.append(match_tables(opened, read_tables(data), what))
    notes = [note for match in matches for note in match.notes]
    return [opened.dataset, *(match.dataset for match in matches)], matches[0].unmatched, notes


def _compare(opened: Input, synthetic: Any, holdout: Any, roles: Roles) -> _Matched:
    whole = opened.dataset.table
    source = read_like(synthetic, whole.schema, "synthetic table")
    match = match_columns(whole, opened.storage, source, "synthetic table")
    real = keep_columns(whole, list(match.names))
    if absent := [name for name in roles.columns if name not in match.names]:
        raise ManikinError(f"The synthetic table lacks {listed(absent)}. Name other columns.")
    tables = [real, match.table(real)]
    if holdout is not None:
        held = match_columns(
            real, opened.storage, read_like(holdout, real.schema, "holdout"), "holdout"
        )
        if absent := [name for name in match.names if name not in held.names]:
            raise ManikinError(f"The holdout lacks {listed(absent)}. Give it the real columns.")
        tables.append(held.table(real))
        match.notes.extend(held.notes)
    return [Dataset({LONE_TABLE: table}) for table in tables], match.unmatched, match.notes


def _check_apart(real: Table, holdout: Table) -> None:
    """A control group that the generator saw would hide its leaks."""
    remedy = "Hold out other patients, whom the generator never saw."
    key = real.schema.patient
    if key:
        shared = holdout.frame[key].is_in(real.frame[key].drop_nulls().implode())
        if shared.any():
            raise ManikinError(f"The holdout shares patients' keys with the real table. {remedy}")
    ours, theirs = (table.frame.hash_rows() for table in (real, holdout))
    # A fresh row is among the real ones as often as a real row is among the others.
    chance = ours.is_duplicated().to_numpy().mean()
    noise = np.sqrt(2 * chance * (1 - chance) / min(len(real), len(holdout)))
    if theirs.is_in(ours.implode()).to_numpy().mean() > chance + 4 * noise + 0.05:
        raise ManikinError(f"The holdout repeats rows of the real table. {remedy}")


def _withhold(judgement: Judgement, unmatched: list[str]) -> Judgement:
    """A column that was never checked could hold anything, so the table cannot pass."""
    finding = Finding(
        name="unmatched_columns",
        title="Columns that were not checked",
        area="privacy",
        status="skipped",
        outcome="inconclusive",
        reason=f"The real table has no counterpart of {listed(unmatched)}, so they could hold"
        " anything.",
        remedy="Remove them from the synthetic table, or give them the real columns' names.",
    )
    return structs.replace(
        judgement,
        verdict="fail" if judgement.verdict == "fail" else "inconclusive",
        privacy="fail" if judgement.privacy == "fail" else "inconclusive",
        findings=(finding, *judgement.findings),
        fit_for=(),
        advice=(*judgement.advice, f"{finding.title}: {finding.remedy}"),
    )
