"""A saved model reopens as it was, in this release and in every later one."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from sklearn_setoe import (
    PAPER_PARAMS,
    CentroidBaseline,
    Comparisons,
    SetOrdinalEmbedding,
    SetOrdinalEmbeddingCV,
    load,
)

FORMAT_1, FORMAT_2 = (Path(__file__).parents[1] / f"format_{n}" for n in (1, 2))
NAMES = [f"é$_{i}" for i in range(22)]
FEATURES = pd.DataFrame(np.random.default_rng(0).normal(size=(22, 3)), NAMES, ["a", "b", "c"])
MODELS = {
    "table": SetOrdinalEmbedding(C=np.float32(2), output="gaussian", device=torch.device("cpu")),
    "baseline": CentroidBaseline(np.int64(3), pooling="max", loss="student"),
    "paper": SetOrdinalEmbedding(**PAPER_PARAMS).set_params(hidden_size=4, tol=1.0),
    "linear": SetOrdinalEmbedding(encoder="linear", learn_weights=True),
    "mlp": SetOrdinalEmbedding(encoder="mlp", hidden_size=4, variance="item"),
}


def fit(kind, toy):
    est = MODELS[kind].set_params(random_state=0)
    features = FEATURES[:21] if kind in ("linear", "mlp") else None
    sets = [[NAMES[i] for i in members] for members in toy.sets]
    return est.fit(sets, toy.triplets, toy.labels, item_features=features)


def predictions(est):
    sets, more = [NAMES[:3], NAMES[3:4], NAMES[4:9], NAMES[18:20]], {}
    if "é$_20" in est.items_:  # it was fitted with features
        sets, more = [*sets, NAMES[19:]], {"item_features": FEATURES[21:]}
    return [
        est.transform(sets, **more).tolist(),
        est.pairwise_distances(sets, **more).tolist(),
        est.predict_triplets_proba(sets, [[0, 1, 2], [3, 2, 1]], **more).tolist(),
    ]


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_reopens_identical_and_can_go_on(toy, tmp_path, kind):
    est = fit(kind, toy)
    est.save(tmp_path / "model")
    opened = load(str(tmp_path / "model"))
    assert type(opened) is type(est)
    assert predictions(opened) == predictions(est)
    assert opened.get_params() == est.get_params() | {"device": str(est.device)}
    assert vars(opened).keys() == vars(est).keys()
    for name in filter(lambda name: name.endswith("_"), vars(est)):
        assert_array_equal(getattr(opened, name), getattr(est, name))

    sets = [[NAMES[i] for i in members] for members in toy.sets]
    more = sets, np.vstack([toy.triplets, [0, 1, 2]]), [*toy.labels, 1]
    features = FEATURES if kind in ("linear", "mlp") else None
    first, second = (
        e.set_params(warm_start=True).fit(*more, item_features=features).embedding_
        for e in (pickle.loads(pickle.dumps(est)), opened)
    )
    assert_array_equal(first, second)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2], ids=["format 1", "format 2"])
def test_stored_files_open(folder, kind):
    expected = json.loads((folder / "predictions.json").read_text())[kind]
    for found, values in zip(predictions(load(folder / f"{kind}.setoe")), expected, strict=True):
        assert_allclose(found, values, rtol=1e-9, atol=1e-9)


def test_stored_participants_ratings_and_cooccurrence_open():
    expected = json.loads((FORMAT_2 / "predictions.json").read_text())
    people, co = (load(FORMAT_2 / f"{kind}.setoe") for kind in ("people", "cooccurrence"))
    assert_allclose(people.transform(None, participant="b"), expected["person"], atol=1e-9)
    assert_allclose(people.participant_lapse_, expected["lapse"])
    assert_allclose(people.predict_ratings(None, [[0, 1]], interval=0.9), expected["ratings"])
    assert_allclose(co.transform([[0, 1], [2]]), expected["cooccurrence"], atol=1e-9)


def test_how_input_was_read_is_kept(toy, membership, tmp_path):
    frame = pd.DataFrame(membership, columns=NAMES[:20])
    y = (toy.means[:, 0] * 2).round()
    est = SetOrdinalEmbedding(target_type="continuous", random_state=np.random.RandomState(0))
    est.fit(frame, y).save(tmp_path / "model")
    opened = load(tmp_path / "model")
    assert opened.score(frame, y) == est.score(frame, y)
    assert_array_equal(opened.transform(frame[NAMES[19::-1]]), est.transform(frame))
    assert_array_equal(opened.transform(membership), est.transform(frame))


def test_a_stored_model_keeps_the_integer_items_of_its_frame(tmp_path):
    opened = load(FORMAT_1 / "frame.setoe")
    frame = pd.DataFrame([[1, 1, 0], [0, 1, 1], [0, 0, 1]], columns=["salt", "egg", "rice"])
    salt, egg, rice = opened.embedding_.astype(float)
    assert opened.items_.tolist() == [0, 1, 2]
    backward = Comparisons(frame.iloc[:, ::-1], [[0, 1, 2], [2, 1, 0]])
    for sets in (frame, frame.to_numpy(), [[0, 1], [1, 2], [2]], backward.sets, backward):
        assert_allclose(opened.transform(sets), [(salt + egg) / 2, (egg + rice) / 2, rice])

    opened.set_params(warm_start=True).fit(backward).save(tmp_path / "model")
    again = load(tmp_path / "model")
    assert_allclose(again.transform(frame)[2], again.embedding_[2])
    with pytest.raises(ValueError, match="cannot take on the item 'jam'"):
        again.fit(frame.assign(jam=1), [[0, 1, 2]])


def test_a_search_saves_its_best_and_a_gpu_is_not_needed(toy, tmp_path):
    search = SetOrdinalEmbeddingCV({"dim": [2]}, cv=2).fit(toy.comparisons)
    search.best_estimator_.set_params(device="cuda:7")
    search.save(tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").transform(toy.sets), search.transform(toy.sets))


def test_a_failed_save_keeps_the_old_file(fitted, tmp_path, monkeypatch):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    path.chmod(0o600)
    with pytest.raises(NotFittedError):
        SetOrdinalEmbedding().save(path)
    with pytest.raises(FileNotFoundError, match="nowhere/model"):
        fitted.save(tmp_path / "nowhere" / "model")

    def full(*args, **kwargs):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(np, "save", full)
        with pytest.raises(OSError, match="No space"):
            fitted.save(path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")
    fitted.save(path)
    assert path.stat().st_mode & 0o777 == 0o600


def rewritten(target, change=dict, **arrays):
    with zipfile.ZipFile(FORMAT_1 / "table.setoe") as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            if name == "model.json":
                new.writestr(name, json.dumps(change(json.loads(old.read(name)))))
            elif name[:-4] in arrays:
                with new.open(name, "w") as entry:
                    np.save(entry, arrays[name[:-4]])
            else:
                new.writestr(name, old.read(name))
    return target


def test_cut_damaged_and_foreign_files_are_named(fitted, tmp_path):
    whole, path = (FORMAT_1 / "table.setoe").read_bytes(), tmp_path / "model.npz"
    at = whole.index(b"NUMPY") + 200
    contents = [whole[:n] for n in range(0, len(whole), 97)]
    contents += [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :],
        pickle.dumps(fitted),
        b"a,b",
    ]
    np.savez(path, embedding=np.zeros(3))
    for content in [path.read_bytes(), *contents]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"model\.npz is not a model that save\(\) wrote"):
            load(path)
    with pytest.raises(ValueError, match="do not agree on the number of items"):
        load(rewritten(path, known=np.ones(3, dtype=bool)))
    with pytest.raises(ValueError, match="allow_pickle=False"):
        load(rewritten(path, known=np.array([None])))
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "missing")


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ValueError, match=r"has format 3, .* Upgrade"):
        load(rewritten(tmp_path / "model", lambda header: header | {"version": 3}))


def test_to_frame_gives_items_by_name(toy):
    est = fit("baseline", toy)
    frame = est.to_frame()
    assert frame.columns.tolist() == ["dim_0", "dim_1", "dim_2"]
    assert_array_equal(frame.loc[["é$_10"]], est.transform([["é$_10"]]))
    frame.iloc[:] = 0
    assert est.embedding_.any()
