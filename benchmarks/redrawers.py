"""The models that people redraw pictures with, from ONNX files named NAME_xSCALE.onnx, in OpenVINO."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from peers import compiled_for_cpu, openvino

from picosr.data.sources.optics import rounded
from picosr.models.model import Pixels

Floats = NDArray[np.float32]

_PADDING = 8


class Redrawer:
    def __init__(self, folder: Path, name: str, threads: int) -> None:
        if not (files := sorted(folder.glob(f"{name}_x?.onnx"))):
            raise SystemExit(f"{folder}: holds no {name}_xSCALE.onnx")
        self._file, self._threads, self.scale = files[0], threads, int(files[0].stem[-1])

    @cached_property
    def _network(self) -> openvino.CompiledModel:
        return compiled_for_cpu(self._file, self._threads)

    @property
    def _takes_luma(self) -> bool:
        return self._network.input().partial_shape[1].get_length() == 1

    def bare_call(self, picture: Pixels) -> Callable[[], object]:
        """The network alone at its own scale, for timing. Converting the picture is left out."""
        planes = picture.transpose(2, 0, 1)[None, : 1 if self._takes_luma else 3] / np.float32(255)
        request = self._network.create_infer_request()
        request.set_input_tensor(openvino.Tensor(np.ascontiguousarray(planes)))
        return lambda: request.infer(share_outputs=True)

    def _through_network(self, picture: Floats) -> Floats:
        """Some networks lose their border, so the input is padded and the result's middle is kept."""
        padded = np.pad(picture.transpose(2, 0, 1), [(0, 0), *[(_PADDING, _PADDING)] * 2], "edge")
        made = self._network(padded[None])[0][0].transpose(1, 2, 0)
        height, width = (self.scale * side for side in picture.shape[:2])
        top, left = (made.shape[0] - height) // 2, (made.shape[1] - width) // 2
        return made[top : top + height, left : left + width].clip(0, 1)

    def _once(self, picture: Floats) -> Floats:
        if not self._takes_luma:
            return self._through_network(picture)
        small = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)
        large = cv2.resize(small, None, fx=self.scale, fy=self.scale, interpolation=cv2.INTER_LANCZOS4)
        large[..., :1] = self._through_network(small[..., :1])
        return cv2.cvtColor(large, cv2.COLOR_YCrCb2RGB).clip(0, 1)

    def __call__(self, picture: Pixels, scale: int) -> Pixels:
        """The network runs until the picture is large enough, and any excess is taken off by area."""
        made, size = picture / np.float32(255), (scale * picture.shape[1], scale * picture.shape[0])
        while len(made) < size[1]:
            made = self._once(made)
        return rounded(255 * cv2.resize(made, size, interpolation=cv2.INTER_AREA))
