"""Rebuild the tables and figures of both papers, and write them into docs/papers.md."""

import argparse

from benchmarks.papers import dima, gharipour, page, splitters
from cellgauge import InputError

PARTS = {
    "accuracy": "one method and splitter against Gharipour & Liew's own results",
    "splitters": "the merges that each splitter cures, given the true foreground",
    "gharipour": "Gharipour & Liew's Tables 1 to 6",
    "dima": "Dima's Table 2 and Figures 4 to 9",
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.papers",
        description=__doc__,
        epilog="\n".join(f"{name:10} {what}" for name, what in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="those below; all by default")
    parser.add_argument("--method", help="run the accuracy part with this method (llbwip)")
    parser.add_argument("--split", help="run the accuracy part with this splitter (geodesic)")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth image")
    parser.add_argument("--print-only", action="store_true", help="leave the docs as they are")
    options = parser.parse_args(arguments)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    if options.every < 1:
        parser.error("--every must be at least 1")

    has_recipe, every = bool(options.method or options.split), options.every
    recipe = options.method or "llbwip", options.split or "geodesic"
    run = {
        "accuracy": lambda: gharipour.accuracy(*recipe, every),
        "splitters": lambda: splitters.rebuild(every),
        "gharipour": lambda: gharipour.rebuild(every),
        "dima": lambda: dima.rebuild(every),
    }
    for part in options.parts or (["accuracy"] if has_recipe else PARTS):
        try:
            results = run[part]()
        except InputError as error:
            parser.error(str(error))
        page.show(results)
        # The page describes whole sets and the default recipe, so other runs only print.
        if not (options.print_only or has_recipe or every > 1):
            page.write(results)


if __name__ == "__main__":
    main()
