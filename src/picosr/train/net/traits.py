"""Addressing the traits by name, in arrays whose last axis holds them in the order of `Traits`."""

from picosr.models.source import Traits


def columns(*names: str) -> list[int]:
    return [Traits._fields.index(name) for name in names]


def by_trait(others: float = 0, **values: float) -> list[float]:
    """A number for each trait: those that are named, and `others` for the rest."""
    given = dict(zip(columns(*values), values.values(), strict=True))
    return [given.get(column, others) for column in range(len(Traits._fields))]


BLUR, SHARPENING, JPEG = columns("blur", "sharpening", "jpeg")
OPTICS = columns("blur", "aliasing", "sharpening", "light")
COMPRESSION = columns("jpeg", "codec")
NOISES = ("noise", "grain", "colour_noise", "colour_grain")
DAMAGE = columns(*NOISES) + COMPRESSION
