"""Time `simbouts import` on generated MED-PC files, at several sizes.

python scripts/benchmarks/recordings.py [FILES ...]     # default: 175 700 2800
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from simbouts import dataset
from simbouts.recordings import write_medpc

EVENTS_IN_A_FILE = 2600
SESSIONS_OF_AN_ANIMAL = 35
TYPES = (dataset.EventType("response"), dataset.EventType("reinforcer"))


def make_files(count: int, folder: Path) -> Path:
    """Write `count` sessions of about an hour, and return their layout."""
    rng = np.random.default_rng(1)
    sessions = []
    for index in range(count):
        animal, day = divmod(index, SESSIONS_OF_AN_ANIMAL)
        time = np.cumsum(rng.geometric(1 / 14, EVENTS_IN_A_FILE)) * 0.1
        sessions.append(
            dataset.Session(
                animal=f"R{animal}",
                number=day + 1,
                time=time,
                event=(rng.random(time.size) < 0.02).astype(int),
                types=TYPES,
                duration=time[-1],
                resolution=0.1,
                clock="rounded",
            )
        )
    return write_medpc(dataset.from_sessions(sessions), folder)


def time_import(folder: Path, layout: Path, out: Path) -> tuple[float, float]:
    """Return the processor seconds and peak megabytes of the whole command."""
    command = [sys.executable, "-m", "simbouts", "import", folder, "--layout", layout, "--out", out]
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The import failed.")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return usage.ru_utime + usage.ru_stime, peak


def main(counts: list[int]) -> None:
    print("files  size (MB)  events  processor (s)  peak memory (MB)")
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "files")
            # In its own process, since a child starts with its parent's peak of memory.
            with ProcessPoolExecutor(1) as pool:
                layout = pool.submit(make_files, count, folder).result()
            size = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
            seconds, peak = time_import(folder, layout, Path(scratch, "all.nc"))
        print(f"{count:5} {size:7.1f} {count * EVENTS_IN_A_FILE:10} {seconds:10.2f} {peak:14.0f}")


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [175, 700, 2800])
