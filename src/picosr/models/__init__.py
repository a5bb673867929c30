"""The model families, their file format and the catalogue."""
