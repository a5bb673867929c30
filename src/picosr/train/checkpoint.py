"""A run's settings, and the checkpoint that lets it go on after a stop."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from picosr.errors import InputError
from picosr.models.file import read_tensors, write_tensors
from picosr.models.model import Tensors
from picosr.train.forms import build_form
from picosr.train.migration import migrated
from picosr.train.trainable import Trainable

FORMAT_VERSION = 2

State = dict[int, dict[str, torch.Tensor]]
"""An optimizer's tensors, by the number of their parameter."""


@dataclass
class Run:
    """What was asked for, with a budget in `steps` or else in `minutes`, and how far it has come."""

    recipe: str
    method: str
    scale: int
    data: list[str]
    seed: int
    init: str | None
    batch: int
    steps: int | None
    minutes: float
    rate: float | None = None
    """The peak learning rate, if it is not the recipe's."""
    width: int | None = None
    depth: int | None = None
    """The shape that was asked for, if it is not the recipe's."""
    scale_named: bool = False
    """Whether the scale was asked for. If not, a recipe that can learns them all."""
    paired: bool = False
    """Whether it learns from inputs made beforehand, in place of the recipe's degradation."""
    degrade: list[str] = field(default_factory=list)
    """The rows of the field suite that make those inputs, unless the folders supply them."""
    low: str | None = None
    validate: str | None = None
    log: str | None = None
    form: dict[str, Any] = field(default_factory=dict)
    """The kind of trainable form and its keywords, as `picosr.train.forms` records them."""
    shipped_psnr: float | None = None
    """The shipped model's score on the validation images, for a recipe that can go on from it."""
    curves: list[list[float | None]] = field(default_factory=list)
    step: int = 0
    seconds: float = 0.0

    @property
    def progress(self) -> float:
        return min(1.0, self.step / self.steps if self.steps else self.seconds / (60 * self.minutes))


def _weights(tensors: Tensors) -> Tensors:
    """The form's parameters and buffers, by their names in it."""
    return {key.removeprefix("form/"): array for key, array in tensors.items() if key.startswith("form/")}


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: Run
    tensors: Tensors

    def build(self) -> Trainable:
        """The form that it was saved from, as yet without its weights."""
        try:
            return build_form(self.run.form)
        except (KeyError, TypeError) as error:
            raise InputError(f"{self.path}: holds an unknown form ({error}); upgrade picosr") from error

    def restore(self, form: Trainable, optimizer: torch.optim.Optimizer) -> None:
        state: State = defaultdict(dict)
        try:
            for key, array in self.tensors.items():
                owner, name = key.split("/", 1)
                if owner != "form":
                    state[int(owner)][name] = torch.tensor(array)
            form.load_state_dict(
                {name: torch.tensor(array) for name, array in _weights(self.tensors).items()}
            )
            optimizer.load_state_dict({**optimizer.state_dict(), "state": self._kept(state, form, optimizer)})
        except (RuntimeError, ValueError, KeyError) as error:
            raise InputError(f"{self.path}: does not fit recipe {self.run.recipe} ({error})") from error

    def _kept(self, state: State, form: Trainable, optimizer: torch.optim.Optimizer) -> State:
        """A form may grow or gain a parameter as it loads. The optimizer starts afresh on those."""
        saved = {weights: self.tensors.get(f"form/{name}") for name, weights in form.named_parameters()}
        learned = enumerate(weights for group in optimizer.param_groups for weights in group["params"])
        # Tied weights are learned through views, which are not the form's parameters, and never grow.
        had = [(index, w.shape == old.shape) for index, w in learned if (old := saved.get(w, w)) is not None]
        return {index: state[old] for old, (index, fits) in enumerate(had) if fits and old in state}


def checkpoint_path(output: Path) -> Path:
    return output.with_name(output.name + ".checkpoint")


def save_checkpoint(path: Path, run: Run, form: Trainable, optimizer: torch.optim.Optimizer) -> None:
    tensors = {f"form/{name}": tensor for name, tensor in form.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    arrays = {key: tensor.numpy(force=True) for key, tensor in tensors.items()}
    write_tensors(
        path, "checkpoint", FORMAT_VERSION, arrays, {"run": json.dumps(asdict(run))}, overwrite=True
    )


def read_checkpoint(path: Path) -> Checkpoint:
    tensors, metadata = read_tensors(path, "checkpoint", FORMAT_VERSION)
    try:
        run = json.loads(metadata["run"])
        return Checkpoint(path, Run(**run if "form" in run else migrated(run, _weights(tensors))), tensors)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged checkpoint ({error}); train again with --overwrite") from error
