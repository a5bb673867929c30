"""The looks suite: how well worn drawings, text and photos are redrawn. Aims are only printed.

python benchmarks/looks.py DATA [MODEL ...]                 RGB PSNR / DISTS
python benchmarks/looks.py DATA MODEL ... --sheet FOLDER    real pictures beside Lanczos and the peers
python benchmarks/looks.py DATA [MODEL ...] --time          times against the peers, on one thread
python benchmarks/looks.py DATA [MODEL ...] --flicker       H.264 pans over Drawings, against Lanczos

DATA holds test/Drawings, test/Text, test/Kodak, test/Real and peers/. A MODEL is a name or a file, in which
{scale} stands for the scale. ROLE=MODEL gives it the rows and aims of drawing, drawing-fast or photo.
"""

import argparse
import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont
from timing import least_milliseconds, machine, mirrored

import picosr
from picosr.atomic import atomic_path
from picosr.data.sources.field import CLIPS
from picosr.data.sources.looks import LOOKS, degrade_look
from picosr.measure.scores import plane_psnr
from picosr.measure.yardstick import lanczos4
from picosr.media import list_images, read_pixels
from picosr.models.model import Pixels

if TYPE_CHECKING:
    from dists import Features

Method = Callable[[Pixels, int], Pixels]


class Row(NamedTuple):
    set: str
    scale: int
    source: str


# Each DISTS is the best peer's.
AIMS = {
    Row("Drawings", 2, "clean"): "42.2 / 0.009",
    Row("Drawings", 2, "web"): "32.3 / 0.076",
    Row("Drawings", 2, "worn"): "28.5 / 0.112",
    Row("Drawings", 2, "old"): "26.3 / 0.252",
    Row("Drawings", 4, "worn"): "24.0 / 0.164",
    Row("Text", 2, "web"): "27.0 / 0.071",
    Row("Text", 2, "worn"): "23.3 / 0.092",
    Row("Kodak", 2, "worn"): "26.4 / 0.192",
    Row("Kodak", 2, "old"): "25.5 / 0.209",
    Row("Kodak", 4, "old"): "22.9 / 0.267",
}


class Role(NamedTuple):
    """The sets that a model is for, the peer that it is timed against, and how many times as fast it aims
    to be."""

    sets: tuple[str, ...]
    peer: str
    aim: int


ROLES = {
    "drawing": Role(("Drawings", "Text"), "animevideov3", 40),
    "drawing-fast": Role(("Drawings",), "artcnn-c4f16", 6),
    "photo": Role(("Kodak",), "general-v3", 50),
}
SETS = ("Drawings", "Text", "Kodak")
PEERS = ("artcnn-c4f16", "waifu2x", "waifu2x-noise1", "animevideov3", "general-v3")
SHEET_PEERS = ("animevideov3", "general-v3")
_MIDDLE = 384


class Entrant(NamedTuple):
    model: str
    role: Role | None

    @staticmethod
    def parse(text: str) -> "Entrant":
        role, _, model = text.partition("=")
        return Entrant(model or role, ROLES[role]) if role in ROLES else Entrant(text, None)

    @property
    def name(self) -> str:
        return Path(self.model).name.removesuffix(".safetensors")

    def at(self, scale: int) -> str:
        return self.model.replace("{scale}", str(scale))


class Suite:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.entrants = [Entrant.parse(text) for text in options.models or ROLES]

    def pictures(self, name: str) -> dict[str, Pixels]:
        """A set's pictures in RGB. Of Kodak, that is the middle of every third."""
        pictures = {}
        for path in list_images(self.options.data / "test" / name)[:: 3 if name == "Kodak" else 1]:
            picture = np.asarray(Image.fromarray(read_pixels(path)).convert("RGB"))
            if name == "Kodak":
                top, left = ((side - _MIDDLE) // 2 for side in picture.shape[:2])
                picture = picture[top : top + _MIDDLE, left : left + _MIDDLE]
            pictures[path.stem] = picture
        return pictures

    def cached(self, what: str, pictures: list[Pixels], make: Callable[[], ArrayLike]) -> NDArray:
        """What `make` gives, which must depend only on `what` and the pictures."""
        digest = hashlib.sha256(b"".join(repr(p.shape).encode() + p.tobytes() for p in pictures))
        path = self.options.cache / f"{what}-{digest.hexdigest()[:24]}.npy"
        if not path.exists():
            made = make()
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_path(path, overwrite=True) as partial_path, partial_path.open("wb") as file:
                np.save(file, made)
        return np.load(path)

    def peer(self, name: str) -> Method:
        from redrawers import Redrawer

        peer = Redrawer(self.options.data / "peers", name, self.options.threads)
        return lambda small, scale: self.cached(f"{name}-x{scale}", [small], partial(peer, small, scale))

    def ours(self, entrant: Entrant) -> Method:
        strength, threads = self.options.strength, self.options.threads
        return lambda small, scale: picosr.upscale(
            small, scale, entrant.at(scale), threads, strength=strength
        )

    def others(self, default_peers: tuple[str, ...]) -> dict[str, Method]:
        return {"Lanczos": lanczos4} | {name: self.peer(name) for name in self.options.peers or default_peers}

    def rows(self) -> list[Row]:
        options = self.options
        rows = map(Row._make, product(SETS, options.scale or [2, 4], LOOKS)) if options.every_row else AIMS
        wanted = options.set, options.scale, options.source
        return [row for row in rows if all(not w or own in w for own, w in zip(row, wanted, strict=True))]

    def scorer(self, truth: Pixels) -> Callable[[Pixels], list[float]]:
        """PSNR, and perhaps DISTS. The truth goes through VGG16 once at most."""
        truths_features = cache(lambda: _features(truth))

        def dists(answer: Pixels) -> float:
            return truths_features().distance(_features(answer))

        def score(answer: Pixels) -> list[float]:
            scores = [plane_psnr(np.float32(truth), answer)]
            if self.options.dists:
                made = self.cached(
                    "dists", [truth, answer], lambda: truths_features().distance(_features(answer))
                )
                scores.append(float(made))
            return scores

        return score

    def scores(self) -> Iterator[str]:
        others = {} if self.options.peers is None else self.others(PEERS)
        names = [*others, *(f"`{entrant.name}`" for entrant in self.entrants)]
        yield "| set | source | " + " | ".join(names) + " | aim |"
        yield "| --- | --- |" + " ---: |" * (len(names) + 1)
        for name in SETS:
            rows = [row for row in self.rows() if row.set == name]
            ours = [self.ours(e) if not e.role or name in e.role.sets else None for e in self.entrants]
            if not (rows and any(ours)):
                continue
            found = defaultdict(list)
            for truth in self.pictures(name).values():
                score = self.scorer(truth)
                for row in rows:
                    small = degrade_look(truth, row.source, row.scale)
                    for column, method in enumerate([*others.values(), *ours]):
                        found[row, column] += [score(method(small, row.scale))] if method else []
            for row in rows:
                means = ([*map(fmean, zip(*found[row, n], strict=True))] for n in range(len(names)))
                cells = (" / ".join(map(format, mean, (".2f", ".3f"))) for mean in means)
                yield f"| {name} x{row.scale} | {row.source} | {' | '.join(cells)} | {AIMS.get(row, '')} |"

    def sheets(self) -> Iterator[str]:
        """A file for each real picture, with the methods in a grid."""
        methods = self.others(SHEET_PEERS) | {entrant.name: self.ours(entrant) for entrant in self.entrants}
        self.options.sheet.mkdir(parents=True, exist_ok=True)
        for (name, picture), scale in product(self.pictures("Real").items(), self.options.scale or [2]):
            path = self.options.sheet / f"{name}_x{scale}.png"
            _sheet({label: method(picture, scale) for label, method in methods.items()}).save(path)
            yield str(path)

    def times(self) -> Iterator[str]:
        """Our whole call on a worn picture, against the peer's bare network, in CPU time."""
        from redrawers import Redrawer

        yield f"{machine()}\n\n| model | scale | ms | peer | ms | times as fast | aim |"
        yield "| --- | ---: | ---: | --- | ---: | ---: | ---: |"
        for entrant in self.entrants:
            for role in [entrant.role] if entrant.role else ROLES.values():
                peer = Redrawer(self.options.data / "peers", role.peer, 1)
                worn = [degrade_look(truth, "worn", 2) for truth in self.pictures(role.sets[0]).values()]
                picture = mirrored(np.vstack([np.hstack(worn[:4]), np.hstack(worn[4:8])]), 960, 540)
                model = picosr.load_model(entrant.at(peer.scale))
                (ours,) = least_milliseconds([partial(picosr.upscale, picture, peer.scale, model, 1)], 5)
                (theirs,) = least_milliseconds([peer.bare_call(picture)], 2)
                cells = f"{ours:.0f} | {role.peer} | {theirs:.0f} | {theirs / ours:.1f} | {role.aim}"
                yield f"| `{entrant.name}` | {peer.scale} | {cells} |"

    def flicker(self) -> Iterator[str]:
        yield "| model | row | flicker, as a multiple of Lanczos's | aim | luma gain |"
        yield "| --- | --- | ---: | ---: | ---: |"
        models = [entrant.at(2) for entrant in self.entrants if self.options.models] or ["drawing-fast"]
        with TemporaryDirectory(prefix="picosr-") as folder:
            for name, picture in self.pictures("Drawings").items():
                # The field suite pans over wide pictures only.
                Image.fromarray(mirrored(picture, 416, 384)).save(Path(folder, f"{name}.ppm"))
            rows = picosr.evaluate_field(folder, models, degrade=list(CLIPS), threads=self.options.threads)
        for row in rows:
            yield "| `{model}` | {degradation} | {flicker:.2f} | 1 | {luma_gain:+.2f} |".format(**row)


def _features(picture: Pixels) -> "Features":
    from dists import Features

    return Features(picture)


def _sheet(panels: dict[str, Pixels]) -> Image.Image:
    height, width = next(iter(panels.values())).shape[:2]
    columns, caption = 2 if len(panels) <= 4 else 3, 24
    rows = -(-len(panels) // columns)
    sheet = Image.new("RGB", (columns * (width + 4), rows * (height + caption)), "white")
    for index, (label, pixels) in enumerate(panels.items()):
        left, top = index % columns * (width + 4), index // columns * (height + caption)
        ImageDraw.Draw(sheet).text((left + 4, top + 3), label, "black", ImageFont.load_default(16))
        sheet.paste(Image.fromarray(pixels), (left, top + caption))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add, mode = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("data", type=Path, metavar="DATA")
    add("models", nargs="*", metavar="MODEL", help=f"default: {', '.join(ROLES)}")
    mode("--sheet", type=Path, metavar="FOLDER")
    mode("--time", action="store_true")
    mode("--flicker", action="store_true")
    add("--set", nargs="+", choices=SETS, help="only these sets")
    add("--scale", nargs="+", type=int, choices=(2, 3, 4), help="only these scales")
    add("--source", nargs="+", choices=LOOKS, help="only these sources")
    add("--every-row", action="store_true", help="also the rows that have no aim")
    add("--no-dists", dest="dists", action="store_false", help="only PSNR, which is far quicker")
    add("--peers", nargs="*", metavar="NAME", help=f"also Lanczos and these, or all of {', '.join(PEERS)}")
    add("--strength", type=float, default=1.0)
    add("--threads", type=int, default=1)
    add("--cache", type=Path, default=Path.home() / ".cache/picosr/looks", help="for DISTS and the peers")
    options = parser.parse_args()
    suite = Suite(options)
    chosen = suite.sheets if options.sheet else suite.times if options.time else suite.scores
    for line in suite.flicker() if options.flicker else chosen():
        print(line, flush=True)


if __name__ == "__main__":
    main()
