"""The one training loop."""

import math
import time
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from picosr.errors import PicosrError
from picosr.train.checkpoint import Run
from picosr.train.dataset import Dataset
from picosr.train.recipe import Recipe
from picosr.train.trainable import Trainable

_WARM_UP_STEPS = 30


class Trainer:
    """Steps a form through a run. A step's patches depend only on the seed and the step's number."""

    def __init__(self, recipe: Recipe, run: Run, form: Trainable, dataset: Dataset) -> None:
        self.recipe, self.run, self.form, self.dataset = recipe, run, form, dataset
        self.optimizer = form.optimizer(recipe.rate)
        self._peak_rates = [group["lr"] for group in self.optimizer.param_groups]

    def steps(self) -> Iterator[None]:
        """Train until the budget is used, pausing after each step."""
        run, began = self.run, time.monotonic() - self.run.seconds
        while run.progress < 1:
            self._step()
            run.step += 1
            run.seconds = time.monotonic() - began
            yield
        self.form.advance(1.0)

    def _step(self) -> None:
        recipe, run, form = self.recipe, self.run, self.form
        form.advance(run.progress)
        schedule = (1 - run.progress) * min(1.0, (run.step + 1) / _WARM_UP_STEPS)
        for group, peak in zip(self.optimizer.param_groups, self._peak_rates, strict=True):
            group["lr"] = peak * schedule
        rng = np.random.default_rng([run.seed, run.step])
        inputs, targets = recipe.problem.batch(
            self.dataset.patches, recipe.batch, run.scale, form.context, rng
        )
        loss = form.loss((form(inputs) - targets).square().flatten(1).mean(1) / 255**2)
        if not math.isfinite(loss.item()):
            raise PicosrError(
                f"the loss stopped being finite at step {run.step + 1}; the last good checkpoint is kept"
            )
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    def validate(self, threads: int | None) -> float:
        """The frozen model's mean PSNR on the images set aside."""
        model = self.form.freeze(self.run.recipe, {})
        return fmean(self.recipe.problem.score(model, image, threads) for image in self.dataset.validation)
