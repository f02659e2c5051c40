"""One summary, rendered as HTML, PDF and JSON, and the data card."""
