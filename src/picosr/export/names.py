"""The only ways that a user's text enters C: as an identifier, and as a comment."""

import re
from urllib.parse import quote

from picosr.errors import UsageError
from picosr.models.model import Model

_LONGEST_NAME = 48
_LONGEST_COMMENT = 200


def identifier(model: Model, wanted: str | None) -> str:
    """The start of every exported name and file name. It says the scale, or that the model demosaics."""
    if wanted is not None:
        if not re.fullmatch(r"(?!picosr)[a-z]\w*", wanted, re.A | re.I) or len(wanted) > _LONGEST_NAME:
            raise UsageError(
                f"{wanted!r} cannot be a name in C; use a letter, then letters, digits and underscores, "
                f"{_LONGEST_NAME} at most, and do not start with 'picosr'"
            )
        return wanted
    words = re.findall("[a-z0-9]+", model.name[:_LONGEST_NAME].lower())
    if not words or words[0][0].isdigit():
        words.insert(0, "model")
    if model.task == "demosaic":
        return "_".join(words if "demosaic" in words else [*words, "demosaic"])
    # A model file is often named after its scale, but the "x2" of mulut-sdy-x2 counts its stages.
    scale = f"x{model.scale}"
    return "_".join(words if words[-1] == scale and model.name.endswith(f"_{scale}") else [*words, scale])


def comment(text: str) -> str:
    """One line that cannot end a comment, continue a line or form a trigraph: it is percent-encoded."""
    cut = text[:_LONGEST_COMMENT] + "..." * (len(text) > _LONGEST_COMMENT)
    return quote(cut, safe=" !\"'()+,/:;=@[]", errors="backslashreplace")
