"""What picosr is timed against: two Lanczos resizes, and CNNs in OpenVINO."""

import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from cnns import CNNS
from PIL import Image

from picosr.models.model import Pixels

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # or importing OpenVINO reports home

import openvino  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

_VDSR = [(3, 64)] * 19 + [(3, 0)]


def opencv_lanczos(image: Pixels, scale: int, threads: int) -> Callable[[], object]:
    def call() -> object:
        cv2.setNumThreads(threads)
        return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_LANCZOS4)

    return call


def pillow_lanczos(image: Pixels, scale: int) -> Callable[[], object]:
    picture = Image.fromarray(image)
    return lambda: picture.resize((picture.width * scale, picture.height * scale), Image.Resampling.LANCZOS)


def cnn(name: str, plane: Pixels, scale: int, threads: int, *, int8: bool = True) -> Callable[[], object]:
    """In float32 the activation is the papers' PReLU. In int8 it is ReLU, which is the faster."""
    return _network(CNNS[name], plane, scale, threads, int8=int8, prelu=not int8)


def vdsr(enlarged: Pixels, threads: int) -> Callable[[], object]:
    return _network(_VDSR, enlarged, 1, threads, int8=False, prelu=False)


def compiled_for_cpu(model: openvino.Model | Path, threads: int) -> openvino.CompiledModel:
    """Whatever the model does not quantise runs in float32."""
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
    }
    return openvino.Core().compile_model(model, "CPU", settings)


def _quantised(node: openvino.Node, low: float, high: float, levels: int) -> openvino.Node:
    ends = [ops.constant(np.float32(end)) for end in (low, high)]
    return ops.fake_quantize(node, *ends, *ends, levels)


def _network(
    layers: list[tuple[int, int]], plane: Pixels, scale: int, threads: int, *, int8: bool, prelu: bool
) -> Callable[[], object]:
    """One plane, with random weights, since the time does not depend on them."""
    rng = np.random.default_rng(0)

    def weights(*shape: int) -> openvino.Node:
        return ops.constant(rng.normal(0, 0.1, shape).astype(np.float32))

    given = plane[None, None] if int8 else plane[None, None].astype(np.float32) / 255
    given_node = ops.parameter(given.shape, given.dtype)
    node, inputs = ops.convert(given_node, np.float32), 1
    for size, channels in layers:
        outputs, padding = channels or scale**2, [size // 2] * 2
        filters = weights(outputs, inputs, size, size)
        if int8:
            node, filters = _quantised(node, 0, 255, 256), _quantised(filters, -0.5, 0.5, 255)
        node = ops.add(
            ops.convolution(node, filters, [1, 1], padding, padding, [1, 1]), weights(1, outputs, 1, 1)
        )
        if channels:
            node = ops.prelu(node, weights(1, outputs, 1, 1)) if prelu else ops.relu(node)
        inputs = outputs
    model = openvino.Model([ops.depth_to_space(node, "blocks_first", scale)], [given_node])
    compiled = compiled_for_cpu(model, threads)
    for step in compiled.get_runtime_model().get_ops():
        kind, precision = (step.get_rt_info()[key].astype(str) for key in ("layerType", "runtimePrecision"))
        if int8 and kind == "Convolution" and precision not in ("u8", "i8"):
            raise RuntimeError(f"OpenVINO runs a convolution in {precision}, so this is no int8 peer")
    request = compiled.create_infer_request()
    request.set_input_tensor(openvino.Tensor(np.ascontiguousarray(given)))
    return lambda: request.infer(share_outputs=True)
