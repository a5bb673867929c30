"""Scoring models that do not ship, into the file that the results page reads."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from picosr.data.datasets import find_dataset
from picosr.measure.evaluate import evaluate
from picosr.measure.protocol import Upscaling
from picosr.models.model import Model

RECORDED = Path("docs/results/recorded.json")


def record(path: Path, sets: Sequence[Path], runs: Sequence[tuple[Model, Mapping[str, object]]]) -> None:
    """Replace the records of these models. Each comes with what sets its run apart."""
    records = []
    for folder in sets:
        for model, traits in runs:
            dataset = find_dataset(folder, model.scale)
            [result] = evaluate(dataset, Upscaling(model.scale), [model])
            scores = {"psnr": round(result.mean.psnr, 3), "ssim": round(result.mean.ssim, 4)}
            records.append(
                {
                    "model": model.name,
                    "scale": model.scale,
                    "dataset": dataset.standard_name,
                    **scores,
                    **traits,
                }
            )
    replaced = {(model.name, model.scale) for model, _ in runs}
    earlier = json.loads(path.read_text()) if path.exists() else []
    kept = [entry for entry in earlier if (entry["model"], entry["scale"]) not in replaced]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[\n" + ",\n".join(map(json.dumps, kept + records)) + "\n]\n")
