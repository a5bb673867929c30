"""`picosr.develop`. Its converter is imported late, to keep `import picosr` light."""

import logging
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from picosr.media.options import takes_options
from picosr.media.sensor.settings import SETTINGS, Settings
from picosr.models.catalogue import ModelLike
from picosr.pipeline.bands import thread_count


@takes_options(but=["develop"], options=SETTINGS)
def develop(
    source: str | PathLike[str],
    scale: float | None = None,
    model: ModelLike | None = None,
    threads: int | None = None,
    **options: Any,
) -> NDArray[Any]:
    """Develop a camera's raw file, a sensor dump or a stored mosaic into an upright H x W x 3 picture.

    It is uint8 sRGB or, with `deep` or `linear`, uint16. The keywords are the options of `picosr demosaic`.
    """
    from picosr.media.sensor.convert import developed_pixels

    settings = Settings(scale=scale, model=model, develop=True, **options)
    return developed_pixels(
        Path(source), settings, thread_count(threads), logging.getLogger("picosr").warning
    )
