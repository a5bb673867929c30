"""The WebAssembly package in Node beside the native library, on one thread. Prints a Markdown table.

(cd web && npm run build); python benchmarks/web.py [--peers DIR]

DIR is where `npm install onnxruntime-web` was run. The CNNs then run in its WebAssembly, on one plane, with
random weights. Building them needs the `onnx` package.
"""

import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer
from cnns import CNNS
from timing import hold_to, least_milliseconds, machine, photo

import picosr

WIDTH, HEIGHT = 640, 360
MODELS = ("fast", "balanced", "best", "drawing-fast", "drawing", "photo")
DENOISING = ("fast", "balanced", "best")  # These also run on the photo with noise of sigma 15.
PEERS = ("ECBSR-M4C8", "FSRCNN")
RELAXED = "--experimental-wasm-relaxed-simd"
NODE_SECONDS: list[float] = []


def write_cnn(name: str, path: Path) -> None:
    from onnx import TensorProto, helper, numpy_helper, save

    random, weights, nodes, value, inputs = np.random.default_rng(0), [], [], "plane", 1

    def add(kind: str, *shapes: tuple[int, ...], **attributes: object) -> str:
        names = [f"weights {len(nodes)} {index}" for index in range(len(shapes))]
        weights.extend(
            map(numpy_helper.from_array, (random.normal(0, 0.1, s).astype("f") for s in shapes), names)
        )
        nodes.append(helper.make_node(kind, [value, *names], [f"value {len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    for index, (size, outputs) in enumerate((size, channels or 4) for size, channels in CNNS[name]):
        value, inputs = add("Conv", (outputs, inputs, size, size), (outputs,), pads=[size // 2] * 4), outputs
        value = (
            add("PRelu", (outputs, 1, 1)) if index < len(CNNS[name]) - 1 else add("DepthToSpace", blocksize=2)
        )
    first, last = (
        [helper.make_tensor_value_info(end, TensorProto.FLOAT, [1, 1, HEIGHT * scale, WIDTH * scale])]
        for end, scale in (("plane", 1), (value, 2))
    )
    graph = helper.make_graph(nodes, name, first, last, weights)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def start_node(stack: ExitStack, folder: str, peers: str, *flags: str) -> Callable[[str], None]:
    """Gives a function that has Node make a call. Node optimises at once, as it would in time."""
    command = [
        "node",
        "--no-liftoff",
        *flags,
        Path(__file__).with_suffix(".mjs"),
        folder,
        peers,
        WIDTH,
        HEIGHT,
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    node = stack.enter_context(subprocess.Popen(list(map(str, command)), **pipes))

    def call(name: str) -> None:
        print(name, file=node.stdin, flush=True)
        if not (answer := node.stdout.readline()):
            raise SystemExit(f"Node could not run {name}")
        NODE_SECONDS.append(float(answer))

    return call


def main(peers: str = "", rounds: int = 15) -> None:
    isa, image = hold_to(), photo(WIDTH, HEIGHT)
    images = {"clean": image, "noisy": np.random.default_rng(0).normal(image, 15).clip(0, 255).astype("B")}
    jobs = [f"{name} clean" for name in MODELS] + [f"{name} noisy" for name in DENOISING]
    cnns = PEERS if peers else ()
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        for kind, pixels in images.items():
            np.pad(pixels, ((0, 0), (0, 0), (0, 1)), constant_values=255).tofile(Path(folder, kind))
        hosts = {"native": lambda job: picosr.upscale(images[job.split()[1]], 2, job.split()[0], 1)}
        hosts["Node"] = start_node(stack, folder, peers)
        if RELAXED in subprocess.getoutput("node --v8-options"):
            hosts["Node with relaxed SIMD"] = start_node(stack, folder, peers, RELAXED)
        calls = {(job, host): partial(call, job) for job in jobs for host, call in hosts.items()}
        for name in cnns:
            write_cnn(name, Path(folder, f"{name}.onnx"))
            calls[name, "Node"] = partial(hosts["Node"], f"{name}.onnx")
        least = least_milliseconds([*calls.values()], rounds, lambda: time.process_time() + sum(NODE_SECONDS))
        times = dict(zip(calls, least, strict=True))

    node = subprocess.getoutput("node --version")
    print(f"{machine()}, {isa}, Node {node}, {WIDTH}x{HEIGHT} at x2. CPU ms, and times the native call.\n")
    print(f"| model | photo | {' | '.join(hosts)} |\n| --- | --- |" + " ---: |" * len(hosts))
    for job in jobs:
        cells = (f"{times[job, host]:.1f} ({times[job, host] / times[job, 'native']:.1f})" for host in hosts)
        print(f"| `{job.replace(' ', '` | ')} | {' | '.join(cells)} |")
    print("\nThe aims are 2.5 times the native call, 3 without relaxed SIMD, and half of a CNN's time.")
    for name in cnns:
        taken, fast = times[name, "Node"], times["fast clean", "Node"]
        print(f"{name}, one plane: {taken:.0f} ms, of which `fast` takes {fast / taken:.2f}.")


if __name__ == "__main__":
    typer.run(main)
