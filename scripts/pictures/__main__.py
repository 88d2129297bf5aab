"""Remake the docs' pictures and generated pages: ``make pictures``, or name some pages."""

import os
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

# Keeps napari's settings and the docks' recovery files away from the user's own.
scratch = tempfile.TemporaryDirectory()
os.environ.update(XDG_CONFIG_HOME=scratch.name, XDG_DATA_HOME=scratch.name)

pages = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
for page in sys.argv[1:] or pages:
    if page != "__main__" and (
        main := getattr(import_module(f"{__package__}.{page}"), "main", None)
    ):
        print(page, flush=True)
        main()
