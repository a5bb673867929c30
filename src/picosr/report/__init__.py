"""Tables, plots and comparison sheets."""
