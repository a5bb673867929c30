"""Drawings to train on, rendered with an exact ground truth: cels, collages of clip art, and pages."""
