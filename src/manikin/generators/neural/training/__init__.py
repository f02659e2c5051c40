"""All that needs PyTorch: one loop, shared parts, and one file a method."""
