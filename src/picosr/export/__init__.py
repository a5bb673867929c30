"""A table model as C99 source, or packed for the C library."""

from picosr.export.files import export_c, export_packed

__all__ = ["export_c", "export_packed"]
