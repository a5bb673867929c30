"""What picosr is timed against: two Lanczos resizes, and CNNs in OpenVINO."""

import sys
from collections.abc import Callable

import cv2
import numpy as np
from cnns import CNNS
from PIL import Image

from picosr.models.model import Pixels

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or importing OpenVINO reports home

import openvino  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

_VDSR = [(3, 64)] * 19


def opencv_lanczos(image: Pixels, scale: int, threads: int) -> Callable[[], object]:
    def call() -> object:
        cv2.setNumThreads(threads)
        return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_LANCZOS4)

    return call


def pillow_lanczos(image: Pixels, scale: int) -> Callable[[], object]:
    picture = Image.fromarray(image)
    return lambda: picture.resize((picture.width * scale, picture.height * scale), Image.Resampling.LANCZOS)


def cnn(name: str, plane: Pixels, scale: int, threads: int) -> Callable[[], object]:
    return _network(CNNS[name], plane, scale, threads, prelu=True)


def vdsr(enlarged: Pixels, threads: int) -> Callable[[], object]:
    return _network(_VDSR, enlarged, 1, threads, prelu=False)


def _network(
    layers: list[tuple[int, int]], plane: Pixels, scale: int, threads: int, *, prelu: bool
) -> Callable[[], object]:
    """One plane in float32, with random weights, since the time does not depend on them."""
    rng = np.random.default_rng(0)

    def weights(*shape: int) -> openvino.Node:
        return ops.constant(rng.normal(0, 0.1, shape).astype(np.float32))

    node = source = ops.parameter([1, 1, *plane.shape], np.float32)
    inputs = 1
    for index, (size, outputs) in enumerate([*layers, (3, scale**2)]):
        padding = [size // 2] * 2
        node = ops.convolution(node, weights(outputs, inputs, size, size), [1, 1], padding, padding, [1, 1])
        node = ops.add(node, weights(1, outputs, 1, 1))
        if index < len(layers):
            node = ops.prelu(node, weights(1, outputs, 1, 1)) if prelu else ops.relu(node)
        inputs = outputs
    model = openvino.Model([ops.depth_to_space(node, "blocks_first", scale)], [source])
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
    }
    request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
    request.set_input_tensor(openvino.Tensor(plane[None, None].astype(np.float32) / 255))
    return lambda: request.infer(share_outputs=True)
