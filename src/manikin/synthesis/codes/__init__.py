"""Models of code matrices. See docs/codes.md."""
