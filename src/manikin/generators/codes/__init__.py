"""The default method for code matrices. See docs/codes.md."""
