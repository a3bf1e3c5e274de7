import sys

from simbouts.cli import main

sys.exit(main())
