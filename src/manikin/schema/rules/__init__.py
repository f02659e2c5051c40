"""Rules between columns: their language, and how they are found in data."""
