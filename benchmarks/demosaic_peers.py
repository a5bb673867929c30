"""Score other libraries' demosaicing by picosr's protocol, and record it for the results page.

python benchmarks/demosaic_peers.py SETS/Kodak SETS/McMaster > docs/results/demosaic-peers.json
"""

import json
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
from colour_demosaicing import demosaicing_CFA_Bayer_Malvar2004, demosaicing_CFA_Bayer_Menon2007

import picosr
from picosr.data.datasets import find_dataset
from picosr.data.sources.optics import rounded
from picosr.models.model import Pixels

Method = Callable[[Pixels, str], Pixels]


def opencv(code: int) -> tuple[Method, str]:
    return lambda mosaic, pattern: cv2.cvtColor(mosaic, code), f"OpenCV {cv2.__version__}"


def colour(function: Callable[..., np.ndarray]) -> tuple[Method, str]:
    library = f"colour-demosaicing {version('colour-demosaicing')}"
    return lambda mosaic, pattern: rounded(function(mosaic.astype(np.float64), pattern)), library


PEERS = {
    "OpenCV bilinear": opencv(cv2.COLOR_BayerRGGB2RGB),
    "OpenCV edge-aware": opencv(cv2.COLOR_BayerRGGB2RGB_EA),
    "OpenCV VNG": opencv(cv2.COLOR_BayerRGGB2RGB_VNG),
    "Malvar 2004": colour(demosaicing_CFA_Bayer_Malvar2004),
    "Menon 2007": colour(demosaicing_CFA_Bayer_Menon2007),
}


def record(name: str, folder: Path) -> str:
    method, library = PEERS[name]
    [row] = picosr.evaluate(folder, method, pattern="RGGB")
    dataset = find_dataset(folder, 1, supplied=False).standard_name or row["dataset"]
    scores = {"psnr": round(row["psnr"], 4), "ssim": round(row["ssim"], 6)}
    return json.dumps({"model": name, "scale": 1, "dataset": dataset, **scores, "library": library})


if __name__ == "__main__":
    records = (f"  {record(name, Path(folder))}" for folder in sys.argv[1:] for name in PEERS)
    print("[\n" + ",\n".join(records) + "\n]")
