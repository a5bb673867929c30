"""Running a plan band by band. The pixels do not depend on where the bands are cut."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import ceil, gcd

import numpy as np

from picosr import _native
from picosr.models.adapting import unadapted
from picosr.models.packed import PictureKind
from picosr.pipeline import depth
from picosr.pipeline.bands import run_model
from picosr.pipeline.plan import Plan, after_pass
from picosr.pipeline.steps import Array, ModelPass, Pick, Resize, Samples, Step, runs_whole

# The largest array that a band may need. Smaller bands spend more of their time on the model's border.
BAND_BYTES = 16 << 20
_LOBES = 3  # of the Lanczos filter


def _steps(plan: Plan, samples: Samples) -> list[Step]:
    steps: list[Step] = []
    size = plan.input_size
    for model, wanted in zip((*plan.passes, None), plan.sizes, strict=True):
        if size != wanted and plan.copies_pixels:
            steps.append(Pick(wanted, size[1]))
        elif size != wanted:
            blocks = any(model.hard_edges for model in plan.passes)
            filled = any(model.border and model.scale > 1 for model in plan.passes)
            quick = any(model.resamples_quickly for model in plan.passes)
            steps.append(Resize(wanted, size[1], samples, "box" if blocks else "lanczos", filled, quick))
        if model:  # The first pass undoes the source, so later passes, like alpha, take theirs as pristine.
            steps.append(
                ModelPass(unadapted(model) if steps else model, wanted[1], samples, unadapted(model))
            )
            size = after_pass(wanted, model)
    return steps


def reach_of(plan: Plan, samples: Samples, kind: PictureKind) -> int:
    """How many input pixels away a pixel can affect the result, if models get that `kind` of picture."""
    own = _reach(plan.for_channels(3 if kind == PictureKind.RGB else 1), samples, kind)
    # Planes that go through the passes one by one, or unadapted, may take a shortcut that the rest do not.
    return max(own, _reach(plan.unadapted().for_channels(1), samples, kind)) if plan.cell else own


def _reach(plan: Plan, samples: Samples, kind: PictureKind) -> int:
    reach, size = 0.0, plan.input_size
    for step in _steps(plan, samples):
        if isinstance(step, ModelPass):
            own, made = max(step.model.reach_for(kind), depth.MARGIN), after_pass(size, step.model)
            own = max(own, step.reach) + _native.fill_margin(own) if samples.alpha else own
        else:  # A filter is stretched when it shrinks.
            own, made = ceil(_LOBES * max(1, size[0] / step.size[0], size[1] / step.size[1])), step.size
        reach += own * max(plan.input_size[0] / size[0], plan.input_size[1] / size[1])
        size = made
    return ceil(reach)


def _for_image(plan: Plan, image: Array, samples: Samples) -> Plan:
    return plan.for_channels(1 if samples.apart else image.shape[2] - samples.alpha)


def _band_rows(plan: Plan, image: Array, samples: Samples) -> int:
    width, height = plan.enlarged
    copies = 2 if samples.alpha or samples.levels else 1
    row_bytes = width * height / plan.size[1] * image.shape[2] * image.itemsize * copies
    return max(1, int(BAND_BYTES / row_bytes))


def stream_plan(
    plan: Plan, bands: Iterable[Array], samples: Samples, threads: int | None, band_rows: int | None = None
) -> Iterator[Array]:
    """Turn consecutive bands of the input, each rows x W x C, into consecutive bands of the output."""
    if plan.wrap:
        return _wrapped(plan, np.concatenate(list(bands)), samples, threads, band_rows)
    return _stream(plan, bands, samples, threads, band_rows, range(plan.size[1]))


def _wrapped(
    plan: Plan, image: Array, samples: Samples, threads: int | None, band_rows: int | None
) -> Iterator[Array]:
    """Enlarge `image` with a margin of its opposite edges, and cut that margin off the result."""
    reach = sum(step.reach + _LOBES for step in _steps(plan, samples) if isinstance(step, ModelPass))
    margins, cuts = [], []
    for old, new in zip(plan.input_size, plan.size, strict=True):
        # The margin has to be a whole number of pixels in the result too, or the two grids would shift.
        unit, least = old // gcd(old, new), (reach + _LOBES) * -(-old // new) + 1
        least += -least % (plan.first.alignment if plan.first else 1)
        margins.append(-(-least // unit) * unit)
        cuts.append(margins[-1] * new // old)
    (width, height), (across, down), (left, top) = plan.input_size, margins, cuts
    size = plan.size[0] + 2 * left, plan.size[1] + 2 * top
    padded = replace(plan, input_size=(width + 2 * across, height + 2 * down), size=size)
    rows, columns = np.arange(-down, height + down) % height, np.arange(-across, width + across) % width
    bands = (image[rows[start : start + 64]].take(columns, axis=1) for start in range(0, len(rows), 64))
    for band in _stream(padded, bands, samples, threads, band_rows, range(top, top + plan.size[1])):
        yield np.ascontiguousarray(band[:, left : left + plan.size[0]])


def _stream(
    plan: Plan,
    bands: Iterable[Array],
    samples: Samples,
    threads: int | None,
    band_rows: int | None,
    wanted: range,
) -> Iterator[Array]:
    bands = iter(bands)
    window, top = next(bands), 0
    plan = _for_image(plan, window, samples)
    steps = _steps(plan, samples)
    band_rows = band_rows or _band_rows(plan, window, samples)
    for start in wanted[::band_rows]:
        spans = [range(start, min(start + band_rows, wanted.stop))]
        for step in reversed(steps):
            spans.insert(0, step.needs(spans[0]))
        needed, *made = spans

        while top + len(window) < needed.start:
            window, top = next(bands), top + len(window)
        parts, top = [window[needed.start - top :]], needed.start
        while sum(map(len, parts)) < len(needed):
            parts.append(next(bands))
        window = np.concatenate(parts) if len(parts) > 1 else parts[0]
        del parts

        band = window[: len(needed)]
        for step, rows in zip(steps, made, strict=True):
            band = step.run(band, rows, threads)
        yield band


def run_plan(
    plan: Plan,
    image: Array,
    samples: Samples,
    threads: int | None,
    out: Array | None = None,
    order: slice | list[int] = np.s_[:],
    rows: range | None = None,
) -> Array:
    """Run `plan` on an H x W x C image of uint8, uint16 or float32, into the channels `order` of `out`.

    With `rows`, the other rows of the result may be left unset.
    """
    plan = _for_image(plan, image, samples)
    made = np.empty((*plan.size[::-1], image.shape[2]), image.dtype) if out is None else out
    if rows is not None and not plan.wrap:
        top = rows.start
        for band in _stream(plan, [image], samples, threads, None, rows):
            made[top : top + len(band), :, order] = band
            top += len(band)
        return made
    is_one_pass = len(plan.passes) == 1 and plan.enlarged == plan.size and not plan.wrap
    if is_one_pass and isinstance(order, slice) and runs_whole(plan.passes[0], image, samples):
        run_model(plan.passes[0], image, threads, out=made[..., order])  # One pass over 8 bits needs no copy.
        return made
    top = 0
    for band in stream_plan(plan, [image], samples, threads):
        if out is None and len(band) == len(made) and not np.may_share_memory(band, image):
            return band
        made[top : top + len(band), :, order] = band
        top += len(band)
    return made
