"""The same as `simbouts run`."""

import sys

from simbouts.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
