"""The checkout beside a named commit: time, held-out error and memory, in one run."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from run import ROOT

from ._common import show
from .workloads import LONG_WORK, WORK


def measure(package: Path, name: str, device: str) -> dict[str, float]:
    command = [sys.executable, Path(__file__).with_name("workloads.py"), name, device]
    environment = os.environ | {"PYTHONPATH": str(package)}
    found: dict[str, float] = json.loads(subprocess.check_output(command, env=environment))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", nargs="+", choices=WORK | LONG_WORK, default=list(WORK))
    args, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(
            ["git", "archive", args.commit, "sklearn_setoe"], cwd=ROOT
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for name in args.only:
            try:
                old, new = (measure(path, name, args.device) for path in (Path(folder), ROOT))
            except subprocess.CalledProcessError:
                print(f"Skipped {name}.")
                continue
            faster, memory = old["seconds"] / new["seconds"], new["megabytes"] / old["megabytes"]
            errors = f"{new['error']:.4f}", f"{new['error'] - old['error']:+.4f}"
            rows.append([name, f"{new['seconds']:.3g}", f"{faster:.1f}", *errors, f"{memory:.2f}"])
            print(*rows[-1], sep="; ", file=sys.stderr)
    show(["Work", "Seconds", "Times faster", "Error", "Change", "Peak memory"], rows)


if __name__ == "__main__":
    main()
