"""What the output gives away to anyone who looks: copies, identifiers and rare values."""

from manikin.evaluation.disclosure.copies import CERTAIN_COPIES, COPIES
from manikin.evaluation.disclosure.identifiers import IDENTIFIERS
from manikin.evaluation.disclosure.rare_values import RARE_VALUES
from manikin.evaluation.disclosure.repetition import REPEATED_TABLE
from manikin.evaluation.disclosure.synthpop import DISCO, REPU

CHECKS = (COPIES, CERTAIN_COPIES, REPEATED_TABLE, IDENTIFIERS, RARE_VALUES, REPU, DISCO)
METRICS = tuple(check.metric for check in CHECKS)
