"""Makers of cells that stand in for identifiers, and can never be one of the real ones."""
