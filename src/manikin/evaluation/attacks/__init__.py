"""Attacks that a data owner runs on their own output, each with a control group."""

from manikin.evaluation.attacks import attribute, membership
from manikin.evaluation.attacks.cosine import COSINE
from manikin.evaluation.attacks.linkability import LINKABILITY
from manikin.evaluation.attacks.singling_out import SINGLING_OUT

CHECKS = (*membership.CHECKS, COSINE, *attribute.CHECKS, SINGLING_OUT, LINKABILITY)
METRICS = tuple(check.metric for check in CHECKS)
