"""The local page of `manikin ui`. It gathers files and choices, and runs the commands."""
