"""Image and video super-resolution, and demosaicing, made of table look-ups and additions."""

from importlib import import_module
from typing import TYPE_CHECKING

from picosr.errors import InputError, PicosrError, UsageError
from picosr.measure import psnr, shrink, ssim
from picosr.media.file import restore_file, upscale_file
from picosr.media.raw import develop
from picosr.models.catalogue import load_model
from picosr.models.model import Model
from picosr.pipeline.demosaic import demosaic
from picosr.pipeline.upscale import (
    choose_model,
    find_source,
    restore,
    restore_frames,
    upscale,
    upscale_frames,
)
from picosr.report.evaluation import evaluate, evaluate_field

__all__ = [
    "InputError",
    "Model",
    "PicosrError",
    "UsageError",
    "choose_model",
    "demosaic",
    "develop",
    "evaluate",
    "evaluate_field",
    "find_source",
    "load_model",
    "psnr",
    "restore",
    "restore_file",
    "restore_frames",
    "shrink",
    "ssim",
    "upscale",
    "upscale_file",
    "upscale_frames",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """`picosr.vapoursynth` is imported on first use, since it needs VapourSynth."""
        if name != "vapoursynth":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
