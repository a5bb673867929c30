"""Demosaicing models: from a Bayer mosaic to red, green and blue at every pixel."""
