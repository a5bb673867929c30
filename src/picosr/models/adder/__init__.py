"""AdderSR: networks whose inner layers add up distances, and their convolutional twins."""
