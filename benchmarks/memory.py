"""The peak memory of `picosr upscale` on 100-megapixel files. Arguments go to the command. Linux only."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyvips

EXAMPLE = Path(__file__).parents[1] / "examples/cat.png"
CASES = {
    "JPEG": ("jpg", 1, {}),
    "JPEG, turned by its EXIF": ("jpg", 6, {}),
    "progressive JPEG": ("jpg", 1, {"interlace": True}),
    "PNG": ("png", 1, {"compression": 1}),
    "TIFF": ("tif", 1, {}),
}
# The peak that `wait4` reports would include this process's own, from before the child's `exec`.
COMMAND = "import picosr.cli\ntry: picosr.cli.main()\nfinally: print(open('/proc/self/status').read())"


def main() -> None:
    photo = pyvips.Image.new_from_file(str(EXAMPLE)).copy_memory()
    for name, (suffix, orientation, options) in CASES.items():
        huge = photo.embed(0, 0, 12000, 8400, extend="mirror").copy()
        huge.set_type(pyvips.GValue.gint_type, "orientation", orientation)
        with TemporaryDirectory() as folder:
            huge.write_to_file(path := f"{folder}/huge.{suffix}", **options)
            status = subprocess.check_output(
                [sys.executable, "-c", COMMAND, "upscale", path, *sys.argv[1:]], text=True
            )
        peak = int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024
        print(f"{name}: {peak / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
