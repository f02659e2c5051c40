"""Alphabets for a private model. Whatever they hold was declared, or was bought from the budget."""
