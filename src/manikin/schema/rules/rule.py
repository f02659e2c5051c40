"""A rule: an expression that is true of every row."""

import msgspec


class Rule(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    holds: str
    reason: str = ""
