"""How each kind of column is recognised from its cells and its header."""
