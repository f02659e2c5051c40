"""The neural methods. Only `training` needs PyTorch: a fitted model samples with NumPy."""
