"""Image and video super-resolution, and demosaicing, made of table look-ups and additions."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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

# A name is imported from its module on first use, so that a program loads only the parts that it calls.
_NAMES = {
    "errors": ("InputError", "PicosrError", "UsageError"),
    "measure": ("psnr", "shrink", "ssim"),
    "media.file": ("restore_file", "upscale_file"),
    "media.raw": ("develop",),
    "models.catalogue": ("load_model",),
    "models.model": ("Model",),
    "pipeline.demosaic": ("demosaic",),
    "pipeline.upscale": (
        "choose_model",
        "find_source",
        "restore",
        "restore_frames",
        "upscale",
        "upscale_frames",
    ),
    "report.evaluation": ("evaluate", "evaluate_field"),
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"{__name__}.{module}"), name))
        if name.isidentifier() and not name.startswith("_") and find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
