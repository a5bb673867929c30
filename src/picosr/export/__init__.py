"""A table model as C99 source."""

from picosr.export.files import export_c

__all__ = ["export_c"]
