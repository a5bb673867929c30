"""Table networks: deep stacks of tables small enough to sit in a vector register."""
