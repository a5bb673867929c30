"""What `picosr upscale` and `picosr restore` do with their options: sending each file to its converter."""

import sys
from collections.abc import Collection
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

from picosr.cli.batch import Work, converting, progress_bar, run_batch
from picosr.cli.console import say
from picosr.cli.outputs import Naming, check_same_format, plan_batch
from picosr.cli.pipes import PIPE, is_piped, output_name, run_piped
from picosr.cli.sizes import size_tag
from picosr.errors import UsageError
from picosr.media import formats, video
from picosr.media.file import convert_file, is_animation, is_video
from picosr.media.folders import is_image
from picosr.media.options import Options
from picosr.pipeline.bands import thread_count
from picosr.pipeline.enlarger import Enlarger


def _is_wanted(path: Path) -> bool:
    """Pictures that cannot be read are taken too, so that each is named."""
    return is_image(path) or is_video(path) or path.suffix.lower() in formats.UNREADABLE_SUFFIXES


@dataclass(frozen=True)
class Enlargement:
    options: Options
    format: str | None
    """A suffix. It applies to the stills or to the videos, whichever it suits."""

    def run(self, inputs: list[str], output: str | None, recursive: bool) -> int:
        """Do the command's work, and return its exit status."""
        self._check(output)
        if output not in (None, PIPE) and Path(output).is_fifo():
            return self._run_into_pipe(inputs, Path(output))
        cores, overwrite = thread_count(self.options.threads), self.options.overwrite
        with converting():
            if is_piped(inputs, output):
                self._run_piped(inputs[0], None if output in (None, PIPE) else Path(output), cores)
                return 0
            suffix = partial(self._suffix, named=set(map(Path, inputs)))
            naming = Naming(_is_wanted, suffix, size_tag(self.options))
            batch = plan_batch(inputs, output, naming, recursive=recursive, overwrite=overwrite)
            if batch.single and batch.jobs:
                self._refuse_other_kind(is_video(batch.jobs[0].input), batch.jobs[0].target)
            return run_batch(batch, self._convert, overwrite=overwrite, threads=cores, alone=is_video)

    def _run_into_pipe(self, inputs: list[str], pipe: Path) -> int:
        """A named pipe is written as standard output is. Its suffix, if it has one, names the format."""
        job = replace(self, format=pipe.suffix.lower() or self.format)
        if job.format and not video.is_written(job.format):
            formats.format_named(job.format, pipe)
        if len(inputs) > 1 or Path(inputs[0]).is_dir():
            raise UsageError(f"{pipe}: is a pipe, which takes one file at a time")
        with pipe.open("w") as file, redirect_stdout(file):  # Opening it waits for a reader.
            return job.run(inputs, PIPE, recursive=False)

    def _check(self, output: str | None) -> None:
        """Refuse a wrong call once, before any file is touched."""
        Enlarger(self.options).plan((1, 1), (1, 1) if self.options.scale == 1 else (2, 2))  # loads the model
        if self.format and not video.is_written(self.format):
            formats.format_named(self.format, "-f")
        check_same_format(self.format, output)

    def _refuse_other_kind(self, moving: bool, target: Path) -> None:
        """A folder may hold both kinds, but an option that cannot apply to the only input is a mistake."""
        self.options.refuse_other_kind(video.is_written(target.suffix))
        if self.format and video.is_written(self.format) != video.is_written(target.suffix):
            raise UsageError(
                f"-f {self.format[1:]} is not a format for {'a video' if moving else 'an image'}"
            )

    def _suffix(self, given: Path, named: Collection[Path] = ()) -> str:
        """A video or an animation that is `named`, and not found in a folder, may become the other kind."""
        moving = is_video(given)
        if self.format and moving == video.is_written(self.format):
            return self.format
        if (
            self.format
            and given in named
            and (video.is_pictures(Path("any" + self.format)) if moving else is_animation(given))
        ):
            return self.format
        if moving:
            return video.output_suffix(given)
        from picosr.media.still.convert import output_suffix

        return output_suffix(given)

    def _convert(self, work: Work) -> str:
        options = replace(self.options, threads=work.threads, overwrite=work.overwrite)
        outcome = convert_file(work.input, work.target, options, work.progress)
        for note in outcome.notes:
            work.note(note)
        return outcome.summary

    def _run_piped(self, name: str, target: Path | None, threads: int) -> None:
        """Video flows straight through. A picture needs a file at each end."""
        from picosr.media.video.pipe import Inflow
        from picosr.media.video.reader import STANDARD_INPUT
        from picosr.media.video.signatures import is_still
        from picosr.media.video.sink import Stream

        given: Path | Inflow
        if name == PIPE:
            given, name = Inflow(sys.stdin.buffer), STANDARD_INPUT
            own, head = kind.suffix if (kind := given.kind()) else None, given.head(bool)
            moving = bool(own or (target and video.is_written(target.suffix) and not is_still(head)))
        else:
            given, own = Path(name), None
            moving = is_video(given)
        suffix = self.format or own or ".y4m"
        if not moving:
            self.options.refuse_other_kind(video.is_written(target.suffix if target else self.format or ""))
            file = given if isinstance(given, Path) else cast(BinaryIO, BufferedReader(given))
            run_piped(
                file,
                target,
                lambda path: self.format or self._suffix(path),
                self._convert,
                threads,
                self.options.overwrite,
            )
            return
        self.options.refuse_other_kind(video.is_written(target.suffix if target else suffix))
        with progress_bar(1) as part:
            outcome = video.convert_video(
                given,
                target or Stream(sys.stdout.buffer, suffix),
                self.options,
                part(name),
                lambda note: say(f"{name}: {note}"),
            )
        say(f"{name} -> {target or output_name()} ({outcome.summary})")
