"""What libvips does here: it streams PNG and JPEG from their decoders, and encodes WebP and GIF.

Its messages are left out of errors. The whole process shares one buffer, so they may be another file's.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import pyvips

from picosr.media.still.frame import Layout
from picosr.pipeline.steps import Array

_IN_MEMORY_BYTES = 16 << 20

# A cached load would hold on to its pixels, and would not see that its file had been replaced.
pyvips.cache_set_max(0)
# libvips's caches of rows grow with its number of threads, and the threads have little to do here.
pyvips.concurrency_set(min(2, pyvips.concurrency_get()))

KEEP_HIDDEN = {"exact": True} if pyvips.at_least_libvips(8, 18) else {}
"""The option with which WebP keeps the colours of clear pixels."""

_forked = Event()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forked.set)


def decode(loader: str, stored: Path | bytes, **options: object) -> Iterator[Array]:
    """The pixels of a file, in bands."""
    # Python opens all but a huge file, because it tells why one cannot be opened.
    if isinstance(stored, Path) and stored.stat().st_size <= _IN_MEMORY_BYTES:
        stored = stored.read_bytes()
    try:
        if isinstance(stored, Path):
            opened = pyvips.Source.new_from_file(os.fsencode(stored))
        else:
            opened = pyvips.Source.new_from_memory(stored)
        image = pyvips.Operation.call(
            f"{loader}_source", opened, access="sequential", fail_on="error", unlimited=True, **options
        )
        width, height, channels = image.width, image.height, image.bands
        dtype = np.dtype({"uchar": "u1", "ushort": "u2"}[image.format])
        rows = Layout((width, height), channels, bits=8 * dtype.itemsize).band_rows
        region = pyvips.Region.new(image)
        for top in range(0, height, rows):
            data = region.fetch(0, top, width, min(rows, height - top))
            yield np.frombuffer(data, dtype).reshape(-1, width, channels)
    except pyvips.Error:
        raise ValueError("its pixels cannot be decoded") from None


def encode(saver: str, pixels: Array, fields: dict[str, Any], options: dict[str, Any]) -> bytes:
    """8-bit grey or RGB `pixels`, with or without alpha, as a file with no metadata but those `fields`."""
    if _forked.is_set():
        return _encode_elsewhere(saver, np.asarray(pixels), fields, options)
    height, width, channels = pixels.shape
    image = pyvips.Image.new_from_memory(np.ascontiguousarray(pixels).data, width, height, channels, "uchar")
    image = image.copy(interpretation="srgb" if channels > 2 else "b-w")
    for name, value in fields.items():
        kind = pyvips.GValue.array_int_type if isinstance(value, list) else pyvips.GValue.gint_type
        image.set_type(kind, name, value)
    try:
        return bytes(pyvips.Operation.call(f"{saver}_buffer", image, **options))
    except pyvips.Error:
        raise RuntimeError(_failure()) from None


def _failure() -> str:
    """Where pyvips finds a system's libvips as it is installed, it uses that in place of pyvips-binary's."""
    if pyvips.at_least_libvips(8, 18):
        return "its encoder failed, most likely for lack of memory"
    version, cure = f"{pyvips.version(0)}.{pyvips.version(1)}", "pip install --force-reinstall pyvips-binary"
    return f"libvips is the system's {version}, and 8.18 is needed: run {cure}"


def _encode_elsewhere(*arguments: object) -> bytes:
    """`encode` in a new process. In a forked one, libvips would wait for ever for its parent's threads."""
    import pickle
    import subprocess

    program = (
        "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
        f"from {__name__} import encode; sys.stdout.buffer.write(encode(*pickle.load(sys.stdin.buffer)))"
    )
    given = pickle.dumps(sys.path) + pickle.dumps(arguments)
    result = subprocess.run(
        [sys.executable, "-P", "-c", program], input=given, capture_output=True, check=False
    )
    if result.returncode:
        raise RuntimeError(_failure())
    return result.stdout
