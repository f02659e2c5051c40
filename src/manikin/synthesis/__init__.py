"""The model: fit, sample, save and load."""
