"""Finding and replacing the identifiers in free text."""
