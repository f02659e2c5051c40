"""Causal generation by the names of columns: the graph, its file, fairness and interventions."""
