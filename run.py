"""Set up a virtual environment in this checkout, then run the demo or the tests.

    python3 run.py demo    fit the dishes, print the error, write dishes.png
    python3 run.py test    run the tests

The environment is .venv, or the folder that SETOE_VENV names.
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TESTED_TORCH = "torch==2.13.0"
JOBS = {
    "demo": ("plot", ["examples/plot_dishes.py", "dishes.png"]),
    "test": ("test", ["-m", "pytest"]),
}


def environment(folder: Path, *requirements: str) -> Path:
    """Make a venv if there is none, install into it in order, and return its Python."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    for requirement in requirements:
        print(f"Installing {requirement} into {folder}", file=sys.stderr)
        install = [python, "-m", "pip", "install", "--quiet", *requirement.split()]
        subprocess.run(install, cwd=ROOT, check=True)
    return python


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=JOBS)
    extra, arguments = JOBS[parser.parse_args().job]
    folder = Path(os.environ.get("SETOE_VENV") or ROOT / ".venv").resolve()
    python = environment(folder, TESTED_TORCH, f"--editable .[{extra}]")
    sys.exit(subprocess.run([python, *arguments], cwd=ROOT).returncode)
