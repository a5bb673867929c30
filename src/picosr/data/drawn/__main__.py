"""Render the folders `clipart`, `cels` and `pages`, which the drawing models learn from."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from picosr.atomic import atomic_path
from picosr.data.drawn.cels import cel
from picosr.data.drawn.collages import collage
from picosr.data.drawn.pages import page

_SVG_BYTES = range(1500, 120_000)  # A smaller file is a bare shape, and a larger one is slow to render.
_SEED = 7


def _is_plain_drawing(path: Path) -> bool:
    """An embedded picture is no drawing, and text would be set in whatever fonts the machine has."""
    return path.stat().st_size in _SVG_BYTES and not any(
        t in path.read_bytes() for t in (b"<image", b"<text")
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m picosr.data.drawn", description=__doc__)
    parser.add_argument("svgs", type=Path, help="a folder of SVG files, with the folders below it")
    parser.add_argument("fonts", type=Path, help="a folder of TrueType and OpenType fonts, likewise")
    parser.add_argument("output", type=Path, help="the folder of training data")
    parser.add_argument("--share", type=float, default=1, help="a factor for the number of pictures")
    args = parser.parse_args()
    svgs = sorted(filter(_is_plain_drawing, args.svgs.rglob("*.svg")))
    fonts = sorted(args.fonts.rglob("*.[ot]tf"))
    if not (svgs and fonts):
        parser.error(f"{args.fonts}: holds no fonts" if svgs else f"{args.svgs}: holds no SVG drawings")
    kinds = (
        ("clipart", partial(collage, svgs), 2200),
        ("cels", cel, 900),
        ("pages", partial(page, fonts), 800),
    )
    for name, draw, count in kinds:
        (args.output / name).mkdir(parents=True, exist_ok=True)
        for number in range(round(count * args.share)):
            if not (path := args.output / name / f"{number:04}.png").exists():
                with atomic_path(path, overwrite=False) as temporary:
                    draw(np.random.default_rng([_SEED, number])).save(temporary, "png", compress_level=1)


if __name__ == "__main__":
    main()
