"""Methods with a guarantee of differential privacy."""
