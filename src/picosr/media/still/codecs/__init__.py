"""A module for each format, named by `Format.codec` and imported when it is first needed.

Each has `read(path, check) -> Still`, and if the format is written, `write(file, pages, encoding)`.
"""

from importlib import import_module
from types import ModuleType

from picosr.media.formats import Format


def codec_for(format: Format) -> ModuleType:
    return import_module(f"{__name__}.{format.codec}")
