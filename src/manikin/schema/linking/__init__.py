"""Finds how tables hang together, and whose each row is."""
