"""16-bit and float images through an 8-bit model: its detail on top of a full-precision interpolation."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from picosr import _native
from picosr.errors import InputError
from picosr.models.adapting import denoises
from picosr.models.model import Model, enlarged
from picosr.pipeline.bands import for_each_band, run_model
from picosr.pipeline.resample import resample
from picosr.pipeline.span import Span

MARGIN = 3
"""The rows around a band that the interpolation and the weight of the detail read."""

_CHUNK_SAMPLES = 1 << 16


class Levels(NamedTuple):
    """The sample values that the model sees as 0 and 255."""

    black: float
    white: float
    opaque: float | None = None
    """The top of alpha's range, if that is not `white`."""
    extremes: tuple[float, float] | None = None
    """The lowest and the highest sample, if outliers lie beyond black and white."""

    @property
    def limits(self) -> tuple[float, float]:
        """The output stays between these."""
        return self.extremes or (self.black, self.white)

    @property
    def of_alpha(self) -> "Levels":
        return Levels(0, self.opaque or self.limits[1])

    def steps(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """`values` on the model's scale of 0 to 255, not yet rounded."""
        return ((values - self.black) / ((self.white - self.black) / 255)).clip(0, 255)

    @classmethod
    def spanning(cls, bands: Iterable[NDArray[Any]], alpha: bool, name: str = "the image") -> Self:
        """For uint16, the bits in use. For floats, 0 to 1, widened to hold all but the outliers."""
        whole, most_alpha = False, 1.0

        def colours() -> Iterator[NDArray[Any]]:
            nonlocal whole, most_alpha
            for band in bands:
                whole = band.dtype.kind != "f"
                if alpha:
                    most_alpha = float(np.maximum(most_alpha, band[..., -1].max()))
                yield band[..., :-1] if alpha else band

        span = Span.of(colours())
        if not np.isfinite(span.low + span.high + most_alpha):
            raise InputError(f"{name} holds NaN or infinite values; replace them first")
        if whole:
            white, top = (
                2 ** max(8, int(max(v, most_alpha)).bit_length()) - 1 for v in (span.bright, span.high)
            )
            return cls(0, white, extremes=(0, top) if top > white else None)
        # A render's colours go far past 1 while its alpha does not. Floats from 0 to 255 share one range.
        shared = 1 if most_alpha < 2 else most_alpha
        black, white = span.dark, max(shared, span.bright)
        extremes = span.low, max(shared, span.high)
        return cls(
            black,
            white,
            most_alpha if most_alpha < 2 else None,
            None if extremes == (black, white) else extremes,
        )


def _detail_weight(steps: NDArray[np.float32]) -> NDArray[np.float32]:
    """From 0 where the image is a smooth slope or curve, to 1 near edges and texture."""
    padded = np.pad(steps, ((2, 2), (2, 2), (0, 0)), "reflect", reflect_type="odd")  # A slope goes on.
    _native.weigh_detail(padded, weight := np.empty(steps.shape, np.float32))
    return weight


def run_deep(
    model: Model, image: NDArray[Any], threads: int | None, rows: range, levels: Levels
) -> NDArray[Any]:
    """`run_model` for uint16 and float32."""
    height, width, channels = image.shape
    ratio, step = model.ratio, (levels.white - levels.black) / 255
    exact = np.ascontiguousarray(image, np.float32)
    steps = levels.steps(exact)
    rounded = np.rint(steps)
    coarse = run_model(model, rounded.astype(np.uint8), threads, rows)
    size, kernel = (coarse.shape[1], enlarged(height, ratio)), "box" if model.hard_edges else "bicubic"
    # Where each row or column of the image begins in the result, and how many it makes there.
    starts = -(-np.arange(max(height, width) + 1) * ratio.numerator // ratio.denominator)
    out, counts = np.empty(coarse.shape, image.dtype), np.diff(starts)
    # A denoiser removes blotches, which are smooth slopes too.
    weigh = np.ones_like if denoises(model) else _detail_weight
    chunk = max(16, _CHUNK_SAMPLES // (width * channels))

    def work(first: int, last: int) -> None:
        for start in range(first, last, chunk):
            stop, top = min(start + chunk, last), max(0, start - MARGIN)
            weight = weigh(steps[top : stop + MARGIN])[start - top : stop - top]
            made = range(starts[start], starts[stop])
            part = slice(made.start - starts[rows.start], made.stop - starts[rows.start])
            plain, deep = (resample(samples, size, kernel, 1, made) for samples in (rounded, exact))
            down, across = counts[start:stop], counts[:width]
            _native.add_detail(
                coarse[part], plain, deep, weight, down, across, step, *levels.limits, out[part]
            )

    for_each_band(work, rows, width, threads)
    return out
