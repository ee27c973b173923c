import hypothesis
import numpy as np
import pytest

from sklearn_setoe import SetOrdinalEmbedding
from sklearn_setoe.datasets import (
    fetch_alien_eggs,
    fetch_food100,
    fetch_material,
    fetch_odour,
    fetch_reuters,
    make_set_triplets,
)

hypothesis.settings.register_profile(
    "seeded", derandomize=True, max_examples=30, deadline=None, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def toy():
    """Slightly noisy Wasserstein answers about 80 sets of 20 items."""
    return make_set_triplets(20, 80, 2000, noise=0.1, random_state=0)


@pytest.fixture(scope="session")
def fitted(toy):
    """A model of ``toy``. Do not refit it."""
    return SetOrdinalEmbedding(random_state=0).fit(toy.comparisons)


@pytest.fixture(scope="session")
def membership(toy):
    matrix = np.zeros((80, 20), dtype=int)
    for row, members in enumerate(toy.sets):
        matrix[row, members] = 1
    return matrix


def if_at_home(fetch):
    try:
        return fetch(download_if_missing=False)
    except OSError:
        pytest.skip(f"{fetch.__name__}: not in the data home")


@pytest.fixture(scope="session")
def food():
    return if_at_home(fetch_food100)


@pytest.fixture(scope="session")
def reuters():
    return if_at_home(fetch_reuters)


@pytest.fixture(scope="session")
def odour():
    return if_at_home(fetch_odour)


@pytest.fixture(scope="session")
def material():
    return if_at_home(fetch_material)


@pytest.fixture(scope="session")
def eggs():
    return if_at_home(fetch_alien_eggs)
