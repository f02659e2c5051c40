"""Notes about synthetic patients, written from a template."""
