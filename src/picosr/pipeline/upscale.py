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
from picosr.pipeline.stream import stream_plan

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
    order: str = "rgb",
    out: NDArray[Any] | None = None,
) -> Picture:
    """Enlarge an array or a PIL image, and return the same kind.

    image: H x W, or H x W x C for grey, grey and alpha, RGB or RGBA; uint8, uint16 or float.
    scale: any number from 1 up. Left out, it is that of a loaded model or a model file, and otherwise 2.
    model: a catalogue name, a model file, or what `load_model` returned.
    threads: every core, if left out. The pixels do not depend on it.
    size: the exact (width, height), in place of a scale. `None` for one side keeps the shape.
    bits: how many bits of a uint16 array are in use. Left out, the brightest sample decides.
    order: "bgr" for an array whose colours are in OpenCV's order, with or without alpha.
    out: an array of the result's shape and type to write into, and return. It may have any strides.
    """
    threads = thread_count(threads)
    if order not in ("rgb", "bgr"):
        raise UsageError(f"order must be 'rgb' or 'bgr', not {order!r}")

    def enlarge(array: NDArray[Any], alpha: bool) -> NDArray[Any]:
        plan = make_plan((array.shape[1], array.shape[0]), scale, size, model)
        shape = (plan.size[1], plan.size[0], *array.shape[2:])
        result = np.empty(shape, array.dtype) if out is None else _checked_out(out, shape, array.dtype)
        given = array.copy() if np.may_share_memory(array, result) else array
        _enlarge(plan, np.atleast_3d(given), alpha, bits, threads, order == "bgr", np.atleast_3d(result))
        return result

    if isinstance(image, np.ndarray):
        _check_array(image)
        return enlarge(np.asarray(image), alpha=image.shape[2:] in ((2,), (4,)))
    pillow = sys.modules.get("PIL.Image")  # whoever holds a PIL image has imported it
    if pillow and isinstance(image, pillow.Image):
        from picosr.pipeline.pillow import through_array

        if order != "rgb" or out is not None:
            raise UsageError(
                "order and out are for arrays; a PIL image knows its own order, and gives a new one"
            )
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


def _checked_out(out: NDArray[Any], shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    if not isinstance(out, np.ndarray) or (out.shape, out.dtype) != (shape, dtype):
        found = f"{out.shape} of {out.dtype}" if isinstance(out, np.ndarray) else type(out).__name__
        raise UsageError(f"out must be an array of shape {shape} and type {dtype}, not {found}")
    if not out.flags.writeable:
        raise UsageError("out is read-only; give an array that can be written")
    return out


def _enlarge(
    plan: Plan, image: NDArray[Any], alpha: bool, bits: int | None, threads: int, bgr: bool, out: NDArray[Any]
) -> None:
    if bits is not None and (image.dtype.kind == "f" or bits not in range(8, 8 * image.itemsize + 1)):
        raise UsageError(f"bits={bits!r} does not suit {image.dtype}; it is from 8 to 16, for uint16")
    channels = image.shape[2]
    if bgr and channels == 3:
        image, out = image[..., ::-1], out[..., ::-1]
    if (
        image.dtype == np.uint8
        and channels in (1, 3)
        and len(plan.passes) == 1
        and plan.enlarged == plan.size
    ):
        run_model(plan.passes[0], image, threads, out=out)
        return

    # No stride swaps red and blue and leaves alpha in place, so BGRA is copied.
    swap = [2, 1, 0, 3] if bgr and channels == 4 else slice(None)
    image, levels, top = image[..., swap], None, 0
    if image.dtype != np.uint8:
        image = image.astype(np.float32 if image.dtype.kind == "f" else np.uint16, copy=False)
        levels = _levels(image, alpha, bits)
    for band in stream_plan(plan, [image], Samples(alpha, levels), threads):
        out[top : top + len(band), :, swap] = band
        top += len(band)
