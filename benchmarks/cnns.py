"""The shapes of the small CNNs that picosr is timed against."""

# The kernel size and output channels of each layer before the last, which is 3x3 and sub-pixel.
CNNS = {
    "ECBSR-M4C8": [(3, 8)] * 5,
    "ECBSR-M4C16": [(3, 16)] * 5,
    "FSRCNN": [(5, 56), (1, 12), (3, 12), (3, 12), (3, 12), (3, 12), (1, 56)],
}
