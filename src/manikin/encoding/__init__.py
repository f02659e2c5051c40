"""Real values to codes and back. Values are protected and rules are kept here, for every method."""
