"""
A map of dishes and their ingredients
=====================================

People picked, from a grid of dishes, those that taste most like another one
(Wilber, Kwak and Belongie, HCOMP 2014). Each dish is given to the model only as
a set of ingredients, so it learns where the *ingredients* lie, though nobody was
asked about one.
"""

# %%
# Load the answers. Each screen is one question, and the split keeps it whole.
import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import train_test_split

from sklearn_setoe import CentroidBaseline, SetOrdinalEmbedding
from sklearn_setoe.datasets import fetch_food100, make_set_triplets
from sklearn_setoe.plotting import EmbeddingDisplay

try:
    data = fetch_food100()
    source, dish_names = "People's answers about dishes (Food-100)", data.names
except OSError as error:
    print(f"Food-100 could not be fetched ({error}). Using simulated answers instead.")
    data = make_set_triplets(60, 90, 20_000, set_size=(3, 9), noise=0.1, random_state=0)
    source, dish_names = "Simulated answers", [f"set {i}" for i in range(90)]

train, test = train_test_split(data.comparisons, test_size=0.2, random_state=0)
print(f"{source}: {data.comparisons}")

# %%
# Fit, and count the held-out answers that the model gets wrong.
est = SetOrdinalEmbedding(dim=2, random_state=0).fit(train)
baseline = CentroidBaseline(dim=2, random_state=0).fit(train)
error = est.triplet_error(test)
print(f"Held-out error: {error:.3f} (guessing: 0.5)")
print(f"With centroids alone: {baseline.triplet_error(test):.3f}")

# %%
# Draw the sets, naming those whose names are short, and the items that occur in at least
# four sets.
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 4.2), layout="constrained")
fig.suptitle(source)

short = [name if len(name) <= 24 else None for name in dish_names]
EmbeddingDisplay(est.transform(data.sets), item_names=short).plot(
    left, item_colors="#0072B2", legend=False
)
left.set_title("Each dot is a set, at the centroid of its items", size=10)

common = np.array([sum(item in members for members in data.sets) >= 4 for item in est.items_])
EmbeddingDisplay(est.embedding_[common], item_names=est.items_[common]).plot(
    right, item_colors="#D55E00", legend=False
)
right.set_title("Each dot is an item, learned from answers about sets", size=10)
for ax in (left, right):
    ax.set(xticks=[], yticks=[], xlabel="", ylabel="")

if sys.argv[1:]:
    fig.savefig(sys.argv[1], dpi=180)
    print(f"Wrote {sys.argv[1]}")
else:
    plt.show()
