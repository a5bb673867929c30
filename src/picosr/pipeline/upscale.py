"""`picosr.upscale`."""

import sys
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from picosr.errors import InputError, UsageError
from picosr.models.catalogue import ModelLike
from picosr.pipeline.bands import run_model, thread_count
from picosr.pipeline.depth import Levels
from picosr.pipeline.plan import Plan, WantedSize, make_plan
from picosr.pipeline.stages import Samples
from picosr.pipeline.stream import run_plan

if TYPE_CHECKING:
    from PIL.Image import Image

Picture = TypeVar("Picture", NDArray[Any], "Image")


def upscale(
    image: Picture,
    scale: float | None = None,
    model: ModelLike | None = None,
    threads: int | None = None,
    *,
    size: WantedSize | None = None,
    bits: int | None = None,
) -> Picture:
    """Enlarge an array or a PIL image, and return the same kind.

    image: H x W, or H x W x C for grey, grey and alpha, RGB or RGBA; uint8, uint16 or float.
    scale: any number from 1 up. Left out, it is that of a loaded model or a model file, and otherwise 2.
    model: a catalogue name, a model file, or what `load_model` returned.
    threads: every core, if left out. The pixels do not depend on it.
    size: the exact (width, height), in place of a scale. `None` for one side keeps the shape.
    bits: how many bits of a uint16 array are in use. Left out, the brightest sample decides.
    """
    threads = thread_count(threads)

    def enlarge(array: NDArray[Any], alpha: bool) -> NDArray[Any]:
        plan = make_plan((array.shape[1], array.shape[0]), scale, size, model)
        out = _enlarge(plan, np.atleast_3d(array), alpha, bits, threads)
        return out if array.ndim == 3 else out[..., 0]

    if isinstance(image, np.ndarray):
        _check_array(image)
        return enlarge(np.asarray(image), alpha=image.shape[2:] in ((2,), (4,)))
    pillow = sys.modules.get("PIL.Image")  # whoever holds a PIL image has imported it
    if pillow and isinstance(image, pillow.Image):
        from picosr.pipeline.pillow import through_array

        return through_array(image, enlarge)
    raise InputError(f"expected a NumPy array or a PIL image, not {type(image).__name__}")


def _check_array(image: NDArray[Any]) -> None:
    if image.dtype.kind != "f" and image.dtype.type not in (np.uint8, np.uint16):
        raise InputError(f"expected an array of uint8, uint16 or floats, not {image.dtype}; convert it first")
    if image.ndim not in (2, 3) or image.shape[2:] > (4,):
        raise InputError(
            f"expected an array of shape H x W, or H x W x C with 1 to 4 channels last, not {image.shape}"
        )
    if not image.size:
        raise InputError(f"the array is empty: its shape is {image.shape}")


def _levels(image: NDArray[Any], alpha: bool, bits: int | None) -> Levels:
    if bits is None:
        return Levels.spanning([image], alpha)
    if (high := image.max()) >= 2**bits:
        raise InputError(f"the array holds {high}, which does not fit in {bits} bits")
    return Levels(0, 2**bits - 1)


def _enlarge(plan: Plan, image: NDArray[Any], alpha: bool, bits: int | None, threads: int) -> NDArray[Any]:
    if bits is not None and (image.dtype.kind == "f" or bits not in range(8, 8 * image.itemsize + 1)):
        raise UsageError(f"bits={bits!r} does not suit {image.dtype}; it is from 8 to 16, for uint16")
    if image.dtype != np.uint8:
        native = image.astype(np.float32 if image.dtype.kind == "f" else np.uint16, copy=False)
        out = run_plan(plan, native, Samples(alpha, _levels(native, alpha, bits)), threads)
        return out.astype(image.dtype, copy=False)
    if image.shape[2] in (1, 3) and len(plan.passes) == 1 and plan.enlarged == plan.size:
        return run_model(plan.passes[0], image, threads)
    return run_plan(plan, image, Samples(alpha), threads)
