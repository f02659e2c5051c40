"""The command line. It parses flags and prints; the work happens elsewhere."""
