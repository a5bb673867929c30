"""What a family says of each model that it knows by name."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from picosr.errors import UsageError
from picosr.models.cost import Cost
from picosr.models.model import SCALES, Model, Task

WEIGHTS = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class Entry:
    """A named model. Its weights are `weights/<name>_x<scale>.safetensors`, unless `build` makes it."""

    name: str
    summary: str
    task: Task = "upscale"
    build: Callable[..., Model] | None = None
    """Makes the model from the keywords `name` and `scale`."""
    count: Callable[[int], Cost] | None = None
    """Its cost at a scale that it has no weights for."""
    restores: bool = False
    """Whether it also has a scale of 1, at which it restores."""
    copies_pixels: bool = False
    """Its model's `copies_pixels`, which is known here without loading it."""
    borrow: Callable[[Any, Any], Model] | None = None
    """Gives its model at another scale the parts that only the file of scale 1 holds."""
    quicker: str | None = None
    """The entry that a player falls back on when this one is too slow."""
    pin: tuple[str, str] | None = None
    """Another entry whose weights it uses, and the source that it pins them to."""

    @property
    def scales(self) -> tuple[int, ...]:
        return SCALES[self.task]

    def check_scale(self, scale: int) -> None:
        if scale not in self.scales and not (scale == 1 and self.restores):
            raise UsageError(
                f"{self.name} has no scale {scale}; choose from {', '.join(map(str, self.scales))}"
            )

    def weights(self, scale: int) -> Path:
        """A network that serves every scale has one file, with no scale in its name."""
        name = self.pin[0] if self.pin else self.name
        shared = WEIGHTS / f"{name}.safetensors"
        return shared if shared.is_file() else WEIGHTS / f"{name}_x{scale}.safetensors"

    def trained(self, scale: int) -> bool:
        return self.build is not None or self.weights(scale).is_file()
