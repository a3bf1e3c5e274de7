"""Print the tables of docs/speed.md.

python scripts/benchmark.py [PART ...]
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

PARTS = Path(__file__).parent / "benchmarks"


def main() -> None:
    names = sorted(file.stem for file in PARTS.glob("*.py") if file.stem != "timing")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(names)}")
    chosen = parser.parse_args().parts or names
    if unknown := set(chosen) - set(names):
        parser.error(f"unknown part {unknown.pop()}; choose from {', '.join(names)}")
    # The baseline is the tests' step-by-step version. Each part has its own process, since a peak
    # of memory is inherited.
    environment = os.environ | {"PYTHONPATH": str(PARTS.parent.parent)}
    for name in chosen:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, PARTS / f"{name}.py"], env=environment, check=True)


if __name__ == "__main__":
    main()
