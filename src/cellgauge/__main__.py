"""Run the command as ``python -m cellgauge``."""

from cellgauge.cli.app import main

if __name__ == "__main__":
    main()
