"""What `picosr upscale` does with its options: sending each file to its converter."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

from picosr.cli.batch import Progress, Work, converting, progress_bar, run_batch
from picosr.cli.console import say
from picosr.cli.outputs import Naming, check_same_format, plan_batch
from picosr.cli.pipes import PIPE, is_piped, run_piped
from picosr.cli.sizes import ANY_TAG, fits_tag, size_tag
from picosr.errors import UsageError
from picosr.media import formats, video
from picosr.media.folders import is_image
from picosr.models.catalogue import DEFAULT_MODEL
from picosr.models.model import Model
from picosr.pipeline.bands import thread_count
from picosr.pipeline.plan import Size, WantedSize, check_request, make_plan, own_scale


def _is_video(path: Path) -> bool:
    with suppress(OSError):
        return video.is_video(path) and not (path.is_file() and formats.sniff(path))
    return False


def _is_wanted(path: Path) -> bool:
    """Pictures that cannot be read are taken too, so that each is named."""
    return is_image(path) or _is_video(path) or path.suffix.lower() in formats.UNREADABLE_SUFFIXES


def _made_from(result: Path, source: Path, tag: str) -> bool:
    def size(path: Path) -> Size:
        if _is_video(path):
            return video.frame_size(path)
        from picosr.media.still.read import open_still

        return open_still(path).frames[0].layout.size

    return fits_tag(size(result), size(source), tag)


@dataclass(frozen=True, kw_only=True)
class Enlargement:
    scale: float | None
    size: WantedSize | None
    model: Model | str | None
    format: str | None
    """A suffix. It applies to the stills or to the videos, whichever it suits."""
    quality: int | None
    codec: str | None
    crf: float | None
    overwrite: bool
    max_pixels: int

    def run(self, inputs: list[str], output: str | None, recursive: bool, threads: int | None) -> int:
        """Do the command's work, and return its exit status."""
        self._check(output)
        cores = thread_count(threads)
        with converting():
            if is_piped(inputs, output):
                self._run_piped(inputs[0], None if output in (None, PIPE) else Path(output), cores)
                return 0
            tag = size_tag(self.scale or own_scale(self.model), self.size)
            naming = Naming(_is_wanted, self._suffix, tag, ANY_TAG, _made_from)
            batch = plan_batch(inputs, output, naming, recursive=recursive, overwrite=self.overwrite)
            if batch.single and batch.jobs:
                self._refuse_other_kind(_is_video(batch.jobs[0].source))
            return run_batch(batch, self._convert, overwrite=self.overwrite, threads=cores, alone=_is_video)

    def _check(self, output: str | None) -> None:
        """Refuse a wrong call once, before any file is touched."""
        check_request(self.scale, self.size)
        make_plan((1, 1), model=self.model)  # loads the model
        if self.format and video.output_suffix(Path("any" + self.format)) != self.format:
            formats.format_named(self.format, "-f")
        check_same_format(self.format, output)

    def _refuse_other_kind(self, is_video: bool) -> None:
        """A folder may hold both kinds, but an option that cannot apply to the only input is a mistake."""
        if is_video and self.quality is not None:
            raise UsageError("--quality is for images; a video takes --crf")
        if not is_video and (self.codec or self.crf is not None):
            raise UsageError("--codec and --crf are for videos; an image takes -f and --quality")
        if self.format and is_video == (self.format in formats.BY_SUFFIX):
            raise UsageError(
                f"-f {self.format[1:]} is not a format for {'a video' if is_video else 'an image'}"
            )

    def _suffix(self, source: Path) -> str:
        is_video = _is_video(source)
        if self.format and is_video != (self.format in formats.BY_SUFFIX):
            return self.format
        if is_video:
            return video.output_suffix(source)
        from picosr.media.still.convert import output_suffix

        return output_suffix(source)

    def _convert(self, work: Work) -> str:
        if _is_video(work.source):
            return self._video(work.source, work.target, work.threads, work.progress, work.note)
        from picosr.media.still.convert import upscale_still

        outcome = upscale_still(
            work.source,
            work.target,
            scale=self.scale,
            size=self.size,
            model=self.model,
            quality=self.quality,
            threads=work.threads,
            overwrite=self.overwrite,
            max_pixels=self.max_pixels,
            progress=work.progress,
        )
        for note in outcome.notes:
            work.note(note)
        plan = outcome.plan
        sizes = "{}x{} to {}x{}".format(*plan.source, *plan.size)
        frames = f", {outcome.frames} frames" if outcome.frames > 1 else ""
        return f"{sizes}{frames}, " + (f"model {plan.passes[0].name}" if plan.passes else "no model needed")

    def _video(
        self,
        source: Path | BinaryIO,
        target: Path | BinaryIO,
        threads: int,
        progress: Progress,
        note: Callable[[str], None],
    ) -> str:
        video.upscale_video(
            source,
            target,
            scale=self.scale,
            size=self.size,
            model=self.model,
            threads=threads,
            codec=self.codec,
            crf=self.crf,
            overwrite=self.overwrite,
            progress=progress,
            note=note,
        )
        return f"model {self.model.name if isinstance(self.model, Model) else self.model or DEFAULT_MODEL}"

    def _run_piped(self, name: str, target: Path | None, threads: int) -> None:
        """Y4M flows straight through. Everything else needs a file at each end."""
        source = cast(BufferedReader, sys.stdin.buffer) if name == PIPE else Path(name)
        if isinstance(source, Path):
            is_video = _is_video(source)
        else:  # a pipe may hold a single byte so far, and no image format starts with Y4M's
            is_video = source.peek(1)[:1] == video.Y4M_SIGNATURE[:1] or bool(
                target and video.is_video(target)
            )
        self._refuse_other_kind(is_video)
        if not is_video or (isinstance(source, Path) and self.format not in (None, ".y4m")):
            run_piped(source, target, self._suffix, self._convert, threads)
            return
        if not target and self.format not in (None, ".y4m"):
            raise UsageError("video from standard input goes to standard output as Y4M; name a file with -o")
        name = "standard input" if name == PIPE else name
        with progress_bar(1) as part:
            summary = self._video(
                source, target or sys.stdout.buffer, threads, part(name), lambda note: say(f"{name}: {note}")
            )
        say(f"{name} -> {target or 'standard output'} ({summary})")
