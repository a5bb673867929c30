"""Made the files in `1/`. It runs only with picosr 0.1.0 (commit 0ad6ae6), whose output is the record."""
# ruff: noqa: I001 (some of these modules are only in that release)

import json
import lzma
import tempfile
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

import picosr
from picosr.models.adder.graph import Design
from picosr.models.demosaic.tables import CellTables, PlaneTables
from picosr.models.file import save_model
from picosr.models.lut.model import LutModel
from picosr.models.lut.stage import Stage, levels, offsets
from picosr.train import job
from picosr.train.adder.network import TrainableAdder
from picosr.train.adder.small import TrainableSmall
from picosr.train.checkpoint import Run, save_checkpoint
from picosr.train.demosaic.net import TrainableDemosaicer
from picosr.train.net.upscaler import TrainableUpscaler
from picosr.train.recipes import find_recipe
from picosr.train.team import ALONE

HERE = Path(__file__).with_name("1")
SCRATCH = Path(tempfile.mkdtemp()) / "file"
rng = np.random.default_rng(0)
rough = picosr.upscale(rng.integers(0, 256, (10, 18, 3), np.uint8), 4, "bicubic")[:37, :70]
PICTURE = (rough * 0.9 + rng.integers(0, 25, rough.shape)).astype(np.uint8)
CORNER = np.ascontiguousarray(PICTURE[:12, :14])
checksums, outputs = {}, {"picture": PICTURE}


def keep(name):
    (HERE / f"{name}.xz").write_bytes(lzma.compress(SCRATCH.read_bytes(), preset=9 | lzma.PRESET_EXTREME))


def run(model, image):
    if model.task == "demosaic":
        return picosr.demosaic(image[..., 1], "GRBG", model)
    return picosr.upscale(image, model.scale, model)


def model_file(name, model):
    save_model(model, SCRATCH, overwrite=True)
    keep(f"{name}.safetensors")
    if getattr(model, "floats", None) and not model.integers:  # float sums differ between machines
        outputs[f"{name}.safetensors"] = run(model, CORNER)
    else:
        checksums[name] = [zlib.crc32(run(model, PICTURE).tobytes())]
        if model.task == "upscale":
            checksums[name].append(zlib.crc32(run(model, PICTURE[..., 1]).tobytes()))


def checkpoint(name, scale, build=None, route=None, steps=20, batch=2, rate=None, kept=True):
    """Stop a run half way. `build` narrows the recipe, so that the file is small and unlike the recipe."""
    recipe = find_recipe(name, route)
    recipe = replace(recipe, build=build or recipe.build)
    job.find_recipe = lambda *_: recipe
    state = Run(name, recipe.route, scale, [], 0, None, batch, 2 * steps, 10, rate)
    trainer = job._prepare(state, None, ALONE, print)
    for _ in zip(range(steps), trainer.steps(), strict=False):
        pass
    save_checkpoint(SCRATCH, state, trainer.form, trainer.optimizer)
    trainer.form.advance(1.0)
    model = trainer.form.freeze(name, {"recipe": name})
    if kept:
        keep(key := f"{name}_{recipe.route}_x{scale}.checkpoint")
        outputs[key] = run(model, CORNER)
    return model


def tables(stages, scale, interval=6):
    """Random 5^4 tables about the ones that repeat each pixel."""
    first = np.arange(levels(interval)).repeat(levels(interval) ** 3)[:, None, None] << interval
    made = []
    for index, letters in enumerate(stages):
        last = index == len(stages) - 1
        side = scale if last else 1
        noise = rng.integers(-3, 4, (len(letters), len(first), side, side))
        entries = (first // 4 if last else first - 127) + noise
        made.append(Stage(offsets(letters), entries.clip(-127, 127).astype(np.int8)))
    return LutModel(name="", scale=scale, stages=tuple(made))


torch.set_num_threads(1)
HERE.mkdir(exist_ok=True)
for name, scale, layers in ("fast", 2, 2), ("balanced", 3, 3), ("best", 4, 1), ("clean", 2, 1):
    model = checkpoint(name, scale, partial(TrainableUpscaler, 8, (layers,) * 3), rate=0.02, kept=scale != 3)
    if scale > 2:
        model_file(f"net_x{scale}", model)
model_file("net_x2", picosr.load_model("fast", 2))
model_file("net-demosaic", picosr.load_model("demosaic-balanced"))
checkpoint("demosaic-balanced", 1, partial(TrainableDemosaicer, 8, 2), rate=0.02)

for name, scale, design, route, kept in (
    ("adder-small", 2, Design("small", 8, 2), None, True),
    ("conv-small", 3, Design("small", 8, 2, adder=False), None, False),
    ("adder-vdsr", 3, Design("vdsr", 8, 2), None, True),
    ("adder-vdsr", 2, Design("vdsr", 8, 1, shortcut=False, power=False), "plain", True),
    ("vdsr", 2, Design("vdsr", 8, 2, adder=False), None, True),
    ("adder-edsr", 4, Design("edsr", 8, 1), None, True),
    ("edsr", 2, Design("edsr", 8, 1, adder=False), None, False),
    ("adder-carn-1of4", 2, Design("carn", 8, 1), None, True),
    ("carn-1of4", 2, Design("carn", 8, 1, adder=False), None, False),
):
    form = TrainableSmall if design.plan == "small" else TrainableAdder
    model = checkpoint(name, scale, partial(form, design), route, steps=10, batch=1, rate=0.01, kept=kept)
    model_file(f"{name}_x{scale}", model)

for name, scale, route in (
    ("sr-lut-s", 2, "network"),
    ("mulut-sdy-x2", 2, "direct"),
    ("demosaic-baseline-b", 1, None),
):
    checkpoint(name, scale, route=route, steps=1, batch=1, rate=1.0)

model_file("lut_x2", tables(("s",), 2, interval=5))
model_file("lut_x3", tables(("sdy", "sd"), 3))
model_file("lut_x4", tables(("sdy", "sdy", "sdy"), 4))
model_file("lut-planes", PlaneTables(name="", scale=1, enlarger=tables(("s",), 2)))
cells = np.resize(rng.integers(-20, 21, (997, 3, 2, 2), np.int8), (17**4, 3, 2, 2))
model_file("lut-cells", CellTables(name="", scale=1, table=cells, refiners=()))
refiners = tuple(tables(("sdy", "s"), 1) for _ in range(3))
model_file("lut-cells-refined", CellTables(name="", scale=1, table=cells, refiners=refiners))

(HERE / "checksums.json").write_text(json.dumps(checksums, indent=1) + "\n")
np.savez_compressed(HERE / "outputs.npz", **outputs)
