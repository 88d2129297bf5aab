"""Any function from a 2D array to labels, as a method."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import numpy as np

from cellgauge.core.arrays import Array, format_shape
from cellgauge.core.errors import Cancelled, InputError
from cellgauge.core.reference import as_ids
from cellgauge.core.settings import Settings
from cellgauge.imaging.plane import Plane
from cellgauge.methods.method import Method

#: Other packages name their functions in this group of entry points.
ENTRY_POINT_GROUP = "cellgauge.methods"

Function = Callable[[Any], Any]


def external_method(
    name: str,
    title: str,
    use_when: str,
    segment: Callable[[Plane, Any], Any],
    settings: type[Settings] = Settings,
    **facts: Any,
) -> Method:
    """Declare a tool that sees whole planes, one at a time, and whose labels are kept."""
    run = partial(_run_checked, title, segment)
    facts |= {"returns_cells": True, "in_tiles": False, "in_threads": False}
    return Method(name, title, use_when, run, settings, "external", cost=1000, **facts)


def function_method(function: Function) -> Method:
    """Make a method of ``function(image)``, named after it."""
    inner = function.func if isinstance(function, partial) else function
    name = getattr(inner, "__name__", type(inner).__name__).strip("<>")
    segment = partial(_call, function)
    return external_method(name, name, "", segment, description=f"the function {name}")


def entry_point_methods() -> list[Method]:
    """List the functions that installed packages offer. Each is imported only when it runs."""
    methods = []
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        package = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module
        methods.append(
            external_method(
                entry.name.lower().replace("-", "_"),
                entry.name,
                f"See the documentation of {package}.",
                partial(_load_and_call, entry),
                description=f"{entry.name} from {package}",
            )
        )
    return methods


def raw_pixels(plane: Plane) -> Array:
    """Return a plane's counts as a copy, which another tool is free to write to."""
    return np.array(plane.pixels if plane.raw is None else plane.raw)


def _call(function: Function, plane: Plane, settings: Settings) -> Any:
    return function(raw_pixels(plane))


def _load_and_call(entry: EntryPoint, plane: Plane, settings: Settings) -> Any:
    return _call(entry.load(), plane, settings)


def _run_checked(
    title: str, segment: Callable[[Plane, Any], Any], plane: Plane, settings: Settings
) -> Array:
    try:
        found = segment(plane, settings)
    except InputError, Cancelled:
        raise
    except (Exception, SystemExit) as error:
        detail = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{title} failed ({type(error).__name__}: {detail}).") from error
    shape = getattr(found, "shape", None)
    if shape is None or tuple(shape) != plane.pixels.shape:
        raise InputError(
            f"{title} must return labels of the image's shape, {format_shape(plane.pixels.shape)}, "
            f"not {format_shape(shape) if shape else type(found).__name__}."
        )
    if (found := np.asarray(found)).dtype == bool:
        return np.array(found, order="C")
    ids = as_ids(found, f"The result of {title}")
    if ids.max() > ids.size:  # Later stages keep tables with a row per id.
        ids = np.searchsorted(np.union1d(ids, np.zeros(1, ids.dtype)), ids)
    return np.array(ids, np.int32, order="C")
