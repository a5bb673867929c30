"""Instructions a pixel, flash, RAM and stack of exported models on emulated Cortex-M chips.

Arguments are models, as `fast:2` or `fast:2:noisy`, and the compiler's options, as `-Os`.
It fails if a result differs from Python's.
"""

import struct
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import picosr
from picosr.export import export_c
from picosr.media import read_pixels
from picosr.models.model import Model, Pixels
from picosr.models.source import TYPICAL_TRAITS

HERE = Path(__file__).parent
TOOLS = ("arm-none-eabi-gcc", "arm-none-eabi-size", "qemu-system-arm")
STRICT = ("-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic")
CHIPS = {
    "M3": ("mps2-an385", "-mcpu=cortex-m3"),
    "M4": ("mps2-an386", "-mcpu=cortex-m4"),
    "M7": ("mps2-an500", "-mcpu=cortex-m7"),
    "M55": ("mps3-an547", "-mcpu=cortex-m55", "-mfloat-abi=hard"),
}
MODELS = ("tiny:2", "fast:2", "fast:3", "fast:4", "fast:2:compressed", "balanced:2", "demosaic-balanced:1")
RGGB = 17


class Measures(NamedTuple):
    """Instructions are for each input pixel. The others are bytes, and RAM leaves out the stack."""

    instructions: float
    flash: int
    ram: int
    stack: int


def python_result(model: Model, picture: Pixels) -> Pixels:
    if model.task == "demosaic":
        return picosr.demosaic(picture[..., 0], "RGGB", model)
    height, width, channels = picture.shape
    out = np.empty((height * model.scale, width * model.scale, channels), np.uint8)
    model.run(picture, 0, height, out)
    return out


def measure(
    model: Model, chip: str, pictures: Sequence[Pixels], options: Sequence[str] = ("-O2",)
) -> Measures:
    """Run the export on pictures of height x width x channels. Raises unless it gives Python's bytes."""
    board, *target = CHIPS[chip]
    demosaics = model.task == "demosaic"
    formats = [RGGB if demosaics else picture.shape[2] for picture in pictures]
    sizes = {"WIDEST": max(p.shape[1] for p in pictures), "FORMAT": max(formats), "DEMOSAICS": int(demosaics)}
    with TemporaryDirectory() as folder:
        export_c(model, folder, name="net")
        compiler = [TOOLS[0], *STRICT, *target, *options, "-I.", *(f"-D{k}={v}" for k, v in sizes.items())]
        linking = ["--specs=nano.specs", "-nostartfiles", "-T", HERE / "board/board.ld", "-o", "program"]
        subprocess.run([*compiler, "net.c", HERE / "board/board.c", *linking], cwd=folder, check=True)
        code, data, zeroed = subprocess.check_output([TOOLS[1], "program"], cwd=folder).split()[6:9]
        Path(folder, "in").write_bytes(
            b"".join(
                struct.pack("<3i", picture.shape[1], len(picture), format) + picture.tobytes()
                for picture, format in zip(pictures, formats, strict=True)
            )
        )
        emulator = [TOOLS[2], "-M", board, "-display", "none", "-semihosting", "-icount", "shift=0"]
        subprocess.run([*emulator, "-kernel", "program"], cwd=folder, check=True, timeout=300)
        out = Path(folder, "out").read_bytes()
    wanted = np.concatenate([python_result(model, picture).ravel() for picture in pictures])
    np.testing.assert_array_equal(np.frombuffer(out[:-12], np.uint8), wanted)
    ticks, ticks_a_million, stack = struct.unpack("<3I", out[-12:])
    pixels = sum(picture[..., 0].size for picture in pictures)
    return Measures(
        1e6 * ticks / ticks_a_million / pixels, int(code) + int(data), int(data) + int(zeroed), stack
    )


def frame(width: int, height: int, channels: int) -> Pixels:
    """Part of the example photo. Grey is its green."""
    photo = read_pixels(HERE.parent / "examples/cat.png")[60 : 60 + height, 60 : 60 + width]
    return photo if channels == 3 else photo[..., 1:2]


def main() -> None:
    options = [word for word in sys.argv[1:] if word.startswith("-")] or ["-O2"]
    print("| model |", " | ".join(CHIPS), "| M4, large | flash | RAM | RAM, large | stack | stack, M55 |")
    for wanted in [word for word in sys.argv[1:] if word not in options] or MODELS:
        name, scale, *source = wanted.split(":")
        model = picosr.load_model(name, int(scale))
        model = model.adapted(TYPICAL_TRAITS[source[0]]) if source else model
        small = {chip: measure(model, chip, [frame(160, 120, 1)], options) for chip in CHIPS}
        large = measure(model, "M4", [frame(320, 240, 3 if model.task == "upscale" else 1)], options)
        sizes = small["M4"].flash, small["M4"].ram, large.ram, small["M4"].stack, small["M55"].stack
        cells = [f"{run.instructions:,.0f}" for run in (*small.values(), large)]
        cells += [f"{size / 1000:.1f}" for size in sizes]
        print(f"| `{wanted}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
