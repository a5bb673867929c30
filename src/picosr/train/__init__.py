"""Training: the only part of picosr that imports torch."""
