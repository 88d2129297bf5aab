"""Photographing a real viewer."""

import time
from pathlib import Path

from PIL import Image
from qtpy.QtWidgets import QApplication

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def settle(*docks, seconds: float = 1.0) -> None:
    """Run the event loop until the docks have been idle for a while."""
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        was_busy = any(dock.runner.busy for dock in docks)  # Showing a result takes time too.
        QApplication.processEvents()
        time.sleep(0.005)
        if was_busy or any(dock.runner.busy for dock in docks):
            until = time.monotonic() + seconds


def photograph(viewer, left: int = 330) -> Image.Image:
    """Return the window without its menu, its status bar and the ``left`` columns of controls."""
    return Image.fromarray(viewer.window.screenshot(flash=False)[22:-24, left:, :3])


def save(picture: Image.Image, name: str) -> None:
    """Write a small PNG for the docs."""
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(IMAGES / name, optimize=True)
