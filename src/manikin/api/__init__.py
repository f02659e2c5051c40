"""The Python interface, which mirrors the commands."""
