"""Patients with several rows: each summed up in one row, and their histories compared."""

from manikin.evaluation.linked import histories, relations

METRICS = (*relations.METRICS, *histories.METRICS)
