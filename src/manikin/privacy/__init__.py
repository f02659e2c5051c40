"""The rules that decide what may be learned from real patients."""
