"""From foreground to cells: a module per splitter."""

from cellgauge.splitting.auto import AUTO
from cellgauge.splitting.splitter import NONE, Splitter

#: Every splitter by name, in the order of the menus.
SPLITTERS: dict[str, Splitter] = {splitter.name: splitter for splitter in (AUTO, NONE)}
