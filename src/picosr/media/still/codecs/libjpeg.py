"""Two uses of libjpeg: encoding a strip, and hearing the warning that it gives as it paints over damage.

simplejpeg does both. It has no wheels for Python 3.15, where imagecodecs and libvips stand in for it.
"""

from importlib.util import find_spec
from threading import Lock

import pyvips

from picosr.media.still.codecs import vips
from picosr.pipeline.steps import Array

_listening = Lock()


def encode(samples: Array, quality: int) -> bytes:
    """Grey, RGB or CMYK. Colour stays at full resolution: halving it would undo its enlargement."""
    space, stored = {1: ("GRAY", "GRAY"), 3: ("RGB", "YCBCR"), 4: ("CMYK", "YCCK")}[samples.shape[2]]
    if find_spec("simplejpeg"):
        from simplejpeg import encode_jpeg

        return bytes(
            encode_jpeg(samples, quality, space, "Gray" if space == "GRAY" else "444", fastdct=False)
        )
    from imagecodecs import jpeg8_encode

    return bytes(
        jpeg8_encode(
            samples, quality, colorspace=space, outcolorspace=stored, subsampling="444", optimize=False
        )
    )


def first_warning(data: bytes, is_cmyk: bool) -> str:
    """The decoder's first complaint, or "". Decoding at an eighth of the size is enough to hear it."""
    if find_spec("simplejpeg"):
        from simplejpeg import decode_jpeg

        try:
            decode_jpeg(data, "CMYK" if is_cmyk else "GRAY", min_height=1, min_width=1, strict=True)
        except ValueError as error:
            return str(error)
        return ""
    with _listening:  # libvips has one buffer of messages for the whole process
        pyvips.vips_lib.vips_error_clear()
        try:
            list(vips.decode("jpegload", data, shrink=8))
        except ValueError as error:
            return str(getattr(error.__context__, "detail", error))
        return str(pyvips.Error("").detail)
