"""What a microcontroller's kernels need of an export's table networks. See `native/stages/net/net.h`."""

import numpy as np

from picosr.models.net.network import LEVELS
from picosr.models.packed import Kind, records, with_checksum


def sizes_text(packed: bytes) -> str:
    """The C that lists the networks' sizes, or nothing if there is no network."""
    sizes = {(p, c, o) for kind, (p, c, _, o, *_), _ in records(packed) if kind == Kind.NET}
    if not sizes:
        return ""
    exits = any(kind == Kind.NET and given[4] for kind, given, _ in records(packed))
    listed = " ".join(f"NETWORK{network}" for network in sorted(sizes))
    planes, channels, outputs = map(max, zip(*sizes, strict=True))
    return (
        "\n/* A microcontroller's kernels are compiled for these planes, channels and outputs. */\n"
        f"#define PICOSR_NETWORKS(NETWORK) {listed}\n"
        f"enum {{ MOST_PLANES = {planes}, MOST_CHANNELS = {channels}, MOST_OUTPUTS = {outputs} }};\n"
        f"enum {{ HAS_EXITS = {int(exits)} }};\n"
    )


def by_level(packed: bytes) -> bytes:
    """The same model, with a table's entries for all output channels at one level side by side."""
    turned = np.frombuffer(packed, np.uint8).copy()
    for kind, (_, channels, layers, *_), offset in records(packed):
        if kind == Kind.NET:
            tables = turned[offset : offset + layers * channels**2 * LEVELS]
            tables[:] = tables.reshape(-1, channels, LEVELS).swapaxes(1, 2).flatten()
    return with_checksum(turned.tobytes())
