"""Cohorts from published figures, and clinicians' ratings of them."""
