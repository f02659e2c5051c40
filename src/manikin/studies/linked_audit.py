"""Adds each table's own checks to an audit of whole patients, and keeps the worst of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from manikin.evaluation import attacks, disclosure, fidelity, linked, utility
from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.disclosure.copies import CERTAIN_COPIES, COPIES
from manikin.evaluation.disclosure.identifiers import IDENTIFIERS
from manikin.evaluation.disclosure.released import release_metrics
from manikin.evaluation.finding import Finding
from manikin.evaluation.linked.view import PatientView, row_count
from manikin.evaluation.policy import Policy
from manikin.evaluation.runner import run_metrics
from manikin.evaluation.splits import measure_privacy, measure_quality
from manikin.evaluation.verdict import judge
from manikin.evaluation.wording import detail
from manikin.report.summary import Size, Summary, concern, describe_variables
from manikin.runtime.progress import track
from manikin.schema.dataset import Table

_WHOLE = "whole patients"
# Of whole patients these would judge summaries that Manikin made, and not the user's columns.
_BY_TABLE = ("column_distance", "pair_distance", "broken_rules")
_ROW_CHECKS = (COPIES, CERTAIN_COPIES, IDENTIFIERS)


@dataclass(frozen=True)
class LinkedAudit:
    """It changes nothing where the splits are of one row a patient."""

    splits: Sequence[Comparison]
    roles: Roles
    policy: Policy
    purpose: str
    final: Comparison | None = None  # the release, in `synth`
    decoys: Sequence[Comparison] = ()

    def findings(self, of_patients: Sequence[Finding]) -> list[Finding]:
        if not isinstance(self.splits[0].real, PatientView):
            return list(of_patients)
        names = list(self._view.outlines)
        parts = {_WHOLE: self._judged(of_patients, self.splits[0])}
        for name in track(names, "Auditing each table", len(names)):
            parts[name] = self._judged(
                self._of_table(name), _rows(self.splits[0], name, self.roles)
            )
        for name in sorted(self._view.source.tables.keys() - names):
            if failed := self._of_dictionary(name):
                parts[name] = failed
        merged = [self._merged(finding.name, parts) for finding in of_patients]
        return [*merged, *run_metrics(linked.METRICS, self.splits[0])]

    def described(self, summary: Summary) -> Summary:
        """With the tables' own rows and columns in place of the summaries."""
        if not isinstance(self.splits[0].real, PatientView):
            return summary
        lead, names = self.splits[0], list(self._view.outlines)
        variables = [
            structs.replace(variable, name=f"{name}: " * (len(names) > 1) + variable.name)
            for name in names
            for rows in [_rows(lead, name, self.roles)]
            for variable in describe_variables(
                rows, run_metrics(fidelity.distances.METRICS[:1], rows)
            )
        ]
        variables.sort(key=lambda variable: (variable.reference or 0) - (variable.distance or 0))
        groups = {"real": lead.real, "synthetic": lead.synthetic, "holdout": lead.holdout}
        sizes = {name: Size(row_count(view), len(view)) for name, view in groups.items() if view}
        return structs.replace(summary, variables=tuple(variables), tables=sizes)

    @property
    def _view(self) -> PatientView:
        assert isinstance(self.splits[0].real, PatientView)
        return self.splits[0].real

    def _is_main(self, name: str) -> bool:
        """Whether it gets every check: a lone table, or one with columns that the user named."""
        view = self._view
        varying = set(self.roles.columns) - set(view.schema.columns)
        return len(view.outlines) == 1 or bool(
            varying & set(view.source.tables[name].frame.columns)
        )

    def _of_table(self, name: str) -> list[Finding]:
        splits = [_rows(split, name, self.roles) for split in self.splits]
        splits = [split for split in splits if len(split.real) and len(split.synthetic)]
        if not splits:
            return []
        is_main = self._is_main(name)
        quality = [
            m for m in (*fidelity.METRICS, *utility.METRICS) if is_main or m.name in _BY_TABLE
        ]
        checks = (*attacks.CHECKS, *disclosure.CHECKS) if is_main else _ROW_CHECKS
        found = [*measure_privacy(splits, checks), *measure_quality(quality, splits)]
        if self.final is not None:
            decoys = [_rows(decoy, name, self.roles) for decoy in self.decoys]
            # A table with few kinds of row matches by chance. Whole patients show a copied one.
            metrics = [m for m in release_metrics(decoys) if is_main or m.name != "released_table"]
            found += run_metrics(metrics, _rows(self.final, name, self.roles))
        return found

    def _of_dictionary(self, name: str) -> dict[str, Finding]:
        """Its rows are meant to be copied, so only real identifiers count against it."""
        rows = replace(_rows(self.final or self.splits[0], name, self.roles), holdout=None)
        found = self._judged(run_metrics([IDENTIFIERS.metric], rows), rows)
        return {title: finding for title, finding in found.items() if finding.outcome == "fail"}

    def _judged(self, findings: Sequence[Finding], of: Comparison) -> dict[str, Finding]:
        judged = judge(findings, self.policy, self.purpose, of).findings
        return {finding.name: finding for finding in judged[: len(findings)]}

    def _merged(self, name: str, parts: Mapping[str, Mapping[str, Finding]]) -> Finding:
        whole = parts[_WHOLE][name]
        # A table with nothing to measure has no say, but whole patients must always be checked.
        own = {part: found[name] for part, found in parts.items() if name in found}
        own = {part: finding for part, finding in own.items() if finding.status != "skipped"}
        fails = any(finding.outcome == "fail" for finding in own.values())
        if whole.status == "skipped" and not fails and (whole.area == "privacy" or not own):
            return whole
        if name in _BY_TABLE and len(own) > (_WHOLE in own):
            own.pop(_WHOLE, None)
        if not any(finding.outcome for finding in own.values()):
            # Survival and regression count patients; the rest is best said of the rows themselves.
            part = next(iter(own) if whole.area == "usefulness" else reversed(own))
            return _said_of(part, own[part]) if len(parts) > 2 else own[part]
        ranked = sorted(own, key=lambda part: concern(own[part]))
        shown = {part: part if len(parts) > 2 or part == _WHOLE else "single rows" for part in own}
        rows = [(shown[p], own[p].value, own[p].reference, own[p].outcome) for p in ranked]
        table = detail("Each part, worst first", ("Part", "Figure", "Reference", "Outcome"), rows)
        worst = own[ranked[0]]
        worst = structs.replace(
            worst, details=(table, *worst.details), outcome=None, limit=None, remedy=""
        )
        return _said_of(shown[ranked[0]], worst)


def roles_within(roles: Roles, table: Table) -> Roles:
    """Without the columns that this table lacks."""
    has = table.schema.columns.__contains__
    survives = has(roles.time) and has(roles.event)
    lists: dict[str, Any] = {
        name: tuple(filter(has, value))
        for name, value in vars(roles).items()
        if isinstance(value, tuple) and name != "reference"
    }
    return replace(
        roles,
        target=roles.target if has(roles.target) else None,
        time=roles.time if survives else None,
        event=roles.event if survives else None,
        **lists,
    )


def _rows(comparison: Comparison, name: str, roles: Roles) -> Comparison:
    return comparison.once(_table_comparison, comparison, name, roles)


def _table_comparison(comparison: Comparison, name: str, roles: Roles) -> Comparison:
    def rows(view: Table) -> Table:
        assert isinstance(view, PatientView)
        return view.dataset.tables[name]

    real, holdout = rows(comparison.real), comparison.holdout and rows(comparison.holdout)
    return Comparison(
        real,
        rows(comparison.synthetic),
        holdout or None,
        roles_within(roles, real),
        comparison.seed,
    )


def _said_of(part: str, finding: Finding) -> Finding:
    return structs.replace(finding, reason=f"For {part}: {finding.reason}")
