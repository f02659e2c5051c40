"""Whether work done on the synthetic rows gives the answers that the real rows give."""

from manikin.evaluation.utility import prediction, regression, survival, table_one, transfer

METRICS = (
    *prediction.METRICS,
    *table_one.METRICS,
    *regression.METRICS,
    *survival.METRICS,
    *transfer.METRICS,
)
