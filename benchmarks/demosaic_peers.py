"""Score other libraries' demosaicing by picosr's protocol, and record it for the results page.

python benchmarks/demosaic_peers.py SETS/Kodak SETS/McMaster > docs/results/demosaic-peers.json
"""

import argparse
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from colour_demosaicing import demosaicing_CFA_Bayer_Malvar2004, demosaicing_CFA_Bayer_Menon2007

from picosr.data.datasets import find_dataset
from picosr.measure.protocol import Demosaicing
from picosr.media import read_pixels
from picosr.models.model import Pixels

Method = Callable[[Pixels], Pixels]


def opencv(code: int) -> tuple[Method, str]:
    return lambda mosaic: cv2.cvtColor(mosaic, code), f"OpenCV {cv2.__version__}"


def colour(function: Callable[..., np.ndarray]) -> tuple[Method, str]:
    def method(mosaic: Pixels) -> Pixels:
        return np.rint(function(mosaic.astype(np.float64), "RGGB").clip(0, 255)).astype(np.uint8)

    return method, f"colour-demosaicing {version('colour-demosaicing')}"


PEERS = {
    "OpenCV bilinear": opencv(cv2.COLOR_BayerRGGB2RGB),
    "OpenCV edge-aware": opencv(cv2.COLOR_BayerRGGB2RGB_EA),
    "OpenCV VNG": opencv(cv2.COLOR_BayerRGGB2RGB_VNG),
    "Malvar 2004": colour(demosaicing_CFA_Bayer_Malvar2004),
    "Menon 2007": colour(demosaicing_CFA_Bayer_Menon2007),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    records = []
    for folder in parser.parse_args().folders:
        dataset = find_dataset(folder, 1, supplied=False)
        problems = [Demosaicing().pose(read_pixels(sample.truth)) for sample in dataset.samples]
        for name, (method, library) in PEERS.items():
            scores = [problem.score(method(problem.given)) for problem in problems]
            records.append(
                {
                    "model": name,
                    "scale": 1,
                    "dataset": dataset.standard_name or dataset.name,
                    "psnr": round(fmean(score.psnr for score in scores), 4),
                    "ssim": round(fmean(score.ssim for score in scores), 6),
                    "library": library,
                }
            )
    print("[\n" + ",\n".join(f"  {json.dumps(record)}" for record in records) + "\n]")


if __name__ == "__main__":
    main()
