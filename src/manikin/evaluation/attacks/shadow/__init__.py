"""Shadow modelling: tests a method by running it many times, with and without chosen patients."""
