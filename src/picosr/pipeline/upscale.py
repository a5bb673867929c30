"""`upscale` and `restore` for arrays and for frames, `find_source` and `choose_model`."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from picosr.errors import InputError, UsageError
from picosr.models.catalogue import DEFAULT_MODEL, ModelLike
from picosr.pipeline.bands import thread_count
from picosr.pipeline.depth import Levels
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.findings import Finding, Findings
from picosr.pipeline.request import Request, WantedSize
from picosr.pipeline.steps import Array, Samples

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
    source: str = "auto",
    strength: float = 1.0,
    denoise: float | None = None,
    deblur: float | None = None,
    deblock: float | None = None,
    bits: int | None = None,
    order: str = "rgb",
    out: NDArray[Any] | None = None,
) -> Picture:
    """Enlarge an array or a PIL image, and return the same kind.

    image: H x W, or H x W x C for grey, grey and alpha, RGB or RGBA; uint8, uint16 or float.
    scale: any number from 1 up. Left out, it is that of a loaded model or a model file, and otherwise 2.
    model: a catalogue name, a model file, or what `load_model` returned. Left out, "auto" chooses.
    threads: every core, if left out. The pixels do not depend on it.
    size: the exact (width, height), in place of a scale. `None` for one side keeps the shape.
    source: what the picture is: "pristine", "compressed", "noisy", "soft" or "sharp". "auto" finds out.
    strength: how fully that is undone, from 0 to 1.
    denoise, deblur, deblock: each fixes that amount, from 0 for none to 1. `None` leaves it to be measured.
    bits: how many bits of a uint16 array are in use. Left out, the brightest sample decides.
    order: "bgr" for an array whose colours are in OpenCV's order, with or without alpha.
    out: an array of the result's shape and type to write into, and return. It may have any strides.
    """
    request = Request(
        scale=scale,
        size=size,
        model=model,
        source_kind=source,
        strength=strength,
        denoise=denoise,
        deblur=deblur,
        deblock=deblock,
    )
    return _run(image, request, threads, bits, order, out)


def restore(
    image: Picture,
    model: ModelLike | None = None,
    threads: int | None = None,
    *,
    source: str = "auto",
    strength: float = 1.0,
    denoise: float | None = None,
    deblur: float | None = None,
    deblock: float | None = None,
    bits: int | None = None,
    order: str = "rgb",
    out: NDArray[Any] | None = None,
) -> Picture:
    """Denoise, deblock and deblur an array or a PIL image at its own size. The arguments are `upscale`'s."""
    request = Request(
        model=model,
        source_kind=source,
        strength=strength,
        denoise=denoise,
        deblur=deblur,
        deblock=deblock,
        restore=True,
    )
    return _run(image, request, threads, bits, order, out)


def upscale_frames(
    frames: Iterable[NDArray[Any]],
    scale: float | None = None,
    model: ModelLike | None = None,
    threads: int | None = None,
    *,
    source: str = "auto",
    bits: int | None = None,
    order: str = "rgb",
    **options: Any,
) -> Iterator[NDArray[Any]]:
    """Enlarge arrays that are the frames of a video, and give each result before the next frame is read.

    As in a video file, the estimate is held steady, noise is averaged over time, and what repeats is reused.
    The arguments are `upscale`'s, except `out`.
    """
    enlarger = Enlarger(Request(scale=scale, model=model, source_kind=source, **options), moving=True)
    cores = thread_count(threads)
    return (_next_frame(enlarger, frame, cores, bits, order) for frame in frames)


def restore_frames(
    frames: Iterable[NDArray[Any]], model: ModelLike | None = None, threads: int | None = None, **options: Any
) -> Iterator[NDArray[Any]]:
    """As `upscale_frames`, at their own size. The arguments are `restore`'s, except `out`."""
    return upscale_frames(frames, None, model, threads, restore=True, **options)


def find_source(
    image: Picture,
    scale: float | None = None,
    model: ModelLike | None = None,
    *,
    source: str = "auto",
    denoise: float | None = None,
    deblur: float | None = None,
    deblock: float | None = None,
    bits: int | None = None,
    order: str = "rgb",
) -> Finding | None:
    """What `upscale` would find in `image`, or `restore` at scale 1. `None` if neither would look."""
    request = Request(
        scale=scale,
        model=model,
        source_kind=source,
        denoise=denoise,
        deblur=deblur,
        deblock=deblock,
        restore=scale == 1,
    )
    return _looked_at(image, request, bits, order).commonest()


def choose_model(image: Picture, scale: float = 2, *, bits: int | None = None, order: str = "rgb") -> str:
    """The model that "auto" takes for a still, or at scale 1 for `restore`: "balanced", "drawing", "photo" or
    "nearest". The other arguments are `upscale`'s."""
    request = Request(scale=scale, restore=scale == 1)
    return _looked_at(image, request, bits, order).commonest_choice() or DEFAULT_MODEL


def _looked_at(image: Picture, request: Request, bits: int | None, order: str) -> Findings:
    enlarger = Enlarger(request)
    _check_image(image, order, None)
    if isinstance(image, np.ndarray):
        array, alpha = np.asarray(image), _has_alpha(image)
    else:
        from picosr.pipeline.pillow import as_array

        array, alpha = as_array(image)
    plan = enlarger.plan((array.shape[1], array.shape[0]))
    enlarger.suit_image(plan, *_prepared(np.atleast_3d(array), alpha, bits, order == "bgr"))
    return enlarger.findings


def _run(
    image: Picture,
    request: Request,
    threads: int | None,
    bits: int | None,
    order: str,
    out: NDArray[Any] | None,
) -> Picture:
    enlarger, cores, bgr = Enlarger(request), thread_count(threads), order == "bgr"
    _check_image(image, order, out)

    def enlarge(array: Array, alpha: bool) -> Array:
        plan = enlarger.plan((array.shape[1], array.shape[0]))
        shape = (plan.size[1], plan.size[0], *array.shape[2:])
        result = np.empty(shape, array.dtype) if out is None else _checked_out(out, shape, array.dtype)
        given = np.atleast_3d(array.copy() if np.may_share_memory(array, result) else array)
        pixels, samples = _prepared(given, alpha, bits, bgr)
        if plan.passes or plan.size != plan.input_size:
            plan = enlarger.suit_image(plan, pixels, samples)
            enlarger.run(plan, pixels, samples, cores, np.atleast_3d(result), _red_first(given, bgr))
        else:
            np.atleast_3d(result)[...] = given  # `pixels` would have lost the precision of float64.
        return result

    if isinstance(image, np.ndarray):
        return enlarge(np.asarray(image), _has_alpha(image))
    from picosr.pipeline.pillow import through_array

    return through_array(image, enlarge)


def _next_frame(enlarger: Enlarger, frame: NDArray[Any], cores: int, bits: int | None, order: str) -> Array:
    if not isinstance(frame, np.ndarray):
        raise InputError(f"expected a NumPy array for each frame, not {type(frame).__name__}")
    _check_image(frame, order, None)
    plan, given = enlarger.plan((frame.shape[1], frame.shape[0])), np.atleast_3d(np.asarray(frame))
    pixels, samples = _prepared(given, _has_alpha(frame), bits, order == "bgr")
    bands = enlarger.stream(enlarger.suit_image(plan, pixels, samples), [pixels], samples, cores)
    first, *others = bands
    result = (np.concatenate([first, *others]) if others else first)[..., _red_first(given, order == "bgr")]
    return np.ascontiguousarray(result, frame.dtype).reshape(*plan.size[::-1], *frame.shape[2:])


def _has_alpha(image: NDArray[Any]) -> bool:
    return image.shape[2:] in ((2,), (4,))


def _check_image(image: object, order: str, out: NDArray[Any] | None) -> None:
    if order not in ("rgb", "bgr"):
        raise UsageError(f"order must be 'rgb' or 'bgr', not {order!r}")
    pillow = sys.modules.get("PIL.Image")  # whoever holds a PIL image has imported it
    if isinstance(image, np.ndarray):
        _check_array(image)
    elif not (pillow and isinstance(image, pillow.Image)):
        raise InputError(f"expected a NumPy array or a PIL image, not {type(image).__name__}")
    elif order != "rgb" or out is not None:
        raise UsageError("order and out are for arrays; a PIL image knows its own order, and gives a new one")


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


def _prepared(image: NDArray[Any], alpha: bool, bits: int | None, bgr: bool) -> tuple[NDArray[Any], Samples]:
    """`image` with red first and in a type that the pipeline takes, and what its numbers mean."""
    if bits is not None and (image.dtype.kind == "f" or bits not in range(8, 8 * image.itemsize + 1)):
        raise UsageError(f"bits={bits!r} does not suit {image.dtype}; it is from 8 to 16, for uint16")
    image = image[..., _red_first(image, bgr)]
    if image.dtype == np.uint8:
        return image, Samples(alpha)
    image = image.astype(np.float32 if image.dtype.kind == "f" else np.uint16, copy=False)
    return image, Samples(alpha, _levels(image, alpha, bits))


def _red_first(image: NDArray[Any], bgr: bool) -> slice | list[int]:
    """No stride swaps red and blue and leaves alpha in place, so BGRA is copied."""
    if not bgr or image.shape[2] < 3:
        return slice(None)
    return slice(None, None, -1) if image.shape[2] == 3 else [2, 1, 0, 3]
