"""Train the shipped MuLUT tables, and score them beside the shipped ones on images set aside.

    python benchmarks/lut_weights.py TRAIN -o FOLDER [--length 1] [--only mulut-sdy-x2_x2 ...]

TRAIN holds the folders that `MIXES` names. A run whose file is in FOLDER is passed over. `picosr train` draws
from all its folders by texture alone, which lets drawings crowd out photos; here each folder has its share.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from PIL import Image

import picosr
from picosr.data.patches import Patches
from picosr.data.synthetic import synthetic_images
from picosr.measure import crop_to_multiple, psnr, shrink
from picosr.media import list_images, read_pixels
from picosr.models.file import save_model
from picosr.models.model import Model, Pixels
from picosr.train.checkpoint import Run
from picosr.train.dataset import TrainingSet, copies
from picosr.train.loop import Trainer
from picosr.train.recipe import MANY_ZOOMS
from picosr.train.recipes import find_recipe

# A folder, the sizes that its images are used at, the share of those that are sharpened, and their share of
# the patches. Drawings and screens bring text.
Mix = tuple[tuple[str, tuple[float, ...], float, float], ...]
DENSE: Mix = (("open", MANY_ZOOMS, 0.3, 0.94), ("art", (1.0,), 0, 0.02), ("screens", (1.0,), 0, 0.02))
VARIED: Mix = (
    ("open", (1.0,), 0, 0.3),
    ("open", (0.6, 0.8), 0, 0.12),
    ("photos", (0.85, 1.0, 1.15), 0, 0.25),
    ("photos", (1.35,), 0, 0.24),
    ("art", (1.0,), 0, 0.05),
    ("screens", (1.0,), 0, 0.02),
)
MIXES = {2: DENSE, 3: VARIED, 4: VARIED}
SYNTHETIC = 0.02
# A model, its scale, its steps, and the run that it starts from.
RUNS = (
    ("mulut-sdy-x2", 2, 5000, None),
    ("mulut-sdy-x2", 4, 5500, None),
    ("mulut-sdy-x2", 3, 4000, "mulut-sdy-x2_x4"),
    ("mulut-sdy", 2, 4000, None),
    ("mulut-sdy", 3, 3000, None),
    ("mulut-sdy", 4, 3000, None),
    ("mulut-sdy-x3", 4, 3000, "mulut-sdy-x2_x4"),
)


def split(folder: Path) -> tuple[list[Pixels], list[Pixels]]:
    """The images to train on, and those set aside. Two crops of one picture stay together."""
    paths = list_images(folder)
    pictures = [path.stem.removesuffix("_2") for path in paths]
    left = sorted(set(pictures))
    held = left[4::10]
    if folder.name == "open":  # the four that `picosr train` sets aside, so no shipped model has seen them
        held = [left.pop(len(left) * (2 * i + 1) // 8) for i in reversed(range(4))]
    parts: tuple[list[Pixels], list[Pixels]] = [], []
    for path, picture in zip(paths, pictures, strict=True):
        parts[picture in held].append(np.asarray(Image.fromarray(read_pixels(path)).convert("RGB")))
    return parts


def score(model: Model, images: list[Pixels]) -> float:
    """A blank screen can come out perfect, so an image counts for at most 50 dB."""
    scale = model.scale
    truths = (crop_to_multiple(image, scale) for image in images)
    return fmean(min(50, psnr(t, picosr.upscale(shrink(t, scale), scale, model, 1), scale)) for t in truths)


def train(
    name: str, scale: int, steps: int, start: Path | None, groups: list[tuple[list[Pixels], float]]
) -> Model:
    recipe = find_recipe(name)
    recipe = replace(recipe, degradation=replace(recipe.degradation, gamma=1.3))
    form = recipe.build(scale)
    if start:
        form.start_from(picosr.load_model(start))
    size = recipe.truth_size(scale, form.context)
    patches = Patches(
        [([i for i in group if min(i.shape[:2]) >= size], share) for group, share in groups], size
    )
    run = Run(name, recipe.method, scale, [], 0, None, recipe.batch, steps, recipe.minutes)
    began = time.process_time()
    for _ in Trainer(recipe, run, form, TrainingSet(patches, [])).steps():
        pass
    origin = {
        "recipe": name,
        "route": recipe.method,
        "data": ", ".join([*dict.fromkeys(folder for folder, *_ in MIXES[scale]), "synthetic"]),
        "steps": str(steps),
        "batch": str(run.batch),
        "seconds": f"{time.process_time() - began:.0f}",
        "seed": "0",
    }
    return form.freeze(name, origin | ({"init": start.name} if start else {}))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("train", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--only", nargs="+", metavar="RUN", choices=[f"{n}_x{s}" for n, s, _, _ in RUNS])
    parser.add_argument("--length", type=float, default=1, help="multiplies every run's steps")
    args = parser.parse_args()
    torch.set_num_threads(1)
    args.output.mkdir(parents=True, exist_ok=True)
    folders = {name: split(args.train / name) for name in dict.fromkeys(name for name, *_ in VARIED)}
    for name, scale, steps, start in RUNS:
        path = args.output / f"{name}_x{scale}.safetensors"
        if path.exists() or path.stem not in (args.only or [path.stem]):
            continue
        steps = max(1, round(steps * args.length))
        rng = np.random.default_rng(0)
        groups = [
            ([copy for image in folders[folder][0] for copy in copies(image, zooms, sharp, rng)], share)
            for folder, zooms, sharp, share in MIXES[scale]
        ]
        groups.append((synthetic_images(48, 0), SYNTHETIC))
        model = train(name, scale, steps, path.with_stem(start) if start else None, groups)
        save_model(model, path)
        for label, scored in ("new", model), ("shipped", picosr.load_model(name, scale)):
            scores = (f"{folder} {score(scored, held):.3f}" for folder, (_, held) in folders.items())
            print(path.stem, label, *scores, flush=True)


if __name__ == "__main__":
    main()
