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
# Draw the sets, and the items that occur in at least four of them.


def draw(ax, points, names, order, color):
    """Scatter ``points``, and name in ``order`` those whose name has room."""
    ax.scatter(*points.T, s=18, color=color, alpha=0.6, linewidths=0)
    ax.set(xticks=[], yticks=[])
    ax.margins(0.2, 0.06)
    ax.figure.draw_without_rendering()
    taken = []
    for i in order:
        name = str(names[i])
        label = ax.annotate(
            name if len(name) <= 30 else name[:29] + "…",
            points[i],
            xytext=(0, 4),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            parse_math=False,
        )
        box = label.get_window_extent().padded(3)
        if box.count_overlaps(taken):
            label.remove()
        else:
            taken.append(box)
            ax.scatter(*points[i], s=18, color=color, edgecolors="black", linewidths=0.5)


fig, (left, right) = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
fig.suptitle(f"{source}: held-out error {error:.3f}")
left.set_title("Sets, at the centroid of their items")
right.set_title("Items, learned from answers about sets")

by_length = np.argsort([len(name) for name in dish_names], kind="stable")
draw(left, est.transform(data.sets), dish_names, by_length, "tab:blue")

counts = np.array([sum(item in members for members in data.sets) for item in est.items_])
common = counts >= 4
by_count = np.argsort(-counts[common], kind="stable")
draw(right, est.embedding_[common], est.items_[common], by_count, "tab:orange")

if sys.argv[1:]:
    fig.savefig(sys.argv[1])
    print(f"Wrote {sys.argv[1]}")
else:
    plt.show()
