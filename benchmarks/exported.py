"""The time of exported C on this machine, beside the library's, on 960x540 RGB.

Arguments are the compiler and its options; the default is `cc -O2 -march=native`. Times are the least CPU
milliseconds of one thread. It fails if an export takes over 1.5 times as long, or gives other bytes.
"""

import ctypes
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import least_milliseconds, machine, photo

import picosr
from picosr import _native
from picosr.export import export_c

LIMIT, ROUNDS = 1.5, 15
MODELS = (("tiny", 2), ("fast", 2), ("fast", 4), ("balanced", 2), ("best", 2), ("mulut-sdy-x2", 2))
FRAME = """
#include "net.h"
#include <string.h>

static uint8_t buffer[NET_FAST_BUFFER_SIZE(960, NET_RGB)];

void enlarge(const uint8_t *in, uint8_t *out) {
    enum { OUT_ROW = 960 * 3 * NET_SCALE };
    net_stream *stream = net_start(buffer, sizeof buffer, 960, 540, NET_RGB);
    for (int y = 0; y < 540; y++) {
        net_push(stream, in + y * 960 * 3);
        for (const uint8_t *row; (row = net_pull(stream)) != NULL; out += OUT_ROW)
            memcpy(out, row, OUT_ROW);
    }
}
"""


def compare(name: str, scale: int, compiler: list[str]) -> float:
    model, picture = picosr.load_model(name, scale), photo(960, 540)
    ours, theirs = np.zeros((2, 540 * scale, 960 * scale, 3), np.uint8)
    with TemporaryDirectory() as folder:
        export_c(model, folder, name="net")
        Path(folder, "frame.c").write_text(FRAME)
        subprocess.run(
            [*compiler, "-shared", "-fPIC", "net.c", "frame.c", "-o", "net.so"], cwd=folder, check=True
        )
        enlarge = ctypes.CDLL(f"{folder}/net.so").enlarge
    calls = partial(enlarge, picture.ctypes, theirs.ctypes), partial(model.run, picture, 0, 540, ours)
    exported, library = least_milliseconds(calls, ROUNDS)
    np.testing.assert_array_equal(theirs, ours)
    print(f"| `{name}` x{scale} | {exported:.1f} | {library:.1f} | {exported / library:.2f} |", flush=True)
    return exported / library


def main() -> None:
    compiler = sys.argv[1:] or ["cc", "-O2", "-march=native"]
    print(f"{machine()}, {_native.isa()}\n| model | exported | library | ratio |")
    ratios = [compare(name, scale, compiler) for name, scale in MODELS]
    sys.exit(f"over {LIMIT} times the library's time" if max(ratios) > LIMIT else 0)


if __name__ == "__main__":
    main()
