"""What each split measures, how often the true dimension is found, and what answers buy."""

import warnings

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, cross_val_score

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, SetOrdinalEmbeddingCV, datasets
from sklearn_setoe.metrics import triplet_budget
from sklearn_setoe.model_selection import QuestionKFold, SetKFold

from ._common import show


def error(data: Comparisons, cv: object, groups: object = None, dim: int = 8) -> str:
    est = SetOrdinalEmbedding(dim, random_state=0)
    return f"{1 - cross_val_score(est, data, cv=cv, groups=groups).mean():.3f}"


def bare(data: Comparisons) -> Comparisons:
    return Comparisons(data.sets, data.triplets, data.labels)


def splits() -> None:
    shuffled = KFold(5, shuffle=True, random_state=0)
    screens = datasets.fetch_food100(as_sets=False).comparisons
    order = np.random.default_rng(0).permutation(len(screens))
    few, others = screens[order[:400]], screens[order[400:]]
    fresh = SetOrdinalEmbedding(8, random_state=0).fit(few).triplet_error(others)
    rows = bare(few)[np.random.default_rng(0).permutation(len(few.triplets))]
    dishes = datasets.fetch_food100().comparisons
    eggs = datasets.fetch_alien_eggs().comparisons
    people = GroupKFold(5), eggs.metadata["participant"]
    table = [
        ["400 screens of Food-100", "shuffled triplets", error(rows, shuffled)],
        ["", "QuestionKFold", error(few, QuestionKFold())],
        ["", "the screens that were left over", f"{fresh:.3f}"],
        ["Alien eggs", "QuestionKFold", error(eggs, QuestionKFold())],
        ["", "GroupKFold by participant", error(eggs, *people)],
        ["Dishes", "QuestionKFold", error(dishes, QuestionKFold())],
        ["", "SetKFold", error(bare(dishes), SetKFold())],
    ]
    show(["Data", "Held out by", "Error"], [[a or '"', b, c] for a, b, c in table])


def true_dimension() -> None:
    studies = {
        "50 items, noise 0.3": {"n_items": 50, "n_sets": 50, "set_size": 1, "noise": 0.3},
        "30 items in 200 sets, noise 0.1": {"n_items": 30, "n_sets": 200, "noise": 0.1},
    }

    def found(study: dict, dim: int, seed: int) -> bool:
        sim = datasets.make_set_triplets(n_triplets=5000, dim=dim, random_state=seed, **study)
        search = SetOrdinalEmbeddingCV(random_state=seed).fit(sim.comparisons)
        return search.best_params_["dim"] == dim

    dims = 1, 2, 3, 5
    table = [
        [name, *(sum(found(study, dim, seed) for seed in range(10)) for dim in dims)]
        for name, study in studies.items()
    ]
    show(["Found, of 10", *(f"dim {dim}" for dim in dims)], table)


def budgets() -> None:
    def excess(p: float, noise: float, seed: int) -> float:
        n = triplet_budget(100, 2, p)
        sim = datasets.make_set_triplets(100, 100, n, set_size=1, noise=noise, random_state=seed)
        est = SetOrdinalEmbedding(random_state=seed).fit(sim.comparisons)
        exact = datasets.make_set_triplets(100, 100, 20_000, set_size=1, random_state=seed)
        return est.triplet_error(exact.comparisons)

    factors = 1, 2, 4, 8, 16
    table = [
        [noise, *(f"{np.mean([excess(p, noise, s) for s in range(5)]):.3f}" for p in factors)]
        for noise in (0, 0.3, 1)
    ]
    show(["Noise", *(f"p = {p}" for p in factors)], table)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    budgets()
    true_dimension()
    splits()
