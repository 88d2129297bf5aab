"""A network's weights as a value."""

import hashlib
import zlib
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from cellgauge.core.arrays import FloatArray
from cellgauge.core.errors import InputError
from cellgauge.network.features import aligned_empty
from cellgauge.network.unet import PARAMETERS, Layers, unpack

DEFAULT_WEIGHTS = Path(__file__).with_name("weights.bin")
_STORED = np.dtype("<f2")

type LearntBox = tuple[str, tuple[int, int, int, int]]


@dataclass(frozen=True)
class Model:
    """The U-Net's weights. Models are equal if their weights are.

    Attributes
    ----------
    content
        Every parameter, in the order of ``unet.LAYERS``, as little-endian float16. In a learned
        model, its ``diameter`` and ``size_factor`` follow.
    digest
        A hash of them.
    learnt_from
        Each place in a user's images that it has learnt from, and that so cannot judge it: the
        image's fingerprint, and the top, left, bottom and right of a box.
    """

    content: bytes = field(repr=False, compare=False)
    learnt_from: tuple[LearntBox, ...] = field(default=(), repr=False, compare=False)
    digest: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "digest", hashlib.sha256(self.content).hexdigest()[:16])

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers get the stored form, without the larger layers that are cached beside it.
        return type(self), (self.content, self.learnt_from)

    @classmethod
    def of(
        cls, parameters: FloatArray, diameter: float | None = None, size_factor: float = 1.0
    ) -> Self:
        """Round a vector of parameters to the stored precision."""
        learnt = [diameter, size_factor] if diameter else []
        return cls(np.append(parameters, learnt).astype(_STORED).tobytes())

    @classmethod
    def from_bytes(cls, compressed: bytes) -> Self:
        """Read what :meth:`to_bytes` wrote."""
        sizes = PARAMETERS * _STORED.itemsize, (PARAMETERS + 2) * _STORED.itemsize
        try:
            content = zlib.decompressobj().decompress(compressed, sizes[1] + 1)
        except zlib.error:
            content = b""
        if len(content) not in sizes or not np.isfinite(np.frombuffer(content, _STORED)).all():
            raise InputError("Its weights are damaged.")
        return cls(content)

    def to_bytes(self) -> bytes:
        """Return the weights, compressed."""
        return zlib.compress(self.content, 1)

    def parameters(self) -> FloatArray:
        """Return a new float32 vector of the parameters."""
        parameters = aligned_empty(PARAMETERS)
        parameters[:] = np.frombuffer(self.content, _STORED, PARAMETERS)
        return parameters

    @property
    def diameter(self) -> float | None:
        """The typical diameter of a user's cells in pixels; ``None`` unless it has learnt them."""
        return next(map(float, np.frombuffer(self.content, _STORED)[PARAMETERS:]), None)

    @property
    def size_factor(self) -> float:
        """The diameter of a user's drawn cells over the one that these weights measure there."""
        return next(map(float, np.frombuffer(self.content, _STORED)[PARAMETERS + 1 :]), 1.0)

    @cached_property
    def layers(self) -> Layers:
        """The layers, ready to run."""
        return unpack(self.parameters())


@cache
def default_model() -> Model:
    """Return the model that ships with the package."""
    return Model.from_bytes(DEFAULT_WEIGHTS.read_bytes())
