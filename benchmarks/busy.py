"""Fits while other programs keep every core busy, beside the same fits on an idle machine."""

import os
import subprocess
import sys
from functools import partial

from ._common import show, timed
from .workloads import WORK

NAMES = [
    "50 items in 200 sets, 2,000 answers",
    "The dishes",
    "10,000 items, 2 million",
    "20,000 items in 100,000 sets, 2 million",
    "30,000 sets in 20 classes",
]


def main() -> None:
    rows = []
    for name in NAMES:
        try:
            est, arguments, _ = WORK[name]()
        except OSError as missing:
            print(f"Skipped {name}: {missing}")
            continue
        fit = partial(est.set_params(device="cpu", random_state=0).fit, *arguments)
        idle = min(timed(fit)[1] for _ in range(2))
        command = [
            sys.executable,
            "-c",
            "import time\nend = time.time() + 300\nwhile time.time() < end: pass",
        ]
        others = [subprocess.Popen(command) for _ in range(os.cpu_count() or 1)]
        try:
            busy = max(timed(fit)[1] for _ in range(2))
        finally:
            for other in others:
                other.kill()
                other.wait()
        rows.append([name, f"{idle:.2f}", f"{busy:.2f}", f"{busy / idle:.1f}"])
    show(["Work", "Seconds, idle", "Busy", "Ratio"], rows)


if __name__ == "__main__":
    main()
