"""picosr beside LibRaw's AHD, DHT and AAHD, on DNGs made from a set of pictures. Prints a Markdown table.

python benchmarks/demosaic_raw.py SETS/Kodak
"""

import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import rawpy
import tifffile
import typer

import picosr
from picosr.measure.scores import colour_psnr
from picosr.media import list_images, read_pixels
from picosr.models.demosaic.bayer import mosaic_of
from picosr.models.model import Pixels
from picosr.pipeline.coding import srgb_decode, srgb_encode

BLACK, WHITE, GAINS = 1024, 16383, np.array([2, 1, 1.5])
ELECTRONS = 470 * 6400  # at white, times the ISO
SENSORS = {"no noise": (0, 0), "0.05% hot pixels": (0, 5e-4)} | {
    f"ISO {iso}": (iso, 0) for iso in (100, 800, 1600, 6400, 25600)
}
XYZ_TO_SRGB = (32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570)


def sense(picture: Pixels, iso: int, hot: float, seed: int) -> np.ndarray:
    rng, light = np.random.default_rng(seed), mosaic_of(srgb_decode(picture / 255) / GAINS)
    if iso:
        light = rng.poisson(light * ELECTRONS / iso) * (iso / ELECTRONS)
    light[rng.random(light.shape) < hot] = 1
    return np.rint(BLACK + light.clip(0, 1) * (WHITE - BLACK)).astype(np.uint16)


def write_dng(path: Path, samples: np.ndarray) -> None:
    tags = [
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "synthetic"),
        (50714, "H", 1, BLACK),
        (50717, "H", 1, WHITE),
        (50721, "2i", 9, [n for value in XYZ_TO_SRGB for n in (value, 10000)]),
        (50728, "2I", 3, [n for gain in GAINS for n in (1000, round(gain * 1000))]),
    ]
    tifffile.imwrite(path, samples, photometric=32803, extratags=tags, metadata=None)


def encoded(light: np.ndarray) -> Pixels:
    return np.rint(255 * srgb_encode(light.clip(0, 1))).astype(np.uint8)


def libraw(algorithm: str, path: Path, **options: object) -> np.ndarray:
    with rawpy.imread(str(path)) as raw:
        light = raw.postprocess(
            demosaic_algorithm=rawpy.DemosaicAlgorithm[algorithm],
            use_camera_wb=True,
            no_auto_bright=True,
            adjust_maximum_thr=0,
            gamma=(1, 1),
            output_bps=16,
            **options,
        )
    return light / 65535


def ours(path: Path, **options: float) -> np.ndarray:
    return picosr.develop(path, threads=1, linear=True, white_level=WHITE, **options) / 65535


def bare(path: Path) -> np.ndarray:
    with rawpy.imread(str(path)) as raw:
        return (picosr.demosaic(raw.raw_image, threads=1) - float(BLACK)) * GAINS / (WHITE - BLACK)


METHODS = {
    "`picosr.develop`": ours,
    "with `denoise=0`": partial(ours, denoise=0),
    "`picosr.demosaic(raw.raw_image)`": bare,
    **{f"LibRaw {name}": partial(libraw, name) for name in ("AHD", "DHT", "AAHD")},
    "DHT after FBDD denoising": partial(
        libraw, "DHT", fbdd_noise_reduction=rawpy.FBDDNoiseReductionMode.Full
    ),
}


def main(folder: Path, every: int = 1) -> None:
    """Scores every so many pictures of the folder."""
    scores, seconds, pixels = defaultdict(list), defaultdict(float), 0
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "shot.dng")
        for seed, picture in enumerate(map(read_pixels, list_images(folder)[::every])):
            for sensor, faults in SENSORS.items():
                write_dng(path, samples := sense(picture, *faults, seed))
                pixels += samples.size
                for name, method in METHODS.items():
                    began = time.process_time()
                    light = method(path)
                    seconds[name] += time.process_time() - began
                    scores[name, sensor].append(colour_psnr(picture, encoded(light)))
    print(f"LibRaw {'.'.join(map(str, rawpy.libraw_version))}\n")
    print(f"| method | {' | '.join(SENSORS)} | CPU ms a megapixel |\n| --- |{' ---: |' * (len(SENSORS) + 1)}")
    for name in METHODS:
        cells = (f"{fmean(scores[name, sensor]):.2f}" for sensor in SENSORS)
        print(f"| {name} | {' | '.join(cells)} | {1e9 * seconds[name] / pixels:.0f} |")


if __name__ == "__main__":
    typer.run(main)
