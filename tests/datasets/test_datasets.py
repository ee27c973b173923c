import hashlib
import io
import json
import runpy
import sys
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from sklearn_setoe.datasets import (
    _alien_eggs,
    _food100,
    _material,
    _odour,
    _reuters,
    fetch_alien_eggs,
    fetch_food100,
    fetch_material,
    fetch_odour,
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
    """Publish files on loopback, in the place of a data set's real source."""
    root = tmp_path / "upstream"
    handler = partial(SimpleHTTPRequestHandler, directory=root)
    monkeypatch.setenv("SETOE_DATA", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish(module, files, *, changed=False):
        pins = {}
        for name, content in files.items():
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content + b" " * changed)
            pins[name] = hashlib.sha256(content).hexdigest()
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setattr(module, "_SOURCE", replace(module._SOURCE, url=url, files=pins))

    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield publish
        server.shutdown()


def test_food100_is_downloaded_once(upstream):
    upstream(_food100, UPSTREAM)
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
    upstream(_food100, UPSTREAM, changed=True)
    with pytest.raises(OSError, match="SHA256"):
        fetch_food100()
    with pytest.raises(OSError, match="is not in"):
        fetch_food100(download_if_missing=False)


def test_all_38_upstream_files_are_pinned():
    assert list(map(len, _food100._SOURCE.files.values())) == [64] * 38


def test_food100_has_its_published_size(food):
    assert (len(food.sets), len(food.triplets)) == (90, 180_275)
    assert len({name for dish in food.sets for name in dish}) == 404
    items = fetch_food100(as_sets=False, download_if_missing=False)
    assert (len(items.comparisons), len(items.triplets)) == (15_320, 250_320)
    assert "Wilber" in food.DESCR


def test_reuters_is_downloaded_and_split(upstream):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("reuters/cats.txt", "test/1 oil gas\ntraining/2 tea\n")
        archive.writestr("reuters/test/1", b"OIL UP\n  Oil rose 3\n      A \xa3 fell.\n  Up.\n")
        archive.writestr("reuters/training/2", "TEA\n")
    upstream(_reuters, {"reuters.zip": packed.getvalue()})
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


def test_material_is_downloaded(upstream):
    train = {"answers": [[0, 1, 2], [1, 2, 3]], "agreement": [[3, 1], [2, 2]]}
    test = {"answers": [[3, 0, 1]], "agreement": [[5, 0]]}
    upstream(_material, dict(zip(_material._SOURCE.files, [train, test], strict=True)))
    data = fetch_material()
    assert (data.train.weights.tolist(), data.train.labels.tolist()) == (
        [3, 1, 2, 2],
        [1, -1] * 2,
    )
    assert data.test.triplets.tolist() == [[3, 0, 1]]
    assert data.comparisons.metadata["is_tied"].tolist() == [False, True, False]


def test_odour_is_downloaded(upstream):
    files = {
        "mixture_smi_definitions_clean.csv": (
            b"Dataset,Mixture Label,length,smi_0,smi_1\nA,1,2,CC,CO\nB,1,1,CN,\nB,2,1,CO,\n"
        ),
        "mixtures_combined.csv": (
            b"Dataset,Mixture 1,Mixture 2,Experimental Values\nB,2.0,1.0,0.5\nA,1.0,1.0,0.1\n"
        ),
    }
    for fold in range(5):
        np.savez(packed := io.BytesIO(), testing=np.flatnonzero(np.array([3, 1]) == fold))
        files[f"splits/random_cv{fold}.npz"] = packed.getvalue()
    assert set(files) == set(_odour._SOURCE.files)
    upstream(_odour, files)
    data = fetch_odour()
    assert data.sets == [["CC", "CO"], ["CN"], ["CO"]]
    assert (data.pairs.tolist(), data.fold.tolist()) == ([[2, 1], [0, 0]], [3, 1])
    assert data.comparisons.triplets.tolist() == [[0, 0, 2, 1]]


EGGS = b"Participant.ID,Center,Left,Right,Answer,Alg.Label\n7,i4,i2,i6,i6,Test\n"


def publish_eggs(upstream, monkeypatch, export):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._responses.csv", "")
        archive.writestr("responses.csv", export)
    upstream(_alien_eggs, {"responses.csv.zip": packed.getvalue()})
    monkeypatch.setattr(_alien_eggs, "_SHA256", hashlib.sha256(EGGS).hexdigest())


def test_alien_eggs_are_downloaded(upstream, monkeypatch):
    publish_eggs(upstream, monkeypatch, EGGS)
    eggs = fetch_alien_eggs()
    assert eggs.comparisons.to_frame().iloc[0].tolist() == [0, "i4", "i6", "i2", "7", True]
    assert list(eggs.path.parent.iterdir()) == [eggs.path]


def test_other_bytes_in_the_zip_of_alien_eggs_are_refused(upstream, monkeypatch):
    publish_eggs(upstream, monkeypatch, EGGS.replace(b"Test", b"Best"))
    with pytest.raises(OSError, match="SHA256"):
        fetch_alien_eggs()
    assert not list((get_data_home() / "alien_eggs").iterdir())


def test_the_others_have_their_published_sizes_and_credit(material, odour, eggs):
    assert (len(material.train), len(material.test)) == (22_801, 3000)
    assert material.test.metadata["is_tied"].sum() == 262
    assert (len(odour.sets), np.bincount(odour.fold).tolist()) == (760, [173] * 5)
    assert (odour.comparisons.summary().n_items, len(eggs.sets)) == (203, 300)
    assert len(eggs.comparisons) == 17_611
    assert all("Credit:" in d.DESCR and "Terms:" in d.DESCR for d in (material, odour, eggs))


def test_data_home(monkeypatch):
    monkeypatch.setenv("SETOE_DATA", "here")
    assert (get_data_home(), get_data_home("there")) == (Path("here"), Path("there"))
    monkeypatch.delenv("SETOE_DATA")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert get_data_home() == Path.home() / ".cache" / "sklearn_setoe"


@pytest.mark.parametrize("has_data", [True, False])
def test_the_demo_prints_an_error_and_draws(has_data, request, tmp_path, monkeypatch, capsys):
    if has_data:
        request.getfixturevalue("food")
    else:
        request.getfixturevalue("upstream")(_food100, UPSTREAM, changed=True)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(sys, "argv", ["demo", str(tmp_path / "map.png")])
    demo = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "plot_dishes.py"))
    printed = capsys.readouterr().out
    assert ("Using simulated answers" in printed) != has_data
    assert f"Held-out error: {demo['error']:.3f}" in printed
    assert demo["error"] < 0.16
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
