"""The ways in which an adder network or its baseline can learn: the paper's, and quicker ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from picosr.errors import UsageError
from picosr.models.adder.design import Design
from picosr.models.adder.model import AdderModel
from picosr.models.model import Model
from picosr.train.adder.blocks import ConvBlock
from picosr.train.adder.holding import hold_levels
from picosr.train.adder.layers import AdderBlock, rescale_gradients
from picosr.train.adder.network import TrainableAdder, require_floats
from picosr.train.adder.starting import first_filters, start_near_identity, stay_near_identity
from picosr.train.adder.tying import TiedSoap, require_tied
from picosr.train.soap import Soap
from picosr.train.trainable import Trainable, crop, log_loss

_ADDER_RATE = 20  # times the other layers', with SOAP
_BIAS_RATE = 0.1  # times the filters', in VDSR's baseline. Most of its features are small
SIGN_WEIGHT = 64.0  # the size of a converted adder weight, unless a feature comes near that
_HEADROOM = 1.25  # VDSR's few small patches seldom hold the crispest edges
_FIRST_DEPTH = 6  # inner layers at work when a network starts to grow
# A layer joins after the first three. Near the end it would copy channels that have stopped firing for good.
_JOINING_AT = 3
_GROWN_AT = 0.5  # of the budget
_TEACHERS_SHARE = 0.5  # of the target at the first step. It falls to nothing over the budget


def _was_converted(model: Model, pupil: Design) -> bool:
    """Whether its adder weights are only signs, far beyond any feature, and it needs no pruning."""
    if not isinstance(model, AdderModel) or model.graph.design.channels != pupil.channels:
        return False
    return model.graph.near_identity and bool(np.median(np.abs(model.floats[1].weights)) > SIGN_WEIGHT / 2)


class PaperAdder(TrainableAdder):
    """Adam, with the rate schedules of the baselines' own papers. Batch norm learns to the end."""

    def schedule(self, progress: float) -> float:
        if self.graph.enlarged:
            return 0.1 ** int(4 * progress)
        return 1.0 if progress < 2 / 3 else 0.5

    def advance(self, progress: float) -> None:
        pass


class SoapAdder(TrainableAdder):
    """SOAP on the root of the error. Only checkpoints that picosr 0.1.0 wrote have this form."""

    def loss(self, errors: Tensor) -> Tensor:
        return Trainable.loss(self, errors)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        return Soap(self.groups(rate, _ADDER_RATE * rate))


class QuickForm(TrainableAdder):
    """SOAP on the logarithm of the error, from first filters that suit the network."""

    def __init__(self, design: Design, scale: int, *, tied: bool = False) -> None:
        super().__init__(design, scale)
        self._tied = tied
        if design.plan in ("vdsr", "carn") and not design.published:
            self.blocks[0].get_parameter("weight").detach().copy_(first_filters(self.graph))

    def spans(self) -> Tensor:
        return self.ranges * (_HEADROOM if self.graph.near_identity else 1)

    def rounding_steps(self) -> list[float]:
        """Our VDSR's baseline rounds to its 8-bit grids, since rounding errors add up over its depth."""
        if self.graph.design.adder or not self.graph.near_identity:
            return super().rounding_steps()
        return [*(self.spans()[:-1, 1] / 255).tolist(), 0.0]

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        groups = self.groups(rate, _ADDER_RATE * rate)
        if self.graph.near_identity and not self.graph.design.adder:
            biases = [block.get_parameter("bias") for block in self.chain]
            rest = [weights for name, weights in self.blocks.named_parameters() if not name.endswith(".bias")]
            groups = [{"params": rest, "lr": rate}, {"params": biases, "lr": _BIAS_RATE * rate}]
        return TiedSoap(self, groups) if self._tied else Soap(groups)

    def loss(self, errors: Tensor) -> Tensor:
        """The logarithm lets x2 count as much as x4. A patch's outermost pixels see mostly padding."""
        return log_loss(crop(errors, 1), 2e-4)

    def start_from(self, model: Model) -> None:
        super().start_from(model)
        if self._tied and isinstance(model, AdderModel):
            require_tied(model)


class QuickAdder(QuickForm):
    """A deep VDSR starts shallow. An adder network that starts from its baseline is taught by it."""

    working: Tensor
    """How many layers have been set to work, not counting the last one."""

    converted: Tensor
    """Whether it started from a converted network, which a batch's own statistics would undo."""

    def __init__(
        self, design: Design, scale: int, teacher: Sequence[int] | None = None, *, tied: bool = False
    ) -> None:
        super().__init__(design, scale, tied=tied)
        # The published forms do not grow: that takes the shortcut, and the ablation treats all alike.
        grows = self.graph.near_identity and design.depth > _FIRST_DEPTH
        self._working = 1 + _FIRST_DEPTH if grows else len(self.blocks)
        self.register_buffer("working", torch.tensor(self._working))
        self.register_buffer("converted", torch.tensor(False))
        self._share = _TEACHERS_SHARE
        self._from_teacher: Tensor | None = None
        self.teacher = self._new_teacher(*teacher) if teacher else None
        if self.graph.near_identity:
            for index, block in enumerate(self.chain[1:-1], 1):  # a layer that joins later brings no jolt
                start_near_identity(block, exactly=self.idle(index))

    def _new_teacher(self, width: int, depth: int, published: int) -> TrainableAdder:
        ours = self.graph.design
        design = Design(
            ours.plan, width, depth, adder=False, published=bool(published), every_scale=ours.every_scale
        )
        return TrainableAdder(design, self.graph.scale).requires_grad_(False)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        """SOAP's matrices for EDSR would take 3 GB, and their eigenvectors minutes."""
        edsr = self.graph.design.plan == "edsr"
        optimizer = self.adam(rate) if edsr else super().optimizer(rate)
        hold_levels(optimizer, [block for block in self.chain if isinstance(block, AdderBlock)])
        if edsr:  # after the gradients are put right
            optimizer.register_step_pre_hook(lambda *_: rescale_gradients(self))
        if self.graph.near_identity:
            stay_near_identity(optimizer, [b for b in self.chain[1:-1] if isinstance(b, ConvBlock)])
        return optimizer

    def idle(self, index: int) -> bool:
        return _JOINING_AT <= index < _JOINING_AT + len(self.blocks) - 1 - self._working

    def advance(self, progress: float) -> None:
        super().advance(1 if self.converted else progress)
        due = 1 + _FIRST_DEPTH + int((self.graph.design.depth - _FIRST_DEPTH) * progress / _GROWN_AT)
        self._working = int(self.working.clamp_(min=due))
        self._share = _TEACHERS_SHARE * (1 - progress)

    def forward(self, inputs: Tensor, *more: Tensor) -> Tensor:
        outputs = super().forward(inputs, *more)
        if self.teacher is not None:
            self._from_teacher = (outputs - self.teacher(inputs, *more)) / 255
        return outputs

    def loss(self, errors: Tensor) -> Tensor:
        """The teacher's answer lacks the part of the truth that no network can guess, which is only noise."""
        return super().loss(
            errors if self._from_teacher is None else errors.lerp(self._from_teacher, self._share)
        )

    def start_from(self, model: Model) -> None:
        ours = self.graph
        if not isinstance(model, AdderModel) or model.graph.design.adder or not ours.design.adder:
            super().start_from(model)
            self.working.fill_(len(self.blocks))
            self.converted.fill_(_was_converted(model, ours.design))
            return
        theirs = model.graph
        if (theirs.design.plan, theirs.on_bicubic) != (ours.design.plan, ours.on_bicubic):
            raise UsageError(f"{model.name} is not this architecture's baseline, so it cannot teach it")
        if ours.scale not in model.scales or (ours.design.every_scale and not theirs.design.every_scale):
            raise UsageError(f"{model.name} was trained for x{model.scale} alone; give that scale as -s")
        require_floats(model)
        self.teacher = self._new_teacher(theirs.design.channels, theirs.design.depth, theirs.design.published)
        self.teacher.start_from(model)

    def added_keywords(self) -> dict[str, Any]:
        design = self.teacher.graph.design if self.teacher else None
        return {"teacher": [design.channels, design.depth, design.published]} if design else {}
