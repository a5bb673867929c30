"""Enlarging one image file into another."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import prod
from pathlib import Path

from picosr.atomic import check_target
from picosr.errors import PicosrError
from picosr.media.formats import (
    AVIF,
    BY_SUFFIX,
    GIF,
    HEIC,
    JPEG,
    MAX_PIXELS,
    PNG,
    PNM,
    TIFF,
    WEBP,
    format_for,
    format_of,
)
from picosr.media.options import Options
from picosr.media.outcome import Findings, Outcome, Progress
from picosr.media.still.fit import fit, holds, refuse_frames
from picosr.media.still.frame import Frame, Page
from picosr.media.still.holes import with_clear_holes, with_marked_holes
from picosr.media.still.read import open_still, refuse_oversize
from picosr.media.still.survey import HELD_BYTES, held, survey
from picosr.media.still.write import write_still
from picosr.models.catalogue import ModelLike
from picosr.models.model import Pixels
from picosr.pipeline.bands import thread_count
from picosr.pipeline.plan import USUAL, Plan, Treatment, WantedSize
from picosr.pipeline.scene import Scene
from picosr.pipeline.steps import Array, Samples
from picosr.pipeline.stream import stream_plan

_STREAMED = (PNG, JPEG, TIFF)


def output_suffix(source: Path) -> str:
    """The suffix of a result when none is asked for: that of `source`, unless something would be lost."""
    named = BY_SUFFIX.get(source.suffix.lower())
    suffix = (
        ".pgm" if source.suffix.lower() == ".pbm" else source.suffix if named and named.written else ".png"
    )
    with suppress(PicosrError, OSError):  # converting the file will report these
        actual = format_of(source)
        # These are written with all that is read of them.
        if actual is named and actual in (PNG, JPEG, WEBP, TIFF, GIF, PNM):
            return suffix
        still = open_still(source)
        if named and holds(named, still):
            return suffix
        formats = (JPEG if actual is HEIC else actual, PNG, TIFF, AVIF)
        return next((format for format in formats if holds(format, still)), PNG).suffixes[0]
    return suffix


@contextmanager
def _thread_ahead(cores: int) -> Iterator[Callable[[Iterable[Array]], Iterator[Array]]]:
    """A function that makes each band on another thread while the one before it is in use."""
    with ThreadPoolExecutor(1, "picosr-ahead") as pool:

        def ahead(bands: Iterable[Array]) -> Iterator[Array]:
            bands = iter(bands)
            coming = pool.submit(next, bands, None)
            while (band := coming.result()) is not None:
                coming = pool.submit(next, bands, None)
                yield band

        yield ahead if cores > 1 else iter


def upscale_still(
    source: Path | str,
    target: Path | str,
    *,
    scale: float | None = None,
    size: WantedSize | None = None,
    model: ModelLike | None = None,
    source_kind: str = "auto",
    strength: float = 1.0,
    quality: int | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    max_pixels: int = MAX_PIXELS,
    progress: Progress = lambda done, total: None,
) -> Outcome:
    """`picosr.upscale_file` for an image."""
    options = Options(
        scale=scale,
        size=size,
        model=model,
        treatment=Treatment(source_kind, strength),
        quality=quality,
        threads=threads,
        overwrite=overwrite,
        max_pixels=max_pixels,
    )
    return convert_still(Path(source), Path(target), options, progress)


def _companion_plan(frame: Frame, main: Plan, options: Options) -> Plan:
    """It grows as the main picture does. A model would add false detail to a gain map."""
    sides = zip(frame.layout.size, main.source, main.size, strict=True)
    width, height = (max(1, round(side * new / old)) for side, old, new in sides)
    suited = (
        replace(options, model="bicubic", treatment=USUAL) if frame.metadata.has_gain_parameters else options
    )
    return suited.plan(frame.layout.size, (width, height))


def convert_still(source: Path, target: Path, options: Options, progress: Progress) -> Outcome:
    """Enlarge every frame of `source` by streaming. `progress` is told the rows done and their total."""
    format, cores, quality = format_for(target), thread_count(options.threads), options.quality
    overwrite, max_pixels = options.overwrite, options.max_pixels
    check_target(target, source, overwrite)
    still = open_still(source, max_pixels, options.result_size)
    refuse_frames(still, format)
    plans = [options.plan(frame.layout.size) for frame in still.frames]
    jobs = list(zip(still.frames, plans, strict=True))
    notes: list[str] = []
    kept = still.companions_in(format)
    jobs += [(frame, _companion_plan(frame, plans[0], options)) for frame in kept]
    for lost in (frame for frame in still.companions if not any(frame is one for one in kept)):
        kind = "HDR gain map" if lost.metadata.has_gain_parameters else "second view or depth map"
        better = "jpg" if still.companions_in(JPEG) else "avif"
        notes.append(f"{format.name} cannot hold its {kind}, which is left out; {better} keeps it")
    refuse_oversize(
        f"{source}: enlarged, it would have", sum(prod(plan.size) for _, plan in jobs), max_pixels
    )
    done, total = 0, sum(plan.size[1] for _, plan in jobs)
    findings, scene = Findings(), Scene(plans[0].estimate)
    jpeg_quality = min(100, max(1, round(still.jpeg_quality))) if still.jpeg_quality else 0

    def adapted(plan: Plan, sample: Pixels, is_main: bool) -> Plan:
        """The frames of an animation are asked for in order, which `scene` relies on."""
        if not is_main:
            return replace(plan, traits=plan.estimate(sample))
        traits = plan.estimate(sample, jpeg_quality) if still.plays is None else scene.follow(sample)
        findings.add(plan, traits)
        return replace(plan, traits=traits)

    def enlarged(frame: Frame, plan: Plan, is_main: bool) -> Iterator[Array]:
        nonlocal done
        # One thread does both readings, because the memory that a thread frees is kept for that thread.
        with _thread_ahead(cores) as decoded, _thread_ahead(cores) as made:
            if not plan.adapts:
                samples = Samples(frame.layout.alpha, frame.levels())
            else:
                if still.format not in _STREAMED or frame.layout.row_bytes * plan.source[1] <= HELD_BYTES:
                    frame = held(frame)
                samples, sample = survey(frame, decoded(frame.stored_bands()))
                plan = adapted(plan, sample, is_main)
            for band in made(stream_plan(plan, decoded(frame.bands()), samples, cores)):
                done += len(band)
                progress(min(done, total), total)
                yield band

    def page(original: Frame, plan: Plan, is_main: bool = False) -> Page:
        if options.strip:
            # A gain map's XMP holds its parameters, and nothing else.
            is_map = (
                any(original is frame for frame in still.companions) and original.metadata.has_gain_parameters
            )
            stripped = replace(original.metadata.stripped(), xmp=original.metadata.xmp if is_map else None)
            original = replace(original, metadata=stripped)
        frame, changed = fit(original, format)
        notes.extend(changed)
        layout = replace(frame.layout, size=plan.size)
        frame = with_clear_holes(frame) if format is TIFF else frame
        bands, metadata = enlarged(frame, plan, is_main), frame.metadata.resized(plan.source, plan.size)
        if format is TIFF and metadata.no_data is not None:
            bands = with_marked_holes(bands, frame, layout)
        return Page(layout, bands, metadata, frame.seconds)

    pages = [page(*job, index < len(plans)) for index, job in enumerate(jobs)]
    poster = page(still.poster, plans[0]) if still.poster else None
    if quality is None and still.format is format and not still.lossy:
        quality = 100
    plays = 1 if still.plays is None else still.plays
    write_still(
        target,
        pages,
        plays=plays,
        poster=poster,
        quality=quality,
        overwrite=overwrite,
        threads=cores,
        source=source,
    )
    first = plans[0]
    model = first.passes[0].name if first.passes else None
    return Outcome(
        source_size=first.source,
        size=first.size,
        frames=len(plans),
        model=model,
        found=findings.commonest,
        notes=tuple(dict.fromkeys([*still.notes, *notes])),
    )
