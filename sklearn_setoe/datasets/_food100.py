"""Crowd judgements of which dishes taste alike."""

from __future__ import annotations

import json
import os
import tempfile
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .._data.comparisons import Comparisons
from ._home import Source

_CHECKSUMS = (files(__package__) / "food100.sha256").read_text("utf-8").splitlines()
_SOURCE = Source(
    "food100",
    "https://raw.githubusercontent.com/mperrot/AddS-Clustering/"
    "40c7658248c749dce9639c3eef3d9e9215d875b4/resources/food/",
    {path: sha256 for sha256, path in map(str.split, _CHECKSUMS)},
)
_CACHE = ("items.txt", "dishes.json", "screens.csv.gz")

_DESCR = """\
Food-100: which dishes taste alike?

Crowd workers saw a dish beside a grid of 2 to 16 others, and picked the 1, 2 or 4
that taste most like it. One such screen is one question: each dish picked is
closer to the anchor than each dish not picked. Catch trials are left out. The
ingredients of 90 of the 100 dishes are known.

Credit: M. Wilber, I. Kwak and S. Belongie, "Cost-Effective HITs for Relative
Similarity Comparisons", HCOMP 2014.
Source: the copy in github.com/mperrot/AddS-Clustering, resources/food.
Terms: educational use.
"""


def fetch_food100(
    *,
    as_sets: bool = True,
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
) -> Bunch:
    """Load people's answers about which dishes taste alike.

    Collected by Wilber, Kwak and Belongie (HCOMP 2014), for educational use. The
    first call downloads 22 MB.

    Parameters
    ----------
    as_sets : bool, default=True
        If True, the 90 dishes whose ingredients are known, as sets of those, and
        the 180,275 triplets among them. If False, all 100 dishes as single items
        (``sets`` is None) and all 250,320 triplets.
    data_home : path, default=None
        Where the data is kept; see :func:`get_data_home`.
    download_if_missing : bool, default=True
        If False, raise ``OSError`` instead of downloading.

    Returns
    -------
    Bunch
        ``comparisons`` is a :class:`~sklearn_setoe.Comparisons` with one question
        for each screen and the metadata ``participant``; split this, so that no
        screen is cut in two. ``sets``, ``triplets`` and ``labels`` are its parts,
        ``names`` the dishes' names ("" where unknown), ``DESCR`` credit and terms.

    Raises
    ------
    OSError
        If the data is neither there nor can be downloaded.
    """
    folder = _SOURCE.folder(data_home, download_if_missing, (_CACHE, _download))
    lines = (folder / "items.txt").read_text("utf-8").splitlines()
    names = np.array([line.partition("\t")[2] for line in lines], dtype=object)
    screens = np.loadtxt(folder / "screens.csv.gz", dtype=str, delimiter=",", skiprows=1, ndmin=2)
    anchors = screens[:, 4].astype(int)
    near, far = ([list(map(int, cell.split())) for cell in side] for side in screens.T[5:].tolist())
    sets, kept = None, list(range(len(screens)))
    if as_sets:
        dishes = json.loads((folder / "dishes.json").read_bytes())
        row = {dish: number for number, dish in enumerate(sorted(map(int, dishes)))}
        sets, names = [dishes[str(dish)] for dish in row], names[list(row)]
        anchors = np.array([row.get(dish, -1) for dish in anchors])
        near, far = (
            [[row[d] for d in shown if d in row] for shown in side] for side in (near, far)
        )
        kept = [i for i in kept if anchors[i] >= 0 and near[i] and far[i]]
    data = Comparisons.from_selections(
        sets,
        anchors[kept],
        [near[i] for i in kept],
        [far[i] for i in kept],
        metadata={"participant": screens[kept, 3]},
    )
    return Bunch(
        comparisons=data,
        sets=sets,
        triplets=data.triplets,
        labels=data.labels,
        names=names,
        DESCR=_DESCR,
    )


def _download(folder: Path) -> None:
    """Fetch the pinned files, and write what they hold to the cache."""
    contents = {
        path.stem.removesuffix("_food"): json.loads(path.read_bytes())
        for path in _SOURCE.download(folder / "upstream")
    }
    recipes = {image: r or {} for image, r in sorted(contents.pop("ingredients").items())}

    # Each file appears whole or not at all, so an interrupt leaves no bad cache.
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        _write_dishes(Path(staging), recipes)
        _write_screens(Path(staging), list(recipes), contents)
        for name in _CACHE:
            os.replace(Path(staging, name), folder / name)


def _write_dishes(folder: Path, recipes: dict[str, Any]) -> None:
    names = (
        f"{PurePosixPath(image).stem}\t{recipe.get('name', '')}\n"
        for image, recipe in recipes.items()
    )
    (folder / "items.txt").write_text("".join(names), "utf-8")
    dishes = {
        dish: list(dict.fromkeys(ingredient["name"] for ingredient in listed))
        for dish, recipe in enumerate(recipes.values())
        if (listed := recipe.get("ingredients"))
    }
    (folder / "dishes.json").write_text(json.dumps(dishes), "utf-8")


def _write_screens(folder: Path, images: list[str], runs: dict[str, Any]) -> None:
    dish = {f"images/{image}": number for number, image in enumerate(images)}
    workers: dict[Any, str] = {}
    lines = ["screen,run,hit,worker,anchor,near,far"]
    hits = ((run, hit) for run, run_hits in runs.items() for hit in run_hits)
    for number, (run, hit) in enumerate(hits):
        worker = workers.setdefault(hit["worker_id"], f"p{len(workers) + 1}")
        for screen in hit["HIT_screens"]:
            if screen["is_catchtrial"]:
                continue
            near = {dish[image] for image in screen["near_answer"]}
            far = {dish[image] for image in screen["images"]} - near
            sides = ",".join(" ".join(map(str, sorted(side))) for side in (near, far))
            anchor = dish[screen["probe"]]
            lines.append(f"{len(lines) - 1},{run},{number},{worker},{anchor},{sides}")
    np.savetxt(folder / "screens.csv.gz", lines, fmt="%s")
