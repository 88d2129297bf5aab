"""From foreground to cells: a module per splitter."""

from cellgauge.splitting.auto import AUTO
from cellgauge.splitting.farhan import FARHAN
from cellgauge.splitting.geodesic import GEODESIC
from cellgauge.splitting.rule_based import RULE_BASED
from cellgauge.splitting.splitter import NONE, Splitter
from cellgauge.splitting.watershed import WATERSHED

#: Every splitter by name, in the order of the menus.
SPLITTERS: dict[str, Splitter] = {
    splitter.name: splitter for splitter in (AUTO, GEODESIC, WATERSHED, RULE_BASED, FARHAN, NONE)
}
