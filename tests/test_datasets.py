import hashlib
import json
import runpy
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sklearn_setoe.datasets import (
    _food100,
    _reuters,
    fetch_food100,
    fetch_reuters,
    get_data_home,
)


def screen(probe, images, near, catch=False):
    def path(letter):
        return f"images/{letter}.jpg"

    return {
        "probe": path(probe),
        "images": list(map(path, images)),
        "near_answer": list(map(path, near)),
        "is_catchtrial": catch,
    }


def recipe(name, *ingredients):
    return {"name": name, "ingredients": [{"name": i, "amount": None} for i in ingredients]}


UPSTREAM = {
    "ingredients.json": {
        "d.jpg": recipe("Crème", "cream", "sugar", "sugar"),
        "b.jpg": None,
        "a.jpg": recipe("Omelette", "egg", "salt"),
        "c.jpg": recipe("Rice", "rice", "salt"),
        "e.jpg": recipe("Air"),
    },
    "raw-json/one_food.json": [
        {
            "worker_id": 77,
            "HIT_screens": [screen("a", "dcb", "c"), screen("a", "ab", "a", True)],
        }
    ],
    "raw-json/two_food.json": [
        {"worker_id": 5, "HIT_screens": [screen("b", "ae", "e")]},
        {"worker_id": 5, "HIT_screens": [screen("d", "ca", "a")]},
    ],
}


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """A folder in the upstream form, served on loopback in the place of the real one."""
    root, lines = tmp_path / "upstream", []
    (root / "raw-json").mkdir(parents=True)
    for name, content in UPSTREAM.items():
        (root / name).write_text(json.dumps(content))
        lines.append(f"{hashlib.sha256((root / name).read_bytes()).hexdigest()}  {name}")
    (tmp_path / "sums").write_text("\n".join(lines))
    handler = partial(SimpleHTTPRequestHandler, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(_food100, "_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(_reuters, "_URL", _food100._URL + "reuters.zip")
        monkeypatch.setattr(_food100, "_CHECKSUMS", tmp_path / "sums")
        monkeypatch.setenv("SETOE_DATA", str(tmp_path / "home"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield root
        server.shutdown()


def test_food100_is_downloaded_once(upstream):
    dishes = fetch_food100()
    assert dishes.sets == [["egg", "salt"], ["rice", "salt"], ["cream", "sugar"]]
    assert dishes.names.tolist() == ["Omelette", "Rice", "Crème"]
    assert dishes.triplets.tolist() == [[0, 1, 2], [2, 0, 1]]
    assert dishes.comparisons.metadata["participant"].tolist() == ["p1", "p2"]

    items = fetch_food100(as_sets=False, download_if_missing=False)
    assert items.sets is None
    assert items.triplets.tolist() == [[0, 2, 1], [0, 2, 3], [1, 4, 0], [3, 0, 2]]
    assert items.comparisons.question.tolist() == [0, 0, 1, 2]


def test_a_changed_download_is_refused_and_leaves_no_cache(upstream):
    (upstream / "raw-json/two_food.json").write_text("[]")
    with pytest.raises(OSError, match="SHA256"):
        fetch_food100()
    with pytest.raises(OSError, match="is not in"):
        fetch_food100(download_if_missing=False)


def test_all_38_upstream_files_are_pinned():
    pinned = [line.split() for line in _food100._CHECKSUMS.read_text().splitlines()]
    assert len({name for sha256, name in pinned if len(sha256) == 64}) == 38


def test_food100_has_its_published_size(food):
    assert (len(food.sets), len(food.triplets)) == (90, 180_275)
    assert len({name for dish in food.sets for name in dish}) == 404
    items = fetch_food100(as_sets=False, download_if_missing=False)
    assert (len(items.comparisons), len(items.triplets)) == (15_320, 250_320)
    assert "Wilber" in food.DESCR


def test_reuters_is_downloaded_and_split(upstream, monkeypatch):
    with zipfile.ZipFile(upstream / "reuters.zip", "w") as archive:
        archive.writestr("reuters/cats.txt", "test/1 oil gas\ntraining/2 tea\n")
        archive.writestr(
            "reuters/test/1", b"OIL UP\n  Oil rose 3\n      A \xa3 fell.\n  Up.\n"
        )
        archive.writestr("reuters/training/2", "TEA\n")
    with pytest.raises(OSError, match="SHA256"):
        fetch_reuters()
    sha256 = hashlib.sha256((upstream / "reuters.zip").read_bytes()).hexdigest()
    monkeypatch.setattr(_reuters, "_SHA256", sha256)
    data = fetch_reuters()
    assert data.sets == [[0, 1], [2]]
    assert data.paragraphs == ["OIL UP Oil rose 3", "A £ fell. Up.", "TEA"]
    assert (data.target.tolist(), data.is_test.tolist()) == (["oil", "tea"], [True, False])
    assert data.categories == [["oil", "gas"], ["tea"]]
    words = fetch_reuters(items="words", download_if_missing=False)
    assert words.sets == [["fell", "oil", "rose", "up"], ["tea"]]


def test_reuters_has_its_published_size(reuters):
    assert (len(reuters.sets), len(reuters.paragraphs)) == (10_788, 60_222)
    assert reuters.is_test.sum() == 3019
    assert len({name for names in reuters.categories for name in names}) == 90


def test_data_home(monkeypatch):
    monkeypatch.setenv("SETOE_DATA", "here")
    assert (get_data_home(), get_data_home("there")) == (Path("here"), Path("there"))
    monkeypatch.delenv("SETOE_DATA")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert get_data_home() == Path.home() / ".cache" / "sklearn_setoe"


@pytest.mark.parametrize("has_data", [True, False])
def test_the_demo_prints_an_error_and_draws(
    has_data, request, tmp_path, monkeypatch, capsys
):
    if has_data:
        request.getfixturevalue("food")
    else:
        (request.getfixturevalue("upstream") / "ingredients.json").write_text("gone")
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(sys, "argv", ["demo", str(tmp_path / "map.png")])
    demo = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "plot_dishes.py"))
    printed = capsys.readouterr().out
    assert ("Using simulated answers" in printed) != has_data
    assert f"Held-out error: {demo['error']:.3f}" in printed
    assert demo["error"] < 0.16
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
