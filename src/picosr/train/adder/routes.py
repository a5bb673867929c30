"""The ways in which an adder network or its twin can learn: the paper's, and quicker ones."""

import torch
from torch import Tensor, nn

from picosr.errors import UsageError
from picosr.models.adder.graph import PLANS, Design
from picosr.models.adder.model import AdderModel
from picosr.models.model import Model
from picosr.train.adder.layers import AdderBlock
from picosr.train.adder.network import TrainableAdder
from picosr.train.soap import Soap
from picosr.train.trainable import Trainable

_ADDER_RATE = 20  # times the other layers', with SOAP
_FIRST_DEPTH = 6  # inner layers at work when a network starts to grow
_GROWN_AT = 0.5  # of the budget
_TEACHERS_SHARE = 0.5  # of the target at the first step. It falls to nothing over the budget


def teaching_design(pupil: Design, channels: int, depth: int) -> Design:
    """A twin of that shape. On one plane it is the published form, which takes any first layer as it is."""
    return Design(
        pupil.plan, channels, depth, adder=False, published=pupil.published or PLANS[pupil.plan][1] == 1
    )


class PaperAdder(TrainableAdder):
    """Adam, with the steps in the rate that the twins were published with. Batch norm learns to the end."""

    rounds_input = True

    def schedule(self, progress: float) -> float:
        if self.graph.enlarged:
            return 0.1 ** int(4 * progress)
        return 1.0 if progress < 2 / 3 else 0.5

    def advance(self, progress: float) -> None:
        pass


class SoapAdder(TrainableAdder):
    def loss(self, errors: Tensor) -> Tensor:
        return Trainable.loss(self, errors)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        return Soap(self.groups(rate, _ADDER_RATE * rate))


class QuickAdder(SoapAdder):
    """A deep VDSR starts shallow, and an adder network that starts from its twin is taught by it."""

    rounds_input = True
    working: Tensor
    """How many layers, from the first, have been set to work. The last one always is."""

    def __init__(self, design: Design, scale: int, teacher: Design | None = None) -> None:
        super().__init__(design, scale)
        self.teacher = TrainableAdder(teacher, scale).requires_grad_(False) if teacher else None
        # The published forms do not grow: that takes the shortcut, and the ablation treats all alike.
        grows = self.graph.enlarged and design.depth > _FIRST_DEPTH and not design.published
        self._working = 1 + _FIRST_DEPTH if grows else len(self.blocks)
        self.register_buffer("working", torch.tensor(self._working))
        self._share = _TEACHERS_SHARE
        self._from_teacher: Tensor | None = None
        # After a ReLU, these start as the exact identity, so a layer joins without a jolt.
        for block in self._blocks[self._working : -1]:
            if isinstance(block, AdderBlock):
                nn.init.zeros_(block.norm.weight)
            else:
                nn.init.dirac_(block.weight)

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        """SOAP's matrices for EDSR would take 3 GB, and their eigenvectors minutes."""
        return (TrainableAdder if self.graph.design.plan == "edsr" else SoapAdder).optimizer(self, rate)

    def idle(self, index: int) -> bool:
        return self._working <= index < len(self.blocks) - 1

    def advance(self, progress: float) -> None:
        super().advance(progress)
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
        if self._from_teacher is not None:
            errors = errors.lerp(self._from_teacher, self._share)
        return super().loss(errors)

    def start_from(self, model: Model) -> None:
        ours = self.graph
        if not isinstance(model, AdderModel) or model.graph.design.adder or not ours.design.adder:
            super().start_from(model)
            self.working.fill_(len(self.blocks))
            return
        theirs = model.graph
        if (theirs.design.plan, theirs.on_bicubic) != (ours.design.plan, ours.on_bicubic):
            raise UsageError(f"{model.name} is not this architecture's twin, so it cannot teach it")
        if ours.scale not in model.scales or (ours.design.every_scale and not theirs.design.every_scale):
            raise UsageError(f"{model.name} was trained for x{model.scale} alone; give that scale as -s")
        design = teaching_design(ours.design, theirs.design.channels, theirs.design.depth)
        self.teacher = TrainableAdder(design, ours.scale).requires_grad_(False)
        self.teacher.start_from(model)
