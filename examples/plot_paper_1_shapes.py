"""
Section 4.1: recovering shapes
==============================

Figure 2 and Table 1 of Diallo and Fürnkranz (2021), with 200 sets. Each set is a
small cloud of items, and the model hears only which of two sets has its centroid
closer to a third. :doc:`/paper` has the figures at full size.
"""

# %%
import warnings

import matplotlib.pyplot as plt
from scipy.spatial import procrustes
from sklearn.exceptions import ConvergenceWarning

from sklearn_setoe import PAPER_PARAMS, CentroidBaseline, SetOrdinalEmbedding
from sklearn_setoe.datasets import make_shapes
from sklearn_setoe.metrics import procrustes_distance

warnings.simplefilter("ignore", ConvergenceWarning)  # the paper's recipe is cut short
shapes = ["blobs", "circles", "spirals", "moons"]
columns = [
    ("Defaults", 1, SetOrdinalEmbedding(random_state=0)),
    ("Defaults", 2, SetOrdinalEmbedding(random_state=0)),
    ("Defaults", 4, SetOrdinalEmbedding(random_state=0)),
    ("CentroidBaseline", 4, CentroidBaseline(random_state=0)),
    ("PAPER_PARAMS", 4, SetOrdinalEmbedding(**PAPER_PARAMS, max_iter=200, random_state=0)),
]

# %%
# There are ``p * n * 2 * ln(n)`` triplets about ``n`` sets. The plots show the sets'
# centroids, turned onto the truth; the colours play no part in the fit.
fig, axes = plt.subplots(4, 6, figsize=(11, 7.6), layout="constrained")
print("Procrustes distance of the centroids (and of the items)")
print(f"{'':22}" + "".join(f"{shape:>16}" for shape in shapes))
for (name, p, est), column in zip(columns, axes.T[1:], strict=True):
    column[0].set_title(f"{name}\np = {p}", fontsize=11)
    line = f"{name}, p={p}".ljust(22)
    for shape, ax, truth_ax in zip(shapes, column, axes[:, 0], strict=True):
        data = make_shapes(shape, n_sets=200, p=p, random_state=0)
        truth, found, distance = procrustes(data.means, est.fit_transform(data.comparisons))
        of_items = procrustes_distance(data.embedding, est.embedding_)
        line += f"{distance:.4f} ({of_items:.2f})".rjust(16)
        style = {"c": data.target, "s": 6, "cmap": "viridis"}
        ax.scatter(*found.T, **style)
        if p == 1:
            truth_ax.scatter(*truth.T, **style)
            truth_ax.set_ylabel(shape)
    print(line)

axes[0, 0].set_title("Truth", fontsize=11)
for ax in axes.flat:
    ax.set(xticks=[], yticks=[], xlim=(-0.135, 0.135), ylim=(-0.135, 0.135), aspect="equal")
plt.show()

# %%
# The centroids come back, but the items much less so: there are five times as many
# items as sets, and answers about centroids cannot tell the members of a set apart.
# For the same reason the spread adds nothing to the baseline here.
