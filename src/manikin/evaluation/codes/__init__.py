"""How alike two code matrices are. See docs/codes.md."""
