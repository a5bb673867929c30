"""Scoring models that do not ship, into the file that the results page reads."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev

from picosr.data.datasets import find_dataset
from picosr.measure.evaluate import evaluate
from picosr.measure.protocol import Upscaling
from picosr.models.model import Model

RECORDED = Path("docs/results/recorded.json")


def record(path: Path, sets: Sequence[Path], runs: Sequence[tuple[Model, Mapping[str, object]]]) -> None:
    """Replace the records of these models. Each comes with what sets its run apart.

    Runs that nothing sets apart are seeds of one: they get their mean, and their PSNR's standard deviation.
    """
    seeds = defaultdict(list)
    for model, traits in runs:
        seeds[model.name, model.scale, tuple(traits.items())].append(model)
    records = []
    for folder in sets:
        for (name, scale, traits), models in seeds.items():
            dataset = find_dataset(folder, scale)
            means = [result.mean for result in evaluate(dataset, Upscaling(scale), models)]
            psnrs, ssims = [mean.psnr for mean in means], [mean.ssim for mean in means]
            entry = {"model": name, "scale": scale, "dataset": dataset.standard_name}
            entry |= {"psnr": round(fmean(psnrs), 3), "ssim": round(fmean(ssims), 4)}
            entry |= {"spread": round(stdev(psnrs), 3)} if len(models) > 1 else {}
            records.append(entry | dict(traits))
    replaced = {(model.name, model.scale) for model, _ in runs}
    earlier = json.loads(path.read_text()) if path.exists() else []
    kept = [entry for entry in earlier if (entry["model"], entry["scale"]) not in replaced]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[\n" + ",\n".join(map(json.dumps, kept + records)) + "\n]\n")
