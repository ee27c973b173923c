"""
Item features and learned weights
=================================

Two simulated studies. In the first, features place items that nobody was asked about.
In the second, a few items dominate every set that they are in. :doc:`/features` has the
figures on real data.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

from sklearn_setoe import SetOrdinalEmbedding, datasets, metrics

rng = np.random.default_rng(0)


def answer(points, rows):
    i, j, k = points[rows.T]
    return np.linalg.norm(i - j, axis=1) < np.linalg.norm(i - k, axis=1)


# %%
# The answers are about the first 60 of 90 items. The rest have only their features.
features = rng.normal(size=(90, 6))
truth = features @ rng.normal(size=(6, 2)) + 0.1 * rng.normal(size=(90, 2))
rows = rng.integers(60, size=(2000, 3))
est = SetOrdinalEmbedding(random_state=0)
est.fit(None, rows, answer(truth, rows), item_features=features)
found = metrics.align(est, truth).to_numpy()

fig, ax = plt.subplots(figsize=(6, 5), layout="constrained")
ax.plot(*np.stack([truth, found]).transpose(2, 0, 1), color="0.6", linewidth=0.8)
ax.scatter(*truth.T, marker="x", s=14, color="0.4", label="true position")
ax.scatter(*found[:60].T, s=18, color="#0072B2", label="compared")
ax.scatter(*found[60:].T, s=18, color="#E69F00", marker="s", label="never compared")
ax.set_aspect("equal", adjustable="datalim")
fig.legend(loc="outside lower center", ncols=3, frameon=False)

# %%
# Five of 50 items weigh ten times more than the others.
sim = datasets.make_set_triplets(50, 500, 15_000, random_state=0)
weights = np.where(np.arange(50) < 5, 10.0, 1.0)
means = np.array([np.average(sim.embedding[s], 0, weights[s]) for s in sim.sets])
train, test = ((sim.sets, part, answer(means, part)) for part in np.split(sim.triplets, [10_000]))
for learn_weights in (False, True):
    est = SetOrdinalEmbedding(learn_weights=learn_weights, random_state=0).fit(*train)
    print(f"{learn_weights=}: held-out error {est.triplet_error(*test):.3f}")

fig, ax = plt.subplots(figsize=(6, 3), layout="constrained")
ax.bar(est.items_, est.item_weights_ / np.median(est.item_weights_))
ax.set(xlabel="item", ylabel="learned weight, over the median")
plt.show()
