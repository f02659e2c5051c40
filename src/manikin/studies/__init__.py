"""Whole jobs: their steps in order, and the files they leave."""
