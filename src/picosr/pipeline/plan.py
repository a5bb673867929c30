"""How to reach a size: which passes of a model, before a last resample takes off the excess."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations_with_replacement, count
from math import prod

from picosr.models.adapting import unadapted
from picosr.models.model import Model, Ratio, enlarged

Size = tuple[int, int]
"""Width and height."""


def after_pass(size: Size, model: Model) -> Size:
    """The size that `model` makes of a picture. At a ratio that is a fraction, each side is rounded up."""
    return enlarged(size[0], model.ratio), enlarged(size[1], model.ratio)


@dataclass(frozen=True)
class Plan:
    """Run `passes` in turn on a picture of `input_size`, resampling wherever that overshoots `size`."""

    input_size: Size
    size: Size
    passes: tuple[Model, ...]
    wrap: bool = False
    """Whether opposite edges are neighbours, as in a texture that tiles."""
    copies_pixels: bool = False
    """Whether a resample takes the nearest pixel, and so makes no new colours."""
    cell: int = 0
    """If the pass may give way to its shortcut, the side of the cells of pixels that the shortcut takes."""

    @property
    def first(self) -> Model | None:
        """The model that sees the input, and so the only one that is run adapted to its source."""
        return self.passes[0] if self.passes else None

    def starting_with(self, model: Model) -> "Plan":
        return replace(self, passes=(model, *self.passes[1:]))

    def unadapted(self) -> "Plan":
        return replace(self, passes=tuple(map(unadapted, self.passes)))

    def allowing_shortcut(self) -> "Plan":
        """The same plan, marked to take the shortcut of its one pass if that reaches the size.

        The shortcut must make a whole number of pixels of each side, or the picture would be stretched.
        """
        short = self.passes[0].shortcut(in_colour=False) if len(self.passes) == 1 and not self.wrap else None
        if not short:
            return self
        sides = zip(self.input_size, after_pass(self.input_size, short), self.size, strict=True)
        is_enough = all(old % short.alignment == 0 and made >= new for old, made, new in sides)
        return replace(self, cell=short.alignment) if is_enough else self

    def for_channels(self, channels: int) -> "Plan":
        """The passes that a picture with so many channels of colour takes, which may be the shortcut."""
        short = self.passes[0].shortcut(in_colour=channels == 3) if self.cell else None
        return replace(self, passes=(short,), cell=0) if short else self

    @property
    def sizes(self) -> list[Size]:
        """What each pass is given, and then the result. A side that overshoots is cut back at once."""
        sizes = [self.input_size]
        for model in self.passes[:-1]:
            width, height = after_pass(sizes[-1], model)
            sizes.append((min(width, self.size[0]), min(height, self.size[1])))
        return [*sizes[: len(self.passes)], self.size]

    @property
    def enlarged(self) -> Size:
        """The size after the last pass."""
        size = self.sizes[-2] if len(self.passes) > 1 else self.input_size
        return after_pass(size, self.passes[-1]) if self.passes else size


@lru_cache(maxsize=64)
def pass_ratios(available: tuple[Ratio, ...], input_size: Size, size: Size) -> tuple[Ratio, ...]:
    """The ratios with the least product that reaches `size`: as few as can be, the cheapest order first."""

    def reaches(ratio: Ratio) -> bool:
        return all(old * ratio >= new for old, new in zip(input_size, size, strict=True))

    def candidates() -> Iterator[tuple[Ratio, ...]]:
        for passes in count():
            yield from combinations_with_replacement(sorted(available), passes)
            if reaches(min(available) ** passes):
                return

    return min((ratios for ratios in candidates() if reaches(prod(ratios))), key=prod)
