"""Files that hold a Bayer mosaic: stored as an image, dumped with no header, or in a camera's raw format."""
