"""The default method."""

from dataclasses import replace

from cellgauge.segmentation.otsu import OTSU

AUTO = replace(OTSU, name="auto", title="Auto")
