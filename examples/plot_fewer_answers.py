"""
Fewer answers, and how sure they make us
========================================

A survey in rounds: fit, choose the next questions, ask them. The participants are
simulated, and a little noisy. :doc:`/asking` has the figures over several seeds.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, datasets, metrics
from sklearn_setoe.active import select_triplets
from sklearn_setoe.plotting import EmbeddingDisplay
from sklearn_setoe.uncertainty import item_covariances

sim = datasets.make_set_triplets(40, 40, 30_000, set_size=1, random_state=0)
test, rng = sim.comparisons[10_000:], np.random.default_rng(0)


def ask(rows):
    i, j, k = sim.embedding[rows.T]
    gaps = np.linalg.norm(i - k, axis=1) - np.linalg.norm(i - j, axis=1)
    return Comparisons(sim.sets, rows, gaps + 0.1 * rng.logistic(size=len(rows)) > 0)


# %%
# Start with random questions, then let the model choose.
data = ask(sim.triplets[:300])
est = SetOrdinalEmbedding(warm_start=True, random_state=0).fit(data)
chosen = {len(data): est.triplet_error(test)}
while len(data) < 2000:
    data += ask(select_triplets(est, data, 100, random_state=rng))
    chosen[len(data)] = est.fit(data).triplet_error(test)

everything = ask(sim.triplets[:10_000])
at_random = {
    n: SetOrdinalEmbedding(random_state=0).fit(everything[:n]).triplet_error(test)
    for n in (300, 600, 1200, 2500, 5000, 10_000)
}
fig, ax = plt.subplots(figsize=(6, 4), layout="constrained")
for name, errors in [("chosen", chosen), ("random", at_random)]:
    ax.loglog(list(errors), list(errors.values()), "o-", markersize=3, label=name)
ax.set(xlabel="answers", ylabel="error on new questions")
ax.legend()

# %%
# After 1,000 random answers, each item should lie in its dashed region nine times in ten.
early = SetOrdinalEmbedding(random_state=0).fit(everything[:1000])
display = EmbeddingDisplay.from_estimator(
    early, item_covariances=item_covariances(early, everything[:1000]), max_labels=0
)
truth = metrics.align(sim.embedding, early)
display.ax_.scatter(*truth.T.to_numpy(), marker="x", s=16, color="#D55E00", label="true position")
display.add_legend()
plt.show()
