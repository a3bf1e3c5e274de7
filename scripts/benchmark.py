"""Print the tables of docs/speed.md.

python scripts/benchmark.py [PART ...]
"""

import argparse
import runpy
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
    # The baseline is the tests' step-by-step version.
    sys.path[:0] = [str(PARTS), str(PARTS.parent.parent)]
    del sys.argv[1:]
    for name in chosen:
        print(f"\n## {name}\n", flush=True)
        runpy.run_path(str(PARTS / f"{name}.py"), run_name="__main__")


if __name__ == "__main__":
    main()
