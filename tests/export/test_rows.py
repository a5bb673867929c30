"""Exported models of every family and of odd shapes, in one program, against Python."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import picosr
from picosr.export import export_c
from picosr.models.demosaic.net import NetDemosaicer
from picosr.models.demosaic.tables import CellTables, PlaneTables

FORMATS = {"RGGB": 17, "GRBG": 21, "GBRG": 25, "BGGR": 29}
SIZES = [
    (1, 1),
    (2, 2),
    (3, 2),
    (2, 3),
    (1, 9),
    (9, 1),
    (5, 7),
    (63, 4),
    (64, 5),
    (131, 6),
    (8, 41),
    (22, 30),
]


def python_results(model, rng, width, height, alpha):
    """An input in each format, the format's number and the output."""
    if model.task == "demosaic":
        for pattern, format in FORMATS.items() if min(width, height) >= 2 else ():
            mosaic = rng.integers(256, size=(height, width), dtype=np.uint8)
            yield mosaic, format, picosr.demosaic(mosaic, pattern, model)
        return
    for channels in (1, 2, 3, 4) if alpha else (1, 3):
        image = rng.integers(256, size=(height, width, channels), dtype=np.uint8)
        if channels in (2, 4):
            image[..., -1] *= rng.random((height, width)) < 0.2
        out = np.empty((height * model.scale, width * model.scale, channels), np.uint8)
        model.run(image, 0, height, out)
        yield image, channels, out


def check(target, folder, models, *flags):
    names = [f"m{number}" for number in range(len(models))]
    includes, entries = "", ""
    for name, model in zip(names, models, strict=True):
        export_c(model, folder, name=name)
        (folder / f"{name}_example.c").unlink()
        includes += f'#include "{name}.h"\n'
        entries += f" X({name}, {name.upper()}, {'1, format' if model.task == 'upscale' else '2, 3'})"
    (folder / "models.h").write_text(f"{includes}#define MODELS(X){entries}\n")
    shutil.copy(Path(__file__).with_name("harness.c"), folder)

    rng, given, wanted = np.random.default_rng(1), b"", []
    for number, model in enumerate(models):
        for width, height in SIZES:
            for image, format, out in python_results(
                model, rng, width, height, f"-DM{number}_ALPHA=1" in flags
            ):
                case = f"{number} {width} {height} {format}"
                given += f"{case}\n".encode() + image.tobytes()
                wanted.append((case, out))
    done = target.run(target.build(folder, *flags), given)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    made = np.frombuffer(done.stdout, np.uint8)
    for case, out in wanted:
        np.testing.assert_array_equal(made[: out.size].reshape(out.shape), out, case)
        made = made[out.size :]
    assert not made.size


@pytest.fixture
def flags(target, tmp_path):
    """Sanitizers, where the host has them, which show any access past the stated buffer."""
    sanitize = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    probe = [target.compiler, *sanitize, "-xc", "-", "-o", tmp_path / "probe"]
    if target.runner or subprocess.run(probe, input=b"int main(){}", capture_output=True).returncode:
        return []
    return sanitize


def test_upscalers(target, flags, random_models, tmp_path):
    make = random_models
    models = [make.net(3, 5), make.net(4, 1), make.lut(4, 0), make.lut(3, 7, 1, 2)]
    check(target, tmp_path, models, "-DM0_ALPHA=1", *flags)


def test_demosaicers(target, flags, random_models, tmp_path):
    make = random_models
    refiners = (
        make.lut(1, 1),
        make.lut(1, 2, 1),
        make.lut(1, 2),
    )  # their colours are ready at different rows
    models = [
        NetDemosaicer(name="net", scale=1, network=make.network(4, 8, 2, 8)),
        PlaneTables(name="planes", scale=1, enlarger=make.lut(2, 2, 1)),
    ]
    if not target.flags:  # a million entries each are slow to compile
        table = make.weights(9, 17**4, 3, 2, 2)
        models += [CellTables(name="cells", scale=1, table=table, refiners=some) for some in (refiners, ())]
    check(target, tmp_path, models, *flags)
