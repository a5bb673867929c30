"""Training: the only part of picosr that imports torch."""

import logging
from os import PathLike
from pathlib import Path
from typing import Any

from picosr.errors import require_extra
from picosr.models.catalogue import load_model
from picosr.models.model import Model


def train(recipe: str, output: str | PathLike[str], **options: Any) -> Model:
    """Do what `picosr train` does, and return the model. `options` have the names of the command's.

    Remarks go to the "picosr" logger. Ctrl-C leaves a checkpoint and raises `KeyboardInterrupt`.
    """
    require_extra("train", "torch", "training")
    from picosr.train.job import run_job
    from picosr.train.plan import TrainingJob

    job = TrainingJob(recipe=recipe, output=Path(output), **options)
    if not run_job(job, lambda run, psnr: None, logging.getLogger("picosr").warning):
        raise KeyboardInterrupt
    return load_model(job.output)
