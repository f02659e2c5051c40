"""Tables and records: each column is labelled, and then cleaned as its label says."""
