"""Still and animated images, with their metadata, read and written as bands of rows."""
