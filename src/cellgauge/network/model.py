"""A network's weights as a value."""

import hashlib
import io
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np

from cellgauge.core.arrays import Array
from cellgauge.core.errors import InputError
from cellgauge.network.convolution import Convolution
from cellgauge.network.unet import LAYERS

DEFAULT_WEIGHTS = Path(__file__).with_name("weights.npz")


@dataclass(frozen=True)
class Model:
    """The weights of the U-Net. Models are equal if their weights are.

    Attributes
    ----------
    arrays
        Each layer's weights and bias, by name.
    digest
        A hash of them.
    """

    arrays: Mapping[str, Array] = field(repr=False, compare=False)
    digest: str = field(init=False)

    def __post_init__(self) -> None:
        content = b"".join(self.arrays[name].tobytes() for name in sorted(self.arrays))
        object.__setattr__(self, "digest", hashlib.sha256(content).hexdigest()[:16])

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Read what :meth:`to_bytes` wrote."""
        try:
            return cls(dict(np.load(io.BytesIO(content), allow_pickle=False)))
        except BadZipFile, EOFError, ValueError, zlib.error:
            raise InputError("Its weights are damaged.") from None

    def to_bytes(self) -> bytes:
        """Return the weights as an ``.npz`` file's content."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **self.arrays)
        return buffer.getvalue()

    @cached_property
    def layers(self) -> dict[str, Convolution]:
        """The layers, ready to run."""
        return {
            name: Convolution(
                self.arrays[name], self.arrays[f"{name}_bias"], layer.stride, layer.linear
            )
            for name, layer in LAYERS.items()
        }


@cache
def default_model() -> Model:
    """Return the model that ships with the package."""
    return Model.from_bytes(DEFAULT_WEIGHTS.read_bytes())
