"""A choice of method, splitter and settings, and how settings are named."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from cellgauge.core.arrays import Array, IntArray
from cellgauge.core.errors import InputError, unknown_name
from cellgauge.core.image import Channel
from cellgauge.core.settings import Settings, Spec, specs
from cellgauge.imaging.plane import Plane
from cellgauge.measurements.ranges import Range
from cellgauge.methods.cell_bodies.settings import CellSettings
from cellgauge.methods.external.function import Function
from cellgauge.methods.method import Method
from cellgauge.methods.registry import METHODS, SPLITTERS, find_method
from cellgauge.methods.splitter import Splitter
from cellgauge.network.model import Model, default_model
from cellgauge.recipe.common import CommonSettings

_PREFIXES = {"common": "", "method_settings": "method.", "split_settings": "split."}
#: Stands for the nuclear channel in a recipe whose nuclei come as a mask with each image.
GIVEN_NUCLEI = "(given as a mask)"


@dataclass(frozen=True)
class Stages:
    """A method and a splitter, each with its settings, and what they read.

    Attributes
    ----------
    channel
        The channel to segment, by name or index; ``None`` for the only one with signal.
    model
        Learned weights; ``None`` for the default's.
    unregistered
        The method, if it was given as a function and so cannot be found by its name.
    nuclei
        The nuclear channel. If there is one, the method, the splitter and ``model`` find the nuclei
        in it, and each grows into a cell through ``channel``, or into a ring if that is ``None``.
    cell_settings, cell_model
        How they grow, and weights that have learnt the cell channel, if any.
    keep
        Objects with a measurement outside these ranges are dropped.
    """

    method: str
    split: str
    common: CommonSettings
    method_settings: Settings
    split_settings: Settings
    channel: Channel | None = None
    model: Model | None = None
    unregistered: Method | None = None
    nuclei: Channel | None = None
    cell_settings: CellSettings = field(default_factory=CellSettings)
    cell_model: Model | None = None
    keep: tuple[Range, ...] = ()

    def __post_init__(self) -> None:
        for name in ("channel", "nuclei"):
            if isinstance(channel := getattr(self, name), np.generic):
                object.__setattr__(self, name, channel.item())
            elif not isinstance(channel, int | str | None):
                raise InputError(f"A recipe's {name} must be a channel's name or index.")

    @classmethod
    def create(
        cls,
        method: str | Function = "auto",
        split: str = "auto",
        *,
        channel: Channel | None = None,
        nuclei: Channel | None = None,
        keep: Mapping[str, Any] | None = None,
        model: Model | None = None,
        **settings: Any,
    ) -> Self:
        """Start from the defaults of a method and a splitter, and apply some settings.

        The arguments are those of :func:`segment`, but ``nuclei`` must be a channel.
        """
        found = find_method(method)
        split = _known("splitter", split, SPLITTERS)
        defaults = CommonSettings(), found.settings(), SPLITTERS[split].settings()
        unregistered = found if callable(method) else None
        made = cls(found.name, split, *defaults, channel, model, unregistered, nuclei)
        return made.with_keep(keep or {}).with_settings(settings)

    @property
    def outlined_channel(self) -> Channel | None:
        """The channel on which the outlines lie: that of the cells, or for rings the nuclei's."""
        is_ring = self.channel is None and self.nuclei != GIVEN_NUCLEI
        return self.nuclei if is_ring else self.channel

    @property
    def declared_method(self) -> Method:
        """The method's declaration, which says what it can do."""
        return self.unregistered or METHODS[self.method]

    @property
    def keeps_labels(self) -> bool:
        """Whether the method's labels are final: it returns cells, and no splitter was chosen."""
        return self.declared_method.returns_cells and self.split in ("auto", "none")

    @property
    def model_in_use(self) -> Model | None:
        """The weights on which the result depends, if it depends on any."""
        if self.declared_method.uses_model or SPLITTERS[self.split].uses_model:
            return self.model or default_model()
        return None

    def smallest_areas(self, diameter: float) -> tuple[int, int]:
        """Return the least areas of finished cells; another tool's have none unless one is set."""
        is_unfiltered = self.keeps_labels and self.common.min_area is None
        return (1, 1) if is_unfiltered else self.common.smallest_areas(diameter)

    def estimate_diameter(self, plane: Plane, is_stack: bool) -> float:
        """Measure the typical cell in the method's own way."""
        method = self.declared_method
        for_network = (self.model_in_use, is_stack) if method.uses_model else ()
        return float(method.estimate_diameter(plane.pixels, plane.noise, *for_network))

    def find_foreground(self, plane: Plane) -> Array:
        """Run the method."""
        method, settings = self.declared_method, self.method_settings
        return method.find(plane, settings, self.model_in_use, self.common.background)

    def split_objects(self, objects: IntArray, plane: Plane) -> IntArray:
        """Run the splitter."""
        splitter = SPLITTERS[self.split]
        return splitter.run(objects, plane, self.split_settings, *self._model_for(splitter))

    def _model_for(self, step: Method | Splitter) -> list[Model | None]:
        return [self.model_in_use] if step.uses_model else []

    @property
    def _prefixes(self) -> dict[str, str]:
        return _PREFIXES if self.nuclei is None else _PREFIXES | {"cell_settings": "cells."}

    @property
    def specs(self) -> dict[str, Spec]:
        """Each setting's description by its full name, such as ``edge`` or ``method.k``."""
        return {
            prefix + spec.name: spec
            for stage, prefix in self._prefixes.items()
            for spec in specs(getattr(self, stage))
        }

    @property
    def settings(self) -> dict[str, Any]:
        """Each setting's value by its full name."""
        return {
            prefix + name: value
            for stage, prefix in self._prefixes.items()
            for name, value in asdict(getattr(self, stage)).items()
        }

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """Return a copy with these settings changed; a bare name works where it is unique."""
        by_prefix: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, value in settings.items():
            stage, dot, bare = self.full_name(name).rpartition(".")
            by_prefix[stage + dot][bare] = value
        changed = {
            stage: replace(getattr(self, stage), **by_prefix[prefix])
            for stage, prefix in self._prefixes.items()
        }
        return replace(self, **changed)

    def with_keep(self, ranges: Mapping[str, Any]) -> Self:
        """Return a copy that keeps objects in these ranges, such as ``{"area": (50, None)}``."""
        if not isinstance(ranges, Mapping):
            raise InputError('keep needs a range by measurement, such as {"area": (50, None)}.')
        return replace(self, keep=tuple(Range.parse(*entry) for entry in ranges.items()))

    def with_method(self, method: str | Function) -> Self:
        """Return a copy that uses another method, with that method's defaults."""
        found = find_method(method)
        unregistered = found if callable(method) else None
        return replace(
            self, method=found.name, method_settings=found.settings(), unregistered=unregistered
        )

    def with_splitter(self, split: str) -> Self:
        """Return a copy that uses another splitter, with that splitter's defaults."""
        split = _known("splitter", split, SPLITTERS)
        return replace(self, split=split, split_settings=SPLITTERS[split].settings())

    def full_name(self, name: str) -> str:
        """Return the full name of a setting, given that or its bare name."""
        known = self.specs
        spelling = name.strip().lower().replace("-", "_")
        if spelling in known:
            return spelling
        matches = [full for full in known if full.endswith(f".{spelling}")]
        if len(matches) > 1:
            raise InputError(f"The setting {name!r} is ambiguous; write {' or '.join(matches)}.")
        if not matches:
            valid = known if "." in name else [spec.name for spec in known.values()]
            if spelling.removeprefix("cells.") in (spec.name for spec in specs(CellSettings)):
                raise InputError(f"The setting {name!r} is for whole cells; give their nuclei too.")
            for kind, registry in (("method", METHODS), ("splitter", SPLITTERS)):
                for owner, entry in registry.items():
                    if spelling in (spec.name for spec in specs(entry.settings)):
                        raise InputError(
                            f"The setting {name!r} is for a {kind} such as {owner}, but this "
                            f"recipe has the method {self.method} and the splitter {self.split}."
                        )
            raise unknown_name("setting", name, valid)
        return matches[0]


def _known(kind: str, name: str, registry: Mapping[str, object]) -> str:
    spelling = str(name).strip().lower().replace("-", "_")
    if spelling not in registry:
        raise unknown_name(kind, name, registry)
    return spelling
