"""A broken download leaves zeros, which the decoders of HEIC, AVIF and WebP take for pixels."""

from collections.abc import Sequence

from picosr.media.outcome import CutShort

_LEAST_RUN = bytes(32)


def zeros_notes(coded: Sequence[bytes], harmless: float = 0, fatal: float = 0.1) -> list[str]:
    """Judge the share of `coded` that is zeros at the ends of its parts. An encoder may pad with a few."""
    zeros = sum(len(data) - len(data.rstrip(b"\0")) for data in coded if data.endswith(_LEAST_RUN))
    share, cause = zeros / max(1, sum(map(len, coded))), f"its pixels' data ends in {zeros:,} zeros"
    if share > fatal:
        raise ValueError(cause)
    return [CutShort(f"it may be damaged: {cause}")] if share > harmless else []
