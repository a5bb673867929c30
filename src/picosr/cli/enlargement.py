"""What `picosr upscale` does with its options: sending each file to its converter."""

import sys
from dataclasses import dataclass, replace
from io import BufferedReader
from pathlib import Path
from typing import cast

from picosr.cli.batch import Work, converting, progress_bar, run_batch
from picosr.cli.console import say
from picosr.cli.outputs import Naming, check_same_format, plan_batch
from picosr.cli.pipes import PIPE, is_piped, run_piped
from picosr.cli.sizes import ANY_TAG, fits_tag, size_tag
from picosr.errors import UsageError
from picosr.media import formats, video
from picosr.media.file import convert_file, convert_video, is_video
from picosr.media.folders import is_image
from picosr.media.options import Options
from picosr.pipeline.bands import thread_count
from picosr.pipeline.plan import Size, make_plan


def _is_wanted(path: Path) -> bool:
    """Pictures that cannot be read are taken too, so that each is named."""
    return is_image(path) or is_video(path) or path.suffix.lower() in formats.UNREADABLE_SUFFIXES


def _made_from(result: Path, source: Path, tag: str) -> bool:
    def size(path: Path) -> Size:
        if is_video(path):
            return video.frame_size(path)
        from picosr.media.still.read import open_still

        return open_still(path).frames[0].layout.size

    return fits_tag(size(result), size(source), tag)


@dataclass(frozen=True)
class Enlargement:
    options: Options
    format: str | None
    """A suffix. It applies to the stills or to the videos, whichever it suits."""

    def run(self, inputs: list[str], output: str | None, recursive: bool) -> int:
        """Do the command's work, and return its exit status."""
        self._check(output)
        cores, overwrite = thread_count(self.options.threads), self.options.overwrite
        with converting():
            if is_piped(inputs, output):
                self._run_piped(inputs[0], None if output in (None, PIPE) else Path(output), cores)
                return 0
            tag = size_tag(self.options)
            naming = Naming(_is_wanted, self._suffix, tag, ANY_TAG, _made_from)
            batch = plan_batch(inputs, output, naming, recursive=recursive, overwrite=overwrite)
            if batch.single and batch.jobs:
                self._refuse_other_kind(is_video(batch.jobs[0].source))
            return run_batch(batch, self._convert, overwrite=overwrite, threads=cores, alone=is_video)

    def _check(self, output: str | None) -> None:
        """Refuse a wrong call once, before any file is touched."""
        make_plan((1, 1), model=self.options.model)  # loads the model
        if self.format and video.output_suffix(Path("any" + self.format)) != self.format:
            formats.format_named(self.format, "-f")
        check_same_format(self.format, output)

    def _refuse_other_kind(self, moving: bool) -> None:
        """A folder may hold both kinds, but an option that cannot apply to the only input is a mistake."""
        self.options.refuse_other_kind(moving)
        if self.format and moving == (self.format in formats.BY_SUFFIX):
            raise UsageError(
                f"-f {self.format[1:]} is not a format for {'a video' if moving else 'an image'}"
            )

    def _suffix(self, source: Path) -> str:
        moving = is_video(source)
        if self.format and moving != (self.format in formats.BY_SUFFIX):
            return self.format
        if moving:
            return video.output_suffix(source)
        from picosr.media.still.convert import output_suffix

        return output_suffix(source)

    def _convert(self, work: Work) -> str:
        outcome = convert_file(
            work.source, work.target, replace(self.options, threads=work.threads), work.progress
        )
        for note in outcome.notes:
            work.note(note)
        return outcome.summary

    def _run_piped(self, name: str, target: Path | None, threads: int) -> None:
        """Y4M flows straight through. Everything else needs a file at each end."""
        source = cast(BufferedReader, sys.stdin.buffer) if name == PIPE else Path(name)
        if isinstance(source, Path):
            moving = is_video(source)
        else:  # a pipe may hold a single byte so far, and no image format starts with Y4M's
            moving = source.peek(1)[:1] == video.Y4M_SIGNATURE[:1] or bool(target and video.is_video(target))
        self._refuse_other_kind(moving)
        if not moving or (isinstance(source, Path) and self.format not in (None, ".y4m")):
            run_piped(source, target, self._suffix, self._convert, threads)
            return
        if not target and self.format not in (None, ".y4m"):
            raise UsageError("video from standard input goes to standard output as Y4M; name a file with -o")
        name = "standard input" if name == PIPE else name
        with progress_bar(1) as part:
            outcome = convert_video(
                source,
                target or sys.stdout.buffer,
                self.options,
                part(name),
                lambda note: say(f"{name}: {note}"),
            )
        say(f"{name} -> {target or 'standard output'} ({outcome.summary})")
