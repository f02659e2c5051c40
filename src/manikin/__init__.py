"""Manikin makes health data safe to share, and shows the evidence."""
