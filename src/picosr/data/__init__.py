"""Data sets, pairs, patches and degradations, for training and scoring alike. It is all NumPy."""
