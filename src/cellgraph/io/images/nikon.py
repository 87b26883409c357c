"""Nikon ND2."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellgraph.core.errors import require_extra
from cellgraph.io.images.scene import Index, Planes, Scene, scale


def open_scenes(path: Path, resources: ExitStack) -> list[Scene]:
    nd2 = require_extra("nd2", extra="nd2", purpose=f"Reading {path}")
    file = resources.enter_context(nd2.ND2File(path))
    axes, shape = "".join(file.sizes), tuple(file.sizes.values())
    depth = sum(axis in "CYXS" for axis in axes)

    def read(place: tuple[int, ...], region: Index) -> NDArray:
        frame = file.read_frame(np.ravel_multi_index(place, shape[:-depth]) if place else 0)
        frame = frame.reshape(shape[-depth:])
        if "S" in axes and not file.is_legacy:
            frame = frame[..., ::-1]  # Stored as blue, green, red.
        return frame[region].copy()  # The frame is a view of the mapped file.

    channels = file.metadata.channels or []
    volume = channels[0].volume if channels else None
    # An uncalibrated file reports 1 µm.
    calibrated = volume.axesCalibrated if volume else (False,) * 3
    sizes = [size if known else None for size, known in zip(file.voxel_size(), calibrated, strict=True)]
    points = [
        point for loop in file.experiment if loop.type == "XYPosLoop" for point in loop.parameters.points
    ]
    return [
        Scene(
            axes,
            [Planes(shape, depth, read)],
            np.dtype(file.dtype),
            scale(*sizes),
            channels=[channel.channel.name for channel in channels],
            positions=[_along_image_axes(point.stagePositionUm, volume) for point in points],
            position_names=[point.name or "" for point in points],
        )
    ]


def _along_image_axes(stage: Any, volume: Any) -> dict[str, float]:
    matrix = volume.pixelToStageTransformationMatrix if volume else None
    turn = np.reshape(matrix, (2, 3))[:, :2] if matrix else np.eye(2)
    lengths = np.linalg.norm(turn, axis=0)
    x, y = np.array([stage.x, stage.y]) @ (turn / lengths if lengths.all() else np.eye(2))
    return {"x": float(x), "y": float(y)}
