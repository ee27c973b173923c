"""
Mixtures of odours
==================

How different do two mixtures of molecules smell? The distances were measured by
Snitz et al. (2013), Bushdid et al. (2014) and Ravia et al. (2020), and compiled for
POMMix. The model is told only which molecules each mixture holds, and nothing of their
chemistry. :doc:`/benchmarks` has the figure over several seeds.
"""

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.utils import Bunch

from sklearn_setoe import CentroidBaseline, Comparisons, SetOrdinalEmbedding, UnknownItemWarning
from sklearn_setoe.datasets import fetch_odour, make_set_triplets
from sklearn_setoe.metrics import wasserstein_distance
from sklearn_setoe.plotting import EmbeddingDisplay

try:
    source, odour = "Odour mixtures", fetch_odour()
except OSError as error:
    print(f"The odours could not be fetched ({error}). Using simulated ratings instead.")
    sim, rng = make_set_triplets(40, 300, 600, random_state=0), np.random.default_rng(0)
    i, j, _ = sim.triplets.T
    true = wasserstein_distance(sim.means[i], sim.variances[i], sim.means[j], sim.variances[j])
    source, odour = "Simulated ratings", Bunch(sets=sim.sets, pairs=sim.triplets[:, :2])
    odour.update(distances=true + rng.normal(scale=0.2, size=600), fold=np.arange(600) % 5)

# %%
# A row is a rated pair. Only the order of the ratings is used, and a fold compares
# only its own rows.
data = Comparisons.from_distances(odour.sets, odour.pairs, odour.distances)
print(data)

# %%
# Predict each fold's distances from the other four.
warnings.simplefilter("ignore", UnknownItemWarning)  # some molecules are in one fold only
fig, axes = plt.subplots(1, 2, figsize=(9, 4.2), sharey=True, layout="constrained")
fig.suptitle(f"{source}: held-out pairs")
axes[0].set_ylabel("rated distance")
for model, ax in zip([SetOrdinalEmbedding, CentroidBaseline], axes, strict=True):
    correlations = []
    for fold in range(5):
        test = odour.fold == fold
        est = model(dim=16, random_state=0).fit(data[~test])
        first, second = odour.pairs[test].T
        predicted = est.pairwise_distances(odour.sets)[first, second]
        correlations.append(np.corrcoef(predicted, odour.distances[test])[0, 1])
        ax.scatter(predicted / predicted.mean(), odour.distances[test], s=9, c="C0", alpha=0.5)
    title = f"{model.__name__}: Pearson r {np.mean(correlations):.2f}"
    ax.set(title=title, xlabel="model's distance, relative to its fold's mean")
    print(title)

# %%
# Thirteen mixtures in two dimensions. Their molecules lie farther apart than their centroids,
# so the map zooms in and shrinks the ellipses, as its legend says.
est = SetOrdinalEmbedding(dim=2, random_state=0).fit(data)
shown = {f"mixture {i}": odour.sets[i] for i in range(13)}
EmbeddingDisplay.from_estimator(est, shown, item_names=[None] * len(est.items_))
plt.show()
