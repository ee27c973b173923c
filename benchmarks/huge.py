"""A million items and 100 million noisy triplets with labels, read from a memory map."""

import argparse
import signal
import tempfile
import time
from pathlib import Path

import numpy as np

from sklearn_setoe import SetOrdinalEmbedding, metrics

from ._common import in_fresh_process, megabytes, show, timed

PART = 1_000_000


def simulate(folder: Path, n_items: int, n_parts: int) -> None:
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(n_items, 2))
    shape = ((n_parts + 1) * PART, 3)
    rows = np.lib.format.open_memmap(folder / "rows.npy", "w+", np.int32, shape)
    labels = []
    for part in np.split(rows, n_parts + 1):
        part[:] = rng.integers(n_items, size=(PART, 3))
        i, j, k = truth[part.T]
        gaps = np.linalg.norm(i - k, axis=1) - np.linalg.norm(i - j, axis=1)
        labels.append(gaps + 0.1 * rng.logistic(size=PART) > 0)
    np.savez(folder / "rest.npz", labels=np.concatenate(labels), truth=truth)


def fit(folder: Path, device: str) -> list[str]:
    rows, rest = np.load(folder / "rows.npy", mmap_mode="r"), np.load(folder / "rest.npz")
    labels = rest["labels"]
    est = SetOrdinalEmbedding(device=device, random_state=0)
    heard = [time.perf_counter()]  # Python handles this signal when it would handle Ctrl-C
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    _, seconds = timed(est.fit, None, rows[PART:], labels[PART:])
    signal.setitimer(signal.ITIMER_REAL, 0)
    peak = megabytes("VmHWM") * 2**20 / 1e9
    errors = (
        metrics.triplet_error(points, rows[:PART], labels[:PART])
        for points in (est.embedding_, rest["truth"])
    )
    return [
        f"{seconds:.0f}",
        f"{peak:.1f}",
        f"{np.diff(heard).max():.2f}",
        *(f"{error:.4f}" for error in errors),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=100, help="of triplets")
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        in_fresh_process(simulate, Path(name), 10_000 * args.millions, args.millions)
        row = in_fresh_process(fit, Path(name), args.device)
    show(["Seconds", "Peak GB", "Longest wait for Ctrl-C", "Our error", "The truth's"], [row])


if __name__ == "__main__":
    main()
