"""TIFF files in every dialect that tifffile knows, and sets of such files."""

import math
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile

from cellgauge.core.arrays import Array, BoolArray
from cellgauge.core.errors import InputError
from cellgauge.core.lazy import plane_by_plane, region_shape
from cellgauge.core.limits import check_size
from cellgauge.imaging.threads import worker_count
from cellgauge.io.formats.ome_xml import OmeImage, metadata_file, ome_images
from cellgauge.io.formats.raw_image import OpenFile, RawImage, StoredImage
from cellgauge.io.formats.tiff_calibration import channel_names, stated_size
from cellgauge.io.reference_metadata import METADATA_TAG
from cellgauge.io.unreadable import DAMAGED

#: Past this size a file is mapped, or else read page by page, so only the parts in use take memory.
_MAP_BYTES = 256_000_000
_MIN_THREADED_PIXELS = 2**14
_PREVIEW_NAMES = ("thumbnail", "label", "macro", "overview", "label image", "macro image")
_POSITION_AXES = "RMP"
_AXIS_NAMES = {
    "E": "wavelength",
    "A": "angle",
    "P": "phase",
    "H": "lifetime",
    "L": "exposure",
    "V": "event",
}


def open_images(path: Path) -> list[StoredImage]:
    """List the images of a file, or of the whole set where several files make up one."""
    opened = _open(path)
    describing = _describing_file(opened)
    images = _images(describing)
    if any(path in image.files for image in images):
        return images
    # A file that was renamed or copied still names the files of the set that it came from.
    return _images(_open(path, _multifile=False))


def _open(path: Path, **options: Any) -> OpenFile[TiffFile]:
    return OpenFile(path, TiffFile(path, **options), TiffFile.close)


def _describing_file(opened: OpenFile[TiffFile]) -> OpenFile[TiffFile]:
    """Follow a file's pointer to its set's OME-XML, which tifffile does not do."""
    name = metadata_file(opened.file.ome_metadata or "")
    if not name or not (target := opened.path.with_name(Path(name).name)).is_file():
        return opened
    if target.suffix.lower() in (".ome", ".xml"):
        return _open(opened.path, omexml=target.read_text("utf-8-sig"))
    return _open(target)


def _images(opened: OpenFile[TiffFile]) -> list[StoredImage]:
    tiff = opened.file
    # Micro-Manager's index has the planes too, but only its OME-XML always has their size.
    every = list((tiff.is_ome and tiff.series(kind="ome")) or tiff.series)
    found = [
        _Series(opened, [series], ome)
        for series, ome in zip(every, _descriptions(opened, every), strict=True)
        if len(every) == 1 or (series.name or "").lower() not in _PREVIEW_NAMES
    ] or [_Series(opened, every[:1], OmeImage())]
    if len(found) > 1 and every[0].kind != "ome":
        largest = max(each.plane_area for each in found)
        found = [each for each in found if 4 * each.plane_area > largest]
        parts = [each.parts[0] for each in found]
        if len({(part.shape, part.dtype) for part in parts}) == 1:  # Saved plane by plane.
            found = [_Series(opened, parts, OmeImage())]
    return [
        StoredImage(each.name, each.files, each.open)
        for series in found
        for each in series.positions()
    ]


def _descriptions(opened: OpenFile[TiffFile], every: list[Any]) -> list[OmeImage]:
    """Match the XML's images to tifffile's series, which leave out those whose files are absent."""
    images = ome_images(opened.file.ome_metadata or "") if every[0].kind == "ome" else []
    if len(images) > len(every):
        folder = opened.path.parent
        images = [each for each in images if any((folder / n).is_file() for n in each.file_names)]
    return images if len(images) == len(every) else [OmeImage()] * len(every)


@dataclass(frozen=True, eq=False)
class _Series:
    """One of tifffile's series, or several that are the planes of one stack, at one position."""

    opened: OpenFile[TiffFile]
    parts: list[Any]
    ome: OmeImage
    position: tuple[tuple[str, int], ...] = ()

    @property
    def name(self) -> str:
        return "" if self.position else self.ome.stage_label or self.parts[0].name

    @property
    def axes(self) -> str:
        known = {*"TZCYXS", *_POSITION_AXES, *_AXIS_NAMES}
        letters = (axis if axis in known else "Q" for axis in self.parts[0].axes.upper())
        return "Q" * (len(self.parts) > 1) + "".join(letters)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.parts),) * (len(self.parts) > 1) + self.parts[0].shape

    @property
    def plane_area(self) -> int:
        return int(self.parts[0].keyframe.imagelength * self.parts[0].keyframe.imagewidth)

    @cached_property
    def files(self) -> tuple[Path, ...]:
        """The files with this position's planes, in the planes' order."""
        first = self.parts[0]
        if not first.is_multifile and first.keyframe.parent is self.opened.file:
            return (self.opened.path,)
        parents = dict.fromkeys(page.parent for page in self._own_pages.flat if page is not None)
        path = self.opened.path
        return tuple(path if p is self.opened.file else path.with_name(p.filename) for p in parents)

    def positions(self) -> list[_Series]:
        """Split along the axes that count stage positions or tiles."""
        # P is a position in Zeiss's LSM files, and a phase elsewhere.
        letters = _POSITION_AXES if self.parts[0].kind == "lsm" else _POSITION_AXES[:-1]
        sizes = {axis: n for axis, n in zip(self.axes, self.shape, strict=True) if axis in letters}
        if not sizes:
            return [self]
        places = (tuple(zip(sizes, at, strict=True)) for at in np.ndindex(*sizes.values()))
        return [each for at in places if (each := replace(self, position=at)).files]

    def open(self) -> RawImage:
        """Return the image, lazily, once it is known to be whole."""
        first, page = self.parts[0], self.parts[0].keyframe
        with self.opened.lock, _reopened(page):
            check_size(page.shape, "It")
            self._check_whole()
            axes, data = self.axes, self._pixels()
            has_alpha = (
                page.photometric == PHOTOMETRIC.RGB and EXTRASAMPLE.UNASSALPHA in page.extrasamples
            )
            if first.kind == "shaped" and not axes.endswith("S"):
                # tifffile stores any array that starts with 3 or 4 planes as colours.
                axes, has_alpha = axes.replace("S", "C"), False
            size, notes = stated_size(self.opened.file, first)
            # ImageJ's palette is always a way to show the values, never their meaning.
            has_palette = page.photometric == PHOTOMETRIC.PALETTE and first.kind != "imagej"
            is_negative = page.photometric == PHOTOMETRIC.MINISWHITE and first.dtype.kind == "u"
            raw = RawImage(
                data,
                axes,
                *size,
                self.ome.channel_names or channel_names(self.opened.file, first),
                notes,
                _AXIS_NAMES,
                has_alpha=has_alpha and axes.endswith("S") and first.dtype == np.uint8,
                palette=_palette(page.colormap) if has_palette else None,
                white=2**page.bitspersample - 1 if is_negative else None,
                metadata=page.tags.valueof(METADATA_TAG),
                is_lossy=page.compression == COMPRESSION.JPEG,
                stays_lazy=first.nbytes > _MAP_BYTES > page.nbytes,
            )
            for axis, index in self.position:
                raw = raw.at(axis, index)
            return raw if self._is_contiguous else self._as_recorded(raw)

    @cached_property
    def _is_contiguous(self) -> bool:
        first = self.parts[0]
        is_own = not first.is_multifile and first.keyframe.parent is self.opened.file
        return is_own and len(self.parts) == 1 and first.dataoffset is not None

    @cached_property
    def _pages(self) -> Array:
        """The page for each index into the leading axes; ``None`` where there is none."""
        pages = np.fromiter((page for part in self.parts for page in part), object)
        # A page can span several axes, as colours and tiles of a volume do.
        ndim = next(n for n in range(len(self.shape), -1, -1) if self._leads(n, pages.size))
        return pages.reshape(self.shape[:ndim])

    def _leads(self, ndim: int, pages: int) -> bool:
        return ndim <= len(self.shape) - 2 and math.prod(self.shape[:ndim]) == pages

    @property
    def _own_pages(self) -> Array:
        chosen = dict(self.position)
        leading = self.axes[: self._pages.ndim]
        return self._pages[*(chosen.get(axis, slice(None)) for axis in leading), ...]

    def _check_whole(self) -> None:
        """Refuse a file that is cut short, which tifffile would fill with zeros."""
        tiff, first = self.opened.file, self.parts[0]
        handle, layout = tiff.filehandle, tiff.tiff
        handle.seek(tiff.pages.next_page_offset or 0)
        (next_page,) = struct.unpack(layout.offsetformat, handle.read(layout.offsetsize))
        promised = (tiff.imagej_metadata or {}).get("images", 1)
        # OME keeps its axes at the very end, and tifffile drops a tag that it cannot reach.
        handle.seek(tiff.pages.first.offset)
        (tags,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
        if tags > len(tiff.pages.first.tags) and not tiff.pages.first.description:
            raise InputError(DAMAGED)
        if next_page or (promised > len(tiff.pages) and first.kind in ("generic", "uniform")):
            raise InputError(DAMAGED)
        if self._is_contiguous:
            is_whole = first.dataoffset + first.nbytes <= handle.size
        else:
            is_whole = all(_is_whole(page) for page in self._own_pages.flat if page is not None)
        if not is_whole:
            raise InputError(DAMAGED)

    def _pixels(self) -> Any:
        first, shape = self.parts[0], self.shape
        # Threads cost more than they gain on the many tiny strips that some programs write.
        is_split_finely = math.prod(first.keyframe.chunks) < _MIN_THREADED_PIXELS
        workers = 1 if is_split_finely else worker_count()

        def mapped() -> Array:
            dtype = first.dtype.newbyteorder(first.parent.byteorder)
            return np.memmap(self.opened.path, dtype, "c", first.dataoffset, shape)

        def read_page(index: tuple[int, ...]) -> Array:
            page, page_shape = self._pages[index], shape[len(index) :]
            if page is None:
                return np.zeros(page_shape, first.dtype)
            with _reopened(page):
                return page.asarray(maxworkers=workers).reshape(page_shape)

        def read(region: tuple[slice, ...]) -> Array:
            if region_shape(region) == shape and (self._is_contiguous or self._is_in_one_file):
                # The small buffer keeps the compressed bytes from being held beside the pixels.
                return first.asarray(maxworkers=workers, buffersize=2**24).reshape(shape)
            if self._is_contiguous:
                return np.array(mapped()[region], first.dtype)
            return plane_by_plane(read_page, self._pages.ndim, first.dtype)(region)

        if self._is_contiguous and first.nbytes > _MAP_BYTES:
            return mapped()
        return self.opened.lazy(read, shape, first.dtype)

    @property
    def _is_in_one_file(self) -> bool:
        return len(self.parts) == 1 and self.files == (self.opened.path,)

    def _as_recorded(self, raw: RawImage) -> RawImage:
        """Account for missing pages, which only a microscope's own formats may lack."""
        if_gaps = None if self.parts[0].kind in ("ome", "mmstack", "ndtiff") else DAMAGED
        pages = self._own_pages
        is_recorded = np.reshape([page is not None for page in pages.flat], pages.shape)
        absent = sorted(self.ome.file_names - {file.name for file in self.files})
        if absent and not is_recorded.all():
            if_gaps = f"Some of its planes are in {absent[0]}, which is missing or damaged."
            if self.files == (self.opened.path,):
                raw, is_recorded = _own_part(raw, is_recorded)
        return raw.as_recorded(is_recorded, if_gaps)


def _own_part(raw: RawImage, is_recorded: BoolArray) -> tuple[RawImage, BoolArray]:
    """Crop to the planes of one file that was taken out of its set, such as one channel's."""
    box = tuple(slice(at.min(), at.max() + 1) for at in np.nonzero(is_recorded))
    sides = dict(zip(raw.axes, box, strict=False))
    note = "The other files of its set are missing, so only its own planes were read."
    names = raw.channel_names[sides.get("C", slice(None))]
    raw = replace(raw, data=raw.data[box], channel_names=names, notes=(*raw.notes, note))
    for axis, side in sides.items():
        raw = raw.at(axis, 0) if side.stop - side.start == 1 else raw
    return raw, is_recorded[box].squeeze()


@contextmanager
def _reopened(page: Any) -> Iterator[None]:
    """Open a page's file for the block; tifffile keeps only the first file of a set open."""
    handle = page.parent.filehandle
    with closing(handle) if handle.closed else nullcontext():
        handle.open()
        yield


def _is_whole(page: Any) -> bool:
    ends = list(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)))
    return (
        len(ends) >= math.prod(page.keyframe.chunked) and max(ends) <= page.parent.filehandle.size
    )


def _palette(colormap: Array) -> Array:
    """Bring TIFF's 16-bit colours to 8 bits; some programs store 8 bits to begin with."""
    return colormap.T >> 8 if colormap.max() > 255 else colormap.T
