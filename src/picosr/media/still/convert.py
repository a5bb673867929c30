"""Enlarging one image file into another."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

from picosr.atomic import check_target
from picosr.errors import PicosrError
from picosr.media.formats import AVIF, BY_SUFFIX, JPEG, PNG, TIFF, format_for, format_of
from picosr.media.options import Options, takes_options
from picosr.media.outcome import Outcome, Progress
from picosr.media.still.fit import fit, holds, refuse_frames
from picosr.media.still.frame import Frame, Page
from picosr.media.still.hidden import noting_hidden_detail
from picosr.media.still.holes import with_clear_holes, with_marked_holes
from picosr.media.still.printing import with_dpi
from picosr.media.still.read import open_still, refuse_oversize
from picosr.media.still.survey import HELD_BYTES, held, survey
from picosr.media.still.wide import near_zero
from picosr.media.still.write import write_still
from picosr.pipeline.bands import thread_count
from picosr.pipeline.enlarger import Enlarger
from picosr.pipeline.plan import Plan
from picosr.pipeline.steps import Array, Samples


def output_suffix(path: Path) -> str:
    """The suffix of a result when none is asked for: that of `path`, unless something would be lost."""
    named = BY_SUFFIX.get(path.suffix.lower())
    suffix = ".pgm" if path.suffix.lower() == ".pbm" else path.suffix if named and named.written else ".png"
    with suppress(PicosrError, OSError):  # converting the file will report these
        actual = format_of(path)
        if actual is named and actual.rewritten:
            return suffix
        still = open_still(path)
        if named and holds(named, still):
            return suffix
        formats = (actual if actual.written else JPEG, PNG, TIFF, AVIF)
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


@takes_options()
def upscale_still(
    source: Path | str, target: Path | str, *, progress: Progress = lambda done, total: None, **options: Any
) -> Outcome:
    """`picosr.upscale_file` for an image."""
    return convert_still(Path(source), Path(target), Options(**options), progress)


def _companion_job(frame: Frame, main: Plan, options: Options) -> tuple[Frame, Plan, Enlarger]:
    """A companion grows as the main picture does. A model would add false detail to a gain map."""
    sides = zip(frame.layout.size, main.input_size, main.size, strict=True)
    width, height = (max(1, round(side * new / old)) for side, old, new in sides)
    is_map = frame.metadata.has_gain_parameters
    enlarger = Enlarger(Options(model="bicubic", wrap=options.wrap) if is_map else options)
    return frame, enlarger.plan(frame.layout.size, (width, height)), enlarger


def _repeats(plan: Plan) -> bool:
    """Whether all that `plan` does is to repeat each pixel a whole number of times."""
    (width, height), factor = plan.input_size, plan.size[0] // plan.input_size[0]
    return plan.size == (width * factor, height * factor) and all(model.hard_edges for model in plan.passes)


def convert_still(path: Path, target: Path, options: Options, progress: Progress) -> Outcome:
    """Enlarge every frame of a file by streaming. `progress` is told the rows done and their total."""
    format, cores, quality = format_for(target), thread_count(options.threads), options.quality
    overwrite, max_pixels = options.overwrite, options.max_pixels
    check_target(target, path, overwrite)
    still = open_still(path, max_pixels, options.result_size)
    refuse_frames(still, format)
    main = Enlarger(options, moving=still.plays is not None)
    plans = [main.plan(frame.layout.size) for frame in still.frames]
    jobs = [(frame, plan, main) for frame, plan in zip(still.frames, plans, strict=True)]
    notes: list[str] = []
    kept = still.companions_in(format)
    jobs += [_companion_job(frame, plans[0], options) for frame in kept]
    for lost in (frame for frame in still.companions if not any(frame is one for one in kept)):
        kind = "HDR gain map" if lost.metadata.has_gain_parameters else "second view or depth map"
        better = "jpg" if still.companions_in(JPEG) else "avif"
        notes.append(f"{format.name} cannot hold its {kind}, which is left out; {better} keeps it")
    refuse_oversize(
        f"{path}: enlarged, it would have", sum(prod(plan.size) for _, plan, _ in jobs), max_pixels
    )
    done, total = 0, sum(plan.size[1] for _, plan, _ in jobs)

    def counted(bands: Iterable[Array]) -> Iterator[Array]:
        nonlocal done
        for band in bands:
            done += len(band)
            progress(min(done, total), total)
            yield band

    def enlarged(frame: Frame, plan: Plan, enlarger: Enlarger) -> Iterator[Array]:
        """Writers ask for an animation's frames in order, which the enlarger relies on."""
        # One thread does both readings, because the memory that a thread frees is kept for that thread.
        with _thread_ahead(cores) as decoded, _thread_ahead(cores) as made:
            if not enlarger.looks(plan):
                samples = Samples(frame.layout.alpha, frame.levels())
            else:
                if not still.format.streamed or frame.layout.row_bytes * plan.input_size[1] <= HELD_BYTES:
                    frame = held(frame)
                samples, sample = survey(frame, decoded(frame.stored_bands()))
                plan = enlarger.suit(plan, sample, samples, still.jpeg_quality if enlarger is main else 0)
            bands = frame.bands()
            keeps_hidden = plan.size == plan.input_size or plan.copies_pixels or _repeats(plan)
            if samples.alpha and not (still.lossy or keeps_hidden):
                bands = noting_hidden_detail(bands, notes.append)
            samples = replace(samples, apart=options.apart)
            yield from made(enlarger.stream(plan, decoded(bands), samples, cores))

    def page(original: Frame, plan: Plan, enlarger: Enlarger) -> Page:
        is_companion = any(original is frame for frame in still.companions)
        if options.strip:
            # A gain map's XMP holds its parameters, and nothing else.
            is_map = is_companion and original.metadata.has_gain_parameters
            stripped = replace(original.metadata.stripped(), xmp=original.metadata.xmp if is_map else None)
            original = replace(original, metadata=stripped)
        is_exact = original.exact and format.measurements and _repeats(plan)  # that needs no floats
        moved, move_back = (original, None) if is_exact else near_zero(original, notes.append)
        frame, changed = fit(moved, format)
        notes.extend(changed)
        layout = replace(frame.layout, size=plan.size)
        if layout.alpha and (options.apart or frame.metadata.premultiplied):
            frame = replace(frame, layout=replace(frame.layout, alpha=False, extras=layout.extras + 1))
        frame = with_clear_holes(frame) if format.measurements else frame
        bands: Iterable[Array] = enlarged(frame, plan, enlarger)
        metadata = frame.metadata.resized(plan.input_size, plan.size)
        if options.dpi and not is_companion:
            metadata = with_dpi(metadata, frame.metadata, options.dpi, format, notes)
        if format.measurements and metadata.no_data is not None:
            bands = with_marked_holes(bands, frame, layout)
        if is_exact and original.exact:
            factor, exact = plan.size[0] // plan.input_size[0], replace(original, read=original.exact)
            bands = (band.repeat(factor, 0).repeat(factor, 1) for band in exact.bands())
        elif move_back and format.measurements:
            bands, metadata = map(move_back, bands), replace(metadata, no_data=original.metadata.no_data)
        elif move_back:
            notes.append("its samples lie far from zero, so the lowest is made black and the highest white")
        return Page(layout, counted(bands), metadata, frame.seconds)

    pages = [page(*job) for job in jobs]
    poster = page(still.poster, plans[0], Enlarger(options)) if still.poster else None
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
        original=path,
    )
    return Outcome.of(main, plans[0], len(plans), tuple(dict.fromkeys([*still.notes, *notes])))
