"""Pages of small pictures with their outlines, for a quick look at a whole run."""

import math
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cellgauge.core.arrays import Array, IntArray
from cellgauge.core.atomic import atomic_path

_SIDE = 256
_NARROWEST = 180
_CAPTION = 18
_GAP = 8
_COLUMNS = 6
_PER_PAGE = 96

# One byte a pixel: 64 greys, which compress well, and the colour of outlines.
_WHITE, _OUTLINE, _PAPER = 63, 64, 10
_PALETTE = [round(grey * 255 / _WHITE) for grey in range(_WHITE + 1) for _ in "rgb"] + [255, 176, 0]


def thumbnail(pixels: Any, labels: IntArray) -> Array:
    """Shrink one plane to palette indices, with its cells outlined."""
    step = math.ceil(max(labels.shape) / _SIDE)
    small = np.array(pixels[::step, ::step], np.float32)
    ids = labels[::step, ::step]
    known = small[::2, ::2][np.isfinite(small[::2, ::2])]
    dark, bright = np.percentile(known, [1, 99.8]) if known.size else (0, 1)
    brightness = np.clip(np.nan_to_num((small - dark) / ((bright - dark) or 1)), 0, 1)
    # The square root shows dim cells, which are the ones that get missed.
    picture = (_WHITE * np.sqrt(brightness)).astype(np.uint8)
    picture[1:][ids[1:] != ids[:-1]] = _OUTLINE
    picture[:, 1:][ids[:, 1:] != ids[:, :-1]] = _OUTLINE
    return picture


def is_thumbnail_of(picture: Array, pixels: Any) -> bool:
    """Tell whether a thumbnail shows this plane, whatever its outlines."""
    plain = thumbnail(pixels, np.broadcast_to(0, pixels.shape)).astype(int)
    return plain.shape == picture.shape and bool(
        ((np.abs(plain - picture) <= 1) | (picture == _OUTLINE)).all()
    )


class ContactSheet:
    """Gathers thumbnails, and writes each page once it is full."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: list[tuple[str, str, Array]] = []
        self._pages = 0

    def add(self, name: str, cells: int, picture: Array) -> None:
        """Add an image's :func:`thumbnail`."""
        printable = "".join(letter if letter.isprintable() else "?" for letter in name)
        self._waiting.append((printable, f"{cells:,} cell{'s' * (cells != 1)}", picture))
        if len(self._waiting) == _PER_PAGE:
            self._write_page()

    def finish(self) -> None:
        """Write the last page."""
        if self._waiting:
            self._write_page()

    def _next_path(self) -> Path:
        self._pages += 1
        return self._folder / f"contact_sheet{f'_{self._pages}' * (self._pages > 1)}.png"

    def _write_page(self) -> None:
        width = max(_NARROWEST, *(picture.shape[1] for *_, picture in self._waiting)) + _GAP
        height = max(len(picture) for *_, picture in self._waiting) + _CAPTION + _GAP
        columns, rows = min(len(self._waiting), _COLUMNS), math.ceil(len(self._waiting) / _COLUMNS)
        page = Image.new("L", (columns * width + _GAP, rows * height + _GAP), _PAPER)
        pen, font = ImageDraw.Draw(page), _font()
        for index, (name, count, picture) in enumerate(self._waiting):
            left, top = _GAP + index % _COLUMNS * width, _GAP + index // _COLUMNS * height
            page.paste(Image.fromarray(picture), (left, top + _CAPTION))
            room = width - _GAP - font.getlength(count) - 8
            while len(name) > 3 and font.getlength(name) > room:
                name = "…" + name[3:]
            pen.text((left, top + 2), name, _WHITE, font)
            pen.text((left + width - _GAP, top + 2), count, _WHITE, font, anchor="ra")
        page.putpalette(_PALETTE)
        with atomic_path(self._next_path()) as draft:
            page.save(draft, "PNG", compress_level=1)
        self._waiting.clear()


def _font() -> ImageFont.FreeTypeFont:
    """Borrow matplotlib's font, without its slow import; Pillow's own has no accents."""
    package = Path(str(getattr(find_spec("matplotlib"), "origin", ""))).parent
    return ImageFont.truetype(package / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf", 11)
