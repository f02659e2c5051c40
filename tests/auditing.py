"""Privacy audits of the invented ward."""

import numpy as np
import polars as pl
from ward import table, ward

from manikin.evaluation import attacks, disclosure
from manikin.evaluation.comparison import Comparison, Roles
from manikin.evaluation.policy import load_policy
from manikin.evaluation.runner import run_metrics
from manikin.evaluation.verdict import judge

METRICS = (*attacks.METRICS, *disclosure.METRICS)


def population(rows, seed):
    """The ward with two laboratory values, so that a row is as particular as a real one."""
    random = np.random.default_rng([seed, 1])
    results = random.lognormal(4, 0.6, (2, rows)).round(1)
    return ward(rows, seed).with_columns(ferritin=results[0], lipase=results[1])


def planted(leak, make=population, rows=1000, held=1000, seed=0, roles=None, **schema):
    train = table(make(rows, 3 * seed), **schema)
    fresh = table(make(rows, 3 * seed + 1), train)
    holdout = table(make(held, 3 * seed + 2), train) if held else None
    synthetic = leak(train, fresh, np.random.default_rng(seed))
    return Comparison(train, synthetic, holdout, roles or Roles(), seed)


def measured(comparison, *names):
    metrics = [metric for metric in METRICS if not names or metric.name in names]
    return {finding.name: finding for finding in run_metrics(metrics, comparison)}


def privacy(comparison, *names, policy="partner"):
    """The verdict on privacy, and the judged findings by name."""
    findings = list(measured(comparison, *names).values())
    judgement = judge(findings, load_policy(policy), "analysis", comparison)
    return judgement.privacy, {finding.name: finding for finding in judgement.findings}


def ticks(rows, seed, columns=6):
    """Yes-or-no columns, so that nearly every row is shared by chance."""
    random = np.random.default_rng(seed)
    risk = random.random((rows, 1))
    return pl.DataFrame(np.where(random.random((rows, columns)) < risk, "yes", "no"))
