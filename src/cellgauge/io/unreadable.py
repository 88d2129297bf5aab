"""One plain sentence for any file that cannot be read."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from stat import S_ISREG

from cellgauge.core.atomic import PathLike
from cellgauge.core.errors import Cancelled, InputError

DAMAGED = "It is damaged or incomplete."

_is_reading = ContextVar("is_reading", default=False)

# These log pages of detail about a damaged file, where we report one line.
for _library in ("tifffile", "roifile", "imagecodecs", "czifile", "liffile"):
    logging.getLogger(_library).addFilter(lambda _: not _is_reading.get())


class UnreadableFile(InputError):
    """A file that cannot be read, with the ``reason`` as a sentence of its own."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"Cannot read {self.name}: {self.reason[0].lower()}{self.reason[1:]}"


@contextmanager
def reading(path: PathLike) -> Iterator[Path]:
    """Open a block of :func:`one_line_errors` on a file that exists and is not empty."""
    file = Path(path)
    with one_line_errors(file):
        status = file.stat()
        if S_ISREG(status.st_mode) and not status.st_size:
            raise InputError("It is empty.")
        yield file


@contextmanager
def one_line_errors(file: Path) -> Iterator[None]:
    """Turn whatever goes wrong in the block into an :class:`UnreadableFile`."""
    token = _is_reading.set(True)
    try:
        yield
    except Cancelled, UnreadableFile:
        raise
    except Exception as error:  # Decoders raise errors of every kind on damaged bytes.
        raise UnreadableFile(file.name, _reason(error)) from error
    finally:
        _is_reading.reset(token)


def _reason(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "It does not fit in memory."
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}."
    return DAMAGED
