"""The ways in which an adder network or its twin can learn: the paper's, and quicker ones."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from picosr.errors import UsageError
from picosr.models.adder.graph import PLANS, Design
from picosr.models.adder.model import AdderModel
from picosr.models.model import Model
from picosr.train.adder.converting import can_convert, convert_layer, convert_rest
from picosr.train.adder.holding import hold_levels
from picosr.train.adder.layers import AdderBlock, rescale_gradients
from picosr.train.adder.network import TrainableAdder, require_floats
from picosr.train.adder.starting import first_filters, start_near_identity
from picosr.train.soap import Soap
from picosr.train.trainable import Trainable, crop, log_loss

_ADDER_RATE = 20  # times the other layers', with SOAP
_FIRST_DEPTH = 6  # inner layers at work when a network starts to grow
# A layer joins after the first three. Near the end it would copy channels that have stopped firing for good.
_JOINING_AT = 3
_GROWN_AT = 0.5  # of the budget
_TEACHERS_SHARE = 0.5  # of the target at the first step. It falls to nothing over the budget
_CONVERTING_PATCHES = 48
_CONVERTED_AT = 0.95  # of the budget
# In a conversion these multiply the recipe's rate, for the rest and for the adders, whose weights are large.
_CONVERTING_RATES = 0.2, 300


def teaching_design(pupil: Design, channels: int, depth: int, first: NDArray[Any]) -> Design:
    """A twin of that shape. On one plane its `first` filters tell its form, which checkpoints lack."""
    sums_to_zero = np.abs(first.sum((1, 2, 3))).max() <= 1e-4 * np.abs(first).max()
    published = not sums_to_zero if PLANS[pupil.plan][1] == 1 else pupil.published
    return Design(pupil.plan, channels, depth, adder=False, published=published)


class PaperAdder(TrainableAdder):
    """Adam, with the steps in the rate that the twins were published with. Batch norm learns to the end."""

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
    """A deep VDSR starts shallow. An adder network that starts from its twin is converted from it if the twin
    is narrow enough, and else is taught by it."""

    working: Tensor
    """How many layers have been set to work, not counting the last one. In a conversion, so many are done."""

    def __init__(self, design: Design, scale: int, teacher: Design | None = None) -> None:
        super().__init__(design, scale)
        # The published forms do not grow: that takes the shortcut, and the ablation treats all alike.
        grows = self.graph.enlarged and design.depth > _FIRST_DEPTH and not design.published
        self._working = 1 + _FIRST_DEPTH if grows else len(self.blocks)
        self.register_buffer("working", torch.tensor(self._working))
        self._share, self._converts = _TEACHERS_SHARE, False
        self._from_teacher: Tensor | None = None
        self.teacher = self._new_teacher(teacher) if teacher else None
        if design.plan in ("vdsr", "carn") and not design.published:
            self.blocks[0].get_parameter("weight").detach().copy_(first_filters(self.graph))
        if self.graph.enlarged and not design.published:
            for index, block in enumerate(self.chain[1:-1], 1):  # a layer that joins later brings no jolt
                start_near_identity(block, exactly=self.idle(index))

    def _new_teacher(self, design: Design) -> TrainableAdder:
        self._converts = can_convert(design, self.graph.design)
        if self._converts:
            self.working.fill_(1)
        return TrainableAdder(
            design._replace(every_scale=self.graph.design.every_scale), self.graph.scale
        ).requires_grad_(self._converts)

    @property
    def _stand_in(self) -> TrainableAdder | None:
        """The twin, which learns in this network's place until the conversion is done."""
        return self.teacher if self._converts and self._working < len(self.blocks) else None

    def optimizer(self, rate: float) -> torch.optim.Optimizer:
        """SOAP's matrices for EDSR would take 3 GB, and their eigenvectors minutes."""
        rest, adders = (
            rate * factor for factor in (_CONVERTING_RATES if self._converts else (1, _ADDER_RATE))
        )
        groups, edsr = self.groups(rest, adders), self.graph.design.plan == "edsr"
        if self.teacher is not None and self._converts:
            groups[0]["params"] += self.teacher.parameters()
        optimizer = self.adam(rate) if edsr else Soap(groups)
        hold_levels(optimizer, [block for block in self.chain if isinstance(block, AdderBlock)])
        if edsr:  # after the gradients are put right
            optimizer.register_step_pre_hook(lambda *_: rescale_gradients(self))
        return optimizer

    def idle(self, index: int) -> bool:
        return _JOINING_AT <= index < _JOINING_AT + len(self.blocks) - 1 - self._working

    def advance(self, progress: float) -> None:
        # A batch's own statistics would undo a conversion.
        super().advance(1 if self._converts else progress)
        due = 1 + _FIRST_DEPTH + int((self.graph.design.depth - _FIRST_DEPTH) * progress / _GROWN_AT)
        self._working = int(self.working.clamp_(min=0 if self._converts else due))
        self._share = _TEACHERS_SHARE * (1 - progress)

    def refit(self, progress: float, draw: Callable[[int], Sequence[Tensor]]) -> bool:
        if (twin := self._stand_in) is None:
            return False
        done, layers = self._working, len(self.blocks)
        due = min(layers, 2 + int((layers - 2) * progress / _CONVERTED_AT))
        # The last to be rounded get the least help, so they are those that joined last, and do least.
        inner = range(1, layers - 1)
        order = [*inner[: _JOINING_AT - 1], *reversed(inner[_JOINING_AT - 1 :])]
        for index in order[done - 1 : due - 1]:
            convert_layer(twin, self, index, draw(_CONVERTING_PATCHES))
        self._working = int(self.working.clamp_(min=due))
        for index in order[: self._working - 1]:
            twin.chain[index].get_parameter("weight").requires_grad_(False)
        if self._working == layers:
            convert_rest(twin, self)
            with torch.no_grad():  # this gives the first ranges
                self(*draw(_CONVERTING_PATCHES // 8))
        return due > done

    def forward(self, inputs: Tensor, *more: Tensor) -> Tensor:
        if (twin := self._stand_in) is not None:
            return twin.forward(inputs, *more)
        outputs = super().forward(inputs, *more)
        if self.teacher is not None and not self._converts:
            self._from_teacher = (outputs - self.teacher(inputs, *more)) / 255
        return outputs

    def freeze(self, name: str, origin: Mapping[str, str]) -> AdderModel:
        return super().freeze(name, origin) if self._stand_in is None else self._stand_in.freeze(name, origin)

    def loss(self, errors: Tensor) -> Tensor:
        """The teacher's answer lacks the part of the truth that no network can guess, which is only noise."""
        if self._from_teacher is not None:
            errors = errors.lerp(self._from_teacher, self._share)
        # The logarithm lets x2 count as much as x4. A patch's outermost pixels see mostly padding.
        return log_loss(crop(errors, 1), 2e-4)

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
        require_floats(model)
        design = teaching_design(
            ours.design, theirs.design.channels, theirs.design.depth, model.floats[0].weights
        )
        self.teacher = self._new_teacher(design)
        self.teacher.start_from(model)
