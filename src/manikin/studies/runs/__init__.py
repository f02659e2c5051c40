"""A whole study from one file, with finished steps kept."""
