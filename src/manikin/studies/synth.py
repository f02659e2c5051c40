"""The main job: fit, sample and audit, and release the data only if it passes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from manikin.evaluation import fairness
from manikin.evaluation.codes.metrics import code_metrics
from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.disclosure.copies import same_people
from manikin.evaluation.disclosure.released import release_metrics
from manikin.evaluation.linked.view import PatientView, audited_tables, row_count
from manikin.evaluation.policy import Policy, check_purpose
from manikin.evaluation.runner import run_metrics
from manikin.evaluation.splits import measure_quality, settle_privacy, split_count
from manikin.evaluation.verdict import Judgement, judge
from manikin.files.databases.address import local_path
from manikin.generators.registry import AnyGenerator
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.report.card import CARD_NAME, Provenance, file_hash, write_card
from manikin.report.private_card import write_private_card
from manikin.report.summary import closing_lines, summarise
from manikin.report.writing import write_report
from manikin.runtime.atomic import atomic_folder, check_output_folder
from manikin.runtime.errors import ManikinError
from manikin.schema.codes.unpacking import code_sets, written_kinds, written_rows
from manikin.schema.dataset import Dataset
from manikin.studies.audit import QUALITY_METRICS, Audit
from manikin.studies.choosing import Choice
from manikin.studies.inputs import Input, files_read, open_input
from manikin.studies.linked_audit import LinkedAudit, roles_within
from manikin.studies.private import on_the_ledger
from manikin.studies.release_files import read_back, write_release
from manikin.studies.roles import check_roles
from manikin.studies.synth_splits import AuditFits
from manikin.studies.training import lasting_seed, with_training
from manikin.synthesis.fitting import fit_model
from manikin.synthesis.model import Model
from manikin.synthesis.notes.template import Template
from manikin.synthesis.notes.writing import check_template


@dataclass(frozen=True, kw_only=True)
class Plan:
    choice: Choice
    policy: Policy
    purpose: str
    seed: int
    any_seed: bool = False  # whether the user left it to chance
    roles: Roles = field(default_factory=Roles)
    rows: int | None = None
    origin: str = ""
    notes: Template | None = None

    def settings(self, generator: AnyGenerator) -> dict[str, str]:
        """Those that may be shared, so not the seed."""
        roles = {
            role.capitalize().replace("_", " "): names
            if isinstance(names, str)
            else ", ".join(names)
            for role, names in asdict(self.roles).items()
            if names
        }
        noted = {"Notes": "From a template and the synthetic fields"} if self.notes else {}
        return method_settings(generator) | roles | noted


@dataclass(frozen=True, repr=False, kw_only=True)
class Synthesis(Audit):
    """Synthetic rows and their audit. In a notebook it shows as the report."""

    model: Model
    dataset: Dataset  # the synthetic rows, as text
    notes: tuple[str, ...]
    template: Template | None = None
    file: Path | None = None  # or the folder, for a folder of tables

    @property
    def data(self) -> Any:
        """The rows, if they passed: a pandas frame for pandas input, and otherwise Polars."""
        if self.verdict != "pass":
            raise ManikinError(
                f"The verdict is {self.verdict}, so the data is withheld. Print the result to see "
                "why; `.withheld` has the rows, which are not to be shared."
            )
        return self.model.typed(self.dataset, self.template)

    @property
    def withheld(self) -> Any:
        """The rows if they did not pass, and otherwise None."""
        if self.verdict == "pass":
            return None
        return self.model.typed(self.dataset, self.template)

    def __repr__(self) -> str:
        lines = [*self.notes, *closing_lines(self.summary)]
        rows = f"{_row_count(self.dataset):,} synthetic rows"
        if self.file is None:
            where = ".data" if self.verdict == "pass" else ".withheld; do not share them"
            return "\n".join([*lines, f"{rows} are in {where}."])
        if self.verdict == "pass":
            lines.append(f"Released {rows}: {self.file}, with {CARD_NAME}.")
        else:
            lines.append(f"Withheld {rows}, which are not to be shared: {self.file}.")
        report = (self.file if self.file.is_dir() else self.file.parent).parent / "report.html"
        care = " It has figures from real rows, so keep it inside." * (
            "real" in self.summary.tables
        )
        lines.append(f"The report is {report}.{care}")
        return "\n".join(lines)


def run_synth(
    data: Any, plan: Plan, reading: Mapping[str, Any], folder: Path | None, pdf: bool, force: bool
) -> Synthesis:
    """`data` is a path or a frame, and `reading` holds the options of `open_input`."""
    check_plan(plan)
    opened, inputs = open_checked(data, reading, plan.choice, plan.roles, folder, force)
    check_template(plan.notes, opened.dataset)
    generator = plan.choice.generator(opened.dataset)
    with lasting_seed(None if plan.any_seed else plan.seed, opened.dataset, generator) as seed:
        return _synthesize(opened, inputs, generator, replace(plan, seed=seed), folder, pdf)


def _synthesize(
    opened: Input,
    inputs: tuple[Path, ...],
    generator: AnyGenerator,
    plan: Plan,
    folder: Path | None,
    pdf: bool,
) -> Synthesis:
    model = fit_model(opened.dataset, generator, opened.storages, plan.seed)
    model.inputs.extend(inputs)
    if folder is None:
        result = audit_model(opened, model, model.sample_dataset(plan.rows, plan.seed), plan)[0]
        return replace(result, inputs=inputs)
    with atomic_folder(folder) as fresh:
        draft = fresh / "withheld"
        written = write_release(model, draft, plan.rows, plan.seed, plan.notes)
        released = read_back(written, opened, model, noted=plan.notes is not None)
        result, judgement, provenance = audit_model(opened, model, released, plan, written)
        if model.ledger:
            write_private_card(draft, model, provenance.rows, plan.origin)
        else:
            write_card(draft, judgement, provenance)
        write_report(result.summary, fresh, pdf)
        place = draft.rename(fresh / "release") if result.verdict == "pass" else draft
    return replace(result, inputs=inputs, file=folder / place.name / written.relative_to(draft))


def check_plan(plan: Plan) -> None:
    check_purpose(plan.purpose)
    if plan.purpose == "ml" and plan.roles.target is None:
        raise ManikinError("The purpose ml is judged on a prediction. Name a column with --target.")


def open_checked(
    data: Any,
    reading: Mapping[str, Any],
    choice: Choice,
    roles: Roles,
    folder: Path | None,
    force: bool,
) -> tuple[Input, tuple[Path, ...]]:
    """The input and the files it is read from, once the folder is known to be free to write."""
    inputs = files_read(data, reading)
    if folder is not None:
        check_output_folder(folder, force=force, inputs=inputs)
    opened = open_input(data, **reading, method=choice.fixed, named=roles.columns)
    check_roles(roles, opened.dataset)
    return opened, inputs


def method_settings(generator: AnyGenerator) -> dict[str, str]:
    given = {k: v for k, v in structs.asdict(generator).items() if k not in asdict(Roles())}
    options = {f"Option {name}": str(value) for name, value in given.items() if value is not None}
    return {"Method": generator.name, **options}


def about_input(opened: Input, seed: int) -> dict[str, Any]:
    """For the report alone: these must never reach a release."""
    path = local_path(opened.origin) if opened.origin else None
    hashed = {"Input SHA-256": file_hash(path)} if path and path.is_file() else {}
    return {"Input": opened.origin or "a data frame", **hashed, "Seed": seed}


def audit_model(
    opened: Input, model: Model, released: Dataset, plan: Plan, file: Path | None = None
) -> tuple[Synthesis, Judgement, Provenance]:
    real, synthetic = audited_tables(opened.dataset, released)
    final = Comparison(real, synthetic, None, roles_within(plan.roles, real), plan.seed)
    people = same_people(real)
    fits = AuditFits(opened, model.generator, final, people)
    splits = fits.make(range(split_count(real, people)))
    audited = splits or [final]
    privacy, count = settle_privacy(audited, fits.make, plan.policy)
    findings = [
        *privacy,
        *run_metrics(release_metrics(fits.decoys), final),
        *measure_quality((*code_metrics(real), *QUALITY_METRICS), audited),
    ]
    linked = LinkedAudit(audited, plan.roles, plan.policy, plan.purpose, final, fits.decoys)
    findings = [*linked.findings(findings), *fairness.measure(plan.roles, audited[0])]
    judgement = judge(findings, plan.policy, plan.purpose, audited[0])
    repeats = _on_repeats(real.patient_count - int(people.max()) - 1)
    if judgement.privacy != "pass":
        judgement = structs.replace(judgement, advice=(*repeats, *judgement.advice))
    about = {**about_input(opened, plan.seed), **plan.settings(model.generator)}
    if file is not None and file.is_file():
        about |= {"Synthetic table": file.name, "Synthetic SHA-256": file_hash(file)}
    elif file is not None:
        hashes = [f"{one.name}: {file_hash(one)}" for one in sorted(file.iterdir())]
        about["SHA-256 of each synthetic file"] = hashes
    about["notes"] = [*opened.notes, *repeats, *model.protections()]
    summary = with_training(linked.described(summarise(audited[0], judgement, about)), model)
    summary = structs.replace(summary, subject=_subject(final, splits, count))
    if model.ledger:
        summary = on_the_ledger(summary, model.ledger, count if splits else 0)
    provenance = Provenance(
        plan.origin,
        real.patient_count,
        {name: form.written().schema for name, form in model.body.forms().items()},
        {**plan.settings(model.generator), "Policy": judgement.policy, "Purpose": plan.purpose},
        model.protections(),
        count if splits else 0,
        _row_count(released),
    )
    return (
        Synthesis(summary, model=model, dataset=released, notes=opened.notes, template=plan.notes),
        judgement,
        provenance,
    )


def _row_count(dataset: Dataset) -> int:
    return sum(map(written_rows, dataset.tables.values()))


def _on_repeats(rows: int) -> list[str]:
    if rows < MIN_PATIENTS:
        return []
    return [
        f"{rows:,} input rows repeat another too exactly for chance, so the audit took them for "
        "the same patient. Repeats give those patients extra weight: remove them."
    ]


def _subject(final: Comparison, splits: Sequence[Comparison], count: int) -> str:
    unit = "patients" if code_sets(final.real.schema) else "rows"
    size = f"{unit} in {len(written_kinds(final.real.schema)):,} columns"
    if isinstance(final.synthetic, PatientView):
        size = f"patients with {row_count(final.synthetic):,} rows"
    made = (
        f"{len(final.synthetic):,} synthetic {size}, learned from {final.real.patient_count:,} "
        "real patients."
    )
    if not splits:
        return made
    fits = f"{count} fits, each" if count > 1 else "a fit"
    return (
        f"{made} Checks that name the released file were run on it. The others come from {fits} "
        f"to {splits[0].real.patient_count:,} of the patients, with the rest held out."
    )
