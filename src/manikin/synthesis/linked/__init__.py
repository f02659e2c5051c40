"""Patients over time, and linked tables. See docs/over-time.md."""
