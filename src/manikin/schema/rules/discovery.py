"""Finds the rules that a table keeps: on a sample first, and then confirmed on every row."""

import re

from manikin.runtime.parallel import one_blas_thread, parallel_map
from manikin.schema.dataset import Table
from manikin.schema.rules.check import broken_rows
from manikin.schema.rules.evidence import Proposal, gather_evidence
from manikin.schema.rules.find_exclusions import find_exclusions
from manikin.schema.rules.find_formulas import find_formulas
from manikin.schema.rules.find_mappings import find_mappings
from manikin.schema.rules.find_orderings import find_orderings
from manikin.schema.rules.forms import dependence
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import columns_in, parse

_LIMIT = re.compile(r"^if .* [<>]=? \S+( then .*)?$")
_MOST_PAST_A_LIMIT = 20


def discover_rules(table: Table) -> tuple[Rule, ...]:
    evidence = gather_evidence(table)
    finders = find_formulas, find_mappings, find_orderings
    formulas, mappings, orderings = parallel_map(lambda find: find(evidence), finders)
    formulas, mappings = _reconcile(formulas, mappings)
    settled = {_columns(proposal.rule) for proposal in (*formulas, *mappings)}
    orderings = [proposal for proposal in orderings if _columns(proposal.rule) not in settled]
    settled |= {_columns(proposal.rule) for proposal in orderings}
    with one_blas_thread():
        exclusions = find_exclusions(evidence, settled)
    rules = []
    for proposal in (*formulas, *mappings, *orderings, *exclusions):
        broken = int(broken_rows(proposal.rule, table).sum())
        if broken <= _most_slips(proposal, table):
            note = " A few real rows break it, as typing errors would." if broken else ""
            rules.append(Rule(proposal.rule.holds, proposal.rule.reason + note))
    return tuple(rules)


def _most_slips(proposal: Proposal, table: Table) -> float:
    """Many rows past a limit are the tail of a distribution, however small a part of the table."""
    most = max(proposal.tolerance * len(table), 1)
    return min(most, _MOST_PAST_A_LIMIT) if _LIMIT.search(proposal.rule.holds) else most


def _reconcile(
    formulas: list[Proposal], mappings: list[Proposal]
) -> tuple[list[Proposal], list[Proposal]]:
    """A column can follow only one rule. A look-up from a free column gives its exact values."""
    computed = {_result(proposal) for proposal in formulas}
    restated = {_columns(proposal.rule) for proposal in formulas}
    mappings = [
        proposal
        for proposal in mappings
        if _columns(proposal.rule) not in restated and not _columns(proposal.rule) <= computed
    ]
    mapped = {_result(one) for one in mappings if one.rule.holds.startswith("determines")}
    return [proposal for proposal in formulas if _result(proposal) not in mapped], mappings


def _result(proposal: Proposal) -> str | None:
    found = dependence(proposal.rule.holds)
    return found.column if found else None


def _columns(rule: Rule) -> frozenset[str]:
    return frozenset(columns_in(parse(rule.holds)))
