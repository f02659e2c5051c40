"""Invented notes with labelled identifiers, and the training of the tagger on them."""
