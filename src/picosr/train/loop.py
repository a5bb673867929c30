"""The one training loop."""

import time
from collections.abc import Iterator
from functools import partial
from statistics import fmean

import numpy as np
import torch

from picosr.errors import PicosrError
from picosr.measure.protocol import Upscaling, protocol_for
from picosr.measure.scores import colour_psnr
from picosr.models.model import Model, Pixels
from picosr.pipeline.upscale import restore, upscale
from picosr.train.checkpoint import Run
from picosr.train.dataset import TrainingSet
from picosr.train.recipe import Recipe
from picosr.train.team import ALONE, Team
from picosr.train.trainable import BankTrainable, Trainable

_WARM_UP_STEPS = 30
_PERFECT = 50  # An image counts for at most this many dB, since a restorer may leave a clean one exact.


class Trainer:
    """Steps a form through a run. A step's patches depend only on the seed, its number and the rank."""

    def __init__(
        self, recipe: Recipe, run: Run, form: Trainable, dataset: TrainingSet, team: Team = ALONE
    ) -> None:
        self.recipe, self.run, self.form, self.dataset, self.team = recipe, run, form, dataset, team
        self._shared = team.share(form.to(team.device))
        self.optimizer = form.optimizer(run.rate or recipe.rate)
        self._peak_rates = [group["lr"] for group in self.optimizer.param_groups]

    def steps(self) -> Iterator[float]:
        """Train until the budget is used, giving the loss after each step."""
        run, began = self.run, time.monotonic() - self.run.seconds
        while run.progress < 1:
            loss = self._step()
            run.step += 1
            run.seconds = self.team.greatest(time.monotonic() - began)
            yield loss
        self.form.advance(1.0)

    def _batch(self, count: int, rng: np.random.Generator) -> list[torch.Tensor]:
        form, patches = self.form, self.dataset.patches
        if isinstance(form, BankTrainable):
            batch = form.batch(patches, count, rng)
        else:
            batch = self.recipe.degradation.batch(patches, count, self.run.scale, form.context, rng)
        return [torch.from_numpy(array).to(self.team.device) for array in batch]

    def _step(self) -> float:
        recipe, run, form, team = self.recipe, self.run, self.form, self.team
        form.advance(run.progress)
        schedule = form.schedule(run.progress) * min(1.0, (run.step + 1) / _WARM_UP_STEPS)
        for group, peak in zip(self.optimizer.param_groups, self._peak_rates, strict=True):
            group["lr"] = peak * schedule
        rng = np.random.default_rng([run.seed, run.step, team.rank])
        *inputs, targets = self._batch(-(-run.batch // team.size), rng)
        loss = form.loss((self._shared(*inputs) - targets) / 255)
        self.optimizer.zero_grad()
        loss.backward()
        gradients = [weights.grad for weights in form.parameters() if weights.grad is not None]
        if team.greatest(not (loss + torch.nn.utils.get_total_norm(gradients)).isfinite()):
            raise PicosrError(
                f"the loss stopped being finite at step {run.step + 1}; the last good checkpoint is "
                f"kept, so go on with --resume and a --rate under {run.rate or recipe.rate:g}"
            )
        self.optimizer.step()
        return loss.item()

    def finish(self) -> None:
        if isinstance(self.form, BankTrainable):
            self.form.finish(self.dataset.patches, self.run.step)

    def validate(self, model: Model, threads: int | None) -> float:
        """A model's mean PSNR on the images set aside. It adapts if it can, as in a default call."""
        if isinstance(self.form, BankTrainable):  # colour is learned too, so all three channels count

            def score(truth: Pixels, given: Pixels) -> float:
                solve = partial(upscale, scale=len(truth) / len(given)) if self.run.scale > 1 else restore
                return min(_PERFECT, colour_psnr(truth, solve(given, model=model, threads=threads)))

            pairs = self.dataset.validation
            return fmean(score(*self.form.posed(truth, given)) for truth, given in pairs if given is not None)
        protocol = protocol_for(self.recipe.degradation, self.run.scale)
        problems = (
            protocol.pose(truth) if given is None else Upscaling(protocol.scale).pose(truth, given)
            for truth, given in self.dataset.validation
        )
        return fmean(p.score(protocol.solve(model, p.given, threads)).psnr for p in problems)
