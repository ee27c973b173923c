"""
Predicted ratings, with intervals
=================================

After a fit to rated pairs, the model predicts the rating itself. These are perceived distances
between mixtures of molecules, measured by Snitz et al. (2013), Bushdid et al. (2014) and Ravia et
al. (2020), and compiled for POMMix. See :doc:`/ratings`.
"""

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np

from sklearn_setoe import Comparisons, SetOrdinalEmbedding, UnknownItemWarning
from sklearn_setoe.datasets import fetch_odour, make_set_triplets

try:
    source, odour = "Odour mixtures", fetch_odour()
    sets, pairs, rated, test = odour.sets, odour.pairs, odour.distances, odour.fold == 0
except OSError as error:
    print(f"The odours could not be fetched ({error}). Using simulated ratings instead.")
    source, sim = "Simulated ratings", make_set_triplets(40, 300, 800, random_state=0)
    sets, pairs, test = sim.sets, sim.triplets[:, :2], np.arange(800) % 5 == 0
    apart = np.linalg.norm(np.subtract(*sim.means[pairs.T]), axis=1)
    rated = np.random.default_rng(0).normal(np.tanh(apart), 0.1)

warnings.simplefilter("ignore", UnknownItemWarning)  # some molecules are in test pairs only
data = Comparisons.from_distances(sets, pairs, rated)
est = SetOrdinalEmbedding(dim=16, random_state=0).fit(data[~test])
ratings, lower, upper = est.predict_ratings(sets, pairs[test], interval=0.9)

# %%
# About nine in ten of the held-out ratings should lie in the band.
truth, order = rated[test], np.argsort(ratings)
covered = np.mean((lower <= truth) & (truth <= upper))
fig, ax = plt.subplots(layout="constrained")
ax.fill_between(ratings[order], lower[order], upper[order], alpha=0.2, label="90% interval")
ax.scatter(ratings, truth, s=12, label="held-out pair")
title = f"{source}: r {np.corrcoef(ratings, truth)[0, 1]:.2f}, {covered:.0%} in the interval"
ax.set(title=title, xlabel="predicted rating", ylabel="rating")
ax.legend()
plt.show()
