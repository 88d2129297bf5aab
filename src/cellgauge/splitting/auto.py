"""The default splitter."""

from dataclasses import replace

from cellgauge.splitting.splitter import NONE

AUTO = replace(NONE, name="auto", title="Auto")
