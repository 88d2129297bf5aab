"""One time point of one channel, calibrated once for all its planes and tiles."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from cellgauge.core.arrays import Box, FloatArray, IntArray, box_within
from cellgauge.core.progress import span
from cellgauge.imaging.calibration import as_numbers, normalise, normalised_plane
from cellgauge.imaging.padding import data_box, find_padding, grid_step
from cellgauge.imaging.plane import Plane
from cellgauge.network.inputs import planes_read
from cellgauge.recipe.cache import Memo, StageCache
from cellgauge.recipe.sampling import representative_mosaic
from cellgauge.recipe.stages import Stages
from cellgauge.recipe.tiles import (
    TILE_SIDE,
    clip_box,
    label_in_tiles,
    new_labels,
    whole_box,
    window_around,
)
from cellgauge.recipe.z_step import estimate_z_step

#: Larger planes go in tiles.
MAX_UNTILED_PIXELS = 20_000_000
#: A tile's margin, in diameters beyond the method's reach, which lets it see most clumps whole.
_CLUMP_MARGIN = 3
#: A stack's plane is read for its neighbours too, so the latest ones are kept.
_RECENT_BYTES = 200_000_000


@dataclass(frozen=True, eq=False)
class Frame:
    """YX or ZYX data with its calibration.

    Attributes
    ----------
    data
        The raw counts inside ``box``; lazy if the source is large or deep.
    box
        Where the data lies in the frame, once padding along the sides is left out.
    sample
        The calibrated plane that stands for all the data.
    is_own_sample
        Whether ``sample`` is the data itself.
    margin
        The context that a tile needs on each side, in pixels; infinite if planes must stay whole.
    origin
        The first row and column of ``data`` within all the data, if this is a window on it.
    z_step
        The distance between a stack's planes, in pixels: as given, or else estimated.
    """

    data: Any
    box: Box
    sample: Plane
    is_own_sample: bool
    margin: float
    memo: Memo
    origin: tuple[int, int] = (0, 0)
    z_step: float = 1.0
    _recent: StageCache = field(default_factory=partial(StageCache, _RECENT_BYTES), init=False)

    @classmethod
    def calibrate(cls, data: Any, stages: Stages, memo: Memo, z_step: float | None = None) -> Frame:
        """Measure the intensity scale, the noise and, unless given, the diameter and z step."""
        common, method = stages.common, stages.declared_method
        box = whole_box(data.shape)
        is_own_sample = len(box) == 2 and (
            data.shape[0] * data.shape[1] <= MAX_UNTILED_PIXELS or not method.in_tiles
        )
        if is_own_sample:
            data = memo.then("pixels").get(lambda: as_numbers(data))
            if method.in_tiles:
                step = grid_step(data)
                box = memo.then("box").get(
                    lambda: data_box(data, find_padding(data[::step, ::step]))
                )
            memo = memo.then(*box)
            data = raw_sample = data[box]
        else:
            with span(0, 0):
                raw_sample = memo.then("mosaic").get(lambda: representative_mosaic(data))

        def normalised(log: bool) -> Plane:
            return memo.then("normalised", log).get(lambda: normalised_plane(raw_sample, log))

        def estimate() -> float:
            linear = normalised(False) if common.log else plane
            return stages.estimate_diameter(linear, is_stack=len(box) == 3)

        plane = normalised(common.log)
        diameter = common.diameter_for(
            lambda: memo.then(method.estimate_diameter, stages.model).get(estimate)
        )
        calibrated = memo.then("calibrated", common.log, diameter)
        sample = calibrated.get(lambda: replace(plane, diameter=diameter))
        margin = (method.reach + _CLUMP_MARGIN) * diameter if method.in_tiles else math.inf
        if len(box) == 3:
            z_step = z_step or calibrated.then("z").get(lambda: estimate_z_step(data, sample))
            calibrated = calibrated.then(z_step)
        return cls(data, box, sample, is_own_sample, margin, calibrated, z_step=z_step or 1.0)

    def other_channel(self, data: Any, diameter: float, memo: Memo) -> Frame:
        """Calibrate another channel of the same time point, on the same box."""
        memo = memo.then("other channel", self.is_own_sample, *self.box)
        data = (
            memo.then("pixels").get(lambda: as_numbers(data[self.box]))
            if self.is_own_sample
            else data
        )
        with span(0, 0):
            plane = memo.get(
                lambda: normalised_plane(
                    data if self.is_own_sample else representative_mosaic(data)
                )
            )
        memo = memo.then(diameter)
        sample = memo.get(lambda: replace(plane, diameter=diameter))
        return replace(self, data=data, sample=sample, memo=memo)

    def around(self, region: Box | None, reach: float = 0) -> Frame:
        """Return a window on a frame that holds a box; all of the frame for ``None``.

        The window leaves the frame's margin around the box, and ``reach`` pixels more.
        """
        if region is None or self.margin == math.inf:
            return self
        core = box_within(clip_box(region, self.box), self.box)
        window = window_around(core, self.margin + reach, self.data.shape)
        if window == whole_box(self.data.shape):
            return self
        box = tuple(
            slice(outer.start + side.start, outer.start + side.stop)
            for side, outer in zip(window, self.box, strict=True)
        )
        memo, origin = self.memo.then(*window), (window[-2].start, window[-1].start)
        return replace(
            self, data=self.data[window], box=box, is_own_sample=False, memo=memo, origin=origin
        )

    def plane(self, index: tuple[Any, ...]) -> tuple[Plane, Memo]:
        """Return a part of one plane, given as (z,) rows, columns, and its place in the cache."""
        rows, columns = index[-2:]
        if self.is_own_sample and index == whole_box(self.data.shape):
            return self.sample, self.memo
        memo, sample = self.memo.then(*index), self.sample

        def prepare() -> Plane:
            raw = as_numbers(self.data[index])
            origin = (self.origin[0] + rows.start, self.origin[1] + columns.start)
            pixels, around = self.pixels(index, raw), partial(self._neighbours, index)
            return replace(
                sample, pixels=pixels, whole=sample, origin=origin, raw=raw, neighbours=around
            )

        return memo.get(prepare), memo

    def pixels(self, index: tuple[Any, ...], raw: Any = None) -> FloatArray:
        """Return the normalised pixels of a part of one plane, from ``raw`` if it is at hand."""

        def read() -> FloatArray:
            return normalise(self.data[index] if raw is None else raw, self.sample.scale)

        return self._recent.get(None, index, read) if len(index) == 3 else read()

    def _neighbours(self, index: tuple[Any, ...]) -> list[FloatArray]:
        if len(index) == 2:
            return []
        planes = planes_read(index[0], self.data.shape[0], self.sample.diameter / self.z_step)
        return [self.pixels((z, *index[1:])) for z in planes[1:].tolist()]

    def is_tiled(self, tile: int | None) -> bool:
        """Whether planes go in tiles, given the side that the caller asked for, if any."""
        height, width = self.data.shape[-2:]
        is_large = max(height, width) > tile if tile else height * width > MAX_UNTILED_PIXELS
        return bool(is_large) and self.margin < math.inf

    def label_planes(
        self, label_plane: Callable[[Box, Plane, Memo], IntArray], tile: int | None = None
    ) -> IntArray:
        """Call ``label_plane(index, plane, memo)`` on each plane, or on each of its tiles."""
        depth, whole = self.data.shape[:-2], whole_box(self.data.shape[-2:])

        def label_window(z: tuple[Any, ...], window: Box) -> IntArray:
            return label_plane((*z, *window), *self.plane((*z, *window)))

        if not depth and not self.is_tiled(tile):
            return label_window((), whole)
        labels = new_labels(self.data.shape)
        planes = list(np.ndindex(depth))
        for done, z in enumerate(planes):
            with span(done / len(planes), (done + 1) / len(planes)):
                if self.is_tiled(tile):
                    side = tile or TILE_SIDE
                    label_in_tiles(partial(label_window, z), labels[z], self.margin, side)
                else:
                    labels[z] = label_window(z, whole)
        return labels
