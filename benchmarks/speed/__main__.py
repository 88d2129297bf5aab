"""Time every feature through every interface beside its peer: ``make bench``."""

import argparse
import secrets

from benchmarks.speed import calls, docks, processes
from benchmarks.speed.fields import simulated_fields
from benchmarks.speed.timing import HEADER

PARTS = {
    part.__name__: part
    for part in (
        calls.default_recipe,
        calls.quick_methods,
        calls.level_sets,
        calls.scores,
        calls.studies,
        calls.learning,
        calls.stacks,
        processes.commands,
        processes.start_up,
        docks.segment_dock,
        docks.metrics_dock,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: fresh")
    options = parser.parse_args()
    print(f"Seed {options.seed}\n\n{HEADER}")
    fields = simulated_fields(options.seed)
    for name in options.only:
        for row in PARTS[name](fields):
            print(row, flush=True)


if __name__ == "__main__":
    main()
