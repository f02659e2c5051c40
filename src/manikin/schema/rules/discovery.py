"""Finds the rules that a table keeps."""

from manikin.schema.dataset import Table
from manikin.schema.rules.rule import Rule


def discover_rules(table: Table) -> tuple[Rule, ...]:
    return ()
