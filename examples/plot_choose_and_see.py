"""
Choose a dimension, and look at the result
==========================================

How many dimensions do the answers need, would more answers help, and what does the
model look like? The answers here are simulated in three dimensions, and each question
is put to 15 people, so that their disagreement shows how low the error can go.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.special import expit

from sklearn_setoe import Comparisons, SetOrdinalEmbeddingCV, datasets, plotting

sim = datasets.make_set_triplets(30, 150, 2000, dim=3, set_size=(2, 4), random_state=0)
i, j, k = np.hstack([sim.means, np.sqrt(sim.variances)])[sim.triplets.T]
gaps = np.linalg.norm(i - k, axis=1) - np.linalg.norm(i - j, axis=1)
for_j = np.random.default_rng(0).binomial(15, expit(gaps / 0.25))
data = Comparisons.from_votes(sim.sets, sim.triplets, np.column_stack([for_j, 15 - for_j]))

search = SetOrdinalEmbeddingCV({"dim": [1, 2, 3, 4, 6]}, random_state=0).fit(data)
print(search.best_params_)

# %%
# The held-out error stops falling at the true dimension, and levels off with more
# questions. The noise ceiling is the error that people's disagreement leaves to any model.
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
plotting.error_by_dim(search.best_estimator_, data, [1, 2, 3, 4, 6], ax=left)
plotting.error_by_answers(search.best_estimator_, data, ax=right)

# %%
# The items, and eight of the sets with their spreads, on the two principal axes.
shown = sim.sets[:8]
plotting.EmbeddingDisplay.from_estimator(
    search,
    shown,
    set_names=["+".join(map(str, members)) for members in shown],
    set_colors=[f"{len(members)} items" for members in shown],
)
plt.show()
