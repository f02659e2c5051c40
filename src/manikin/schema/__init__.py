"""What a table holds: the kinds of its columns, its patients and its rules."""
