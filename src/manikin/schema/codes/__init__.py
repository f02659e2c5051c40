"""Code matrices: each patient has a few out of many codes. See docs/codes.md."""
