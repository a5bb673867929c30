"""The shapes of the small CNNs that picosr is timed against."""

# The kernel size and output channels of each layer. The last is sub-pixel, so the scale sets its channels.
CNNS = {
    "ECBSR-M4C8": [(3, 8)] * 5 + [(3, 0)],
    "ECBSR-M4C16": [(3, 16)] * 5 + [(3, 0)],
    "SESR-M5": [(5, 16)] + [(3, 16)] * 5 + [(5, 0)],
    "SESR-M11": [(5, 16)] + [(3, 16)] * 11 + [(5, 0)],
    "FSRCNN": [(5, 56), (1, 12), (3, 12), (3, 12), (3, 12), (3, 12), (1, 56), (3, 0)],
}
