"""Scores, the energy model and published figures."""

from picosr.data.degrade import crop_to_multiple, shrink
from picosr.measure.scores import psnr, ssim

__all__ = ["crop_to_multiple", "psnr", "shrink", "ssim"]
