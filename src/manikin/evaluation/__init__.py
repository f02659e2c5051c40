"""Measures of fidelity, usefulness and privacy, and the verdict on them."""
