"""
Section 4.4: Reuters documents
==============================

Figure 5 of Diallo and Fürnkranz (2021), with every tenth document of Reuters-21578
(Reuters Ltd.). A document is a set of paragraphs, and two documents are closer if
they share a category. :doc:`/paper` has the figures at full size.

**This measures recovery, not prediction.** The triplets are drawn from the very
categories that the classifier then predicts, and no paragraph is in two documents,
so nothing that is learned carries over to a new document. To classify new
documents, use ``fetch_reuters(items="words")``.
"""

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from sklearn_setoe import PAPER_PARAMS, CentroidBaseline, SetOrdinalEmbedding, plotting
from sklearn_setoe.datasets import fetch_reuters

try:
    reuters = fetch_reuters()
    source, sets, target = "Reuters", reuters.sets[::10], reuters.target[::10]
except OSError as error:
    print(f"Reuters could not be fetched ({error}). Using simulated documents instead.")
    rng = np.random.default_rng(0)
    sizes = rng.integers(2, 10, 1000)
    sets = np.split(np.arange(sizes.sum()), np.cumsum(sizes)[:-1])
    source, target = "Simulated", np.array([f"topic {i}" for i in rng.geometric(0.2, 1000)])

warnings.simplefilter("ignore", ConvergenceWarning)  # the paper's recipe is cut short
models = {
    "Defaults": SetOrdinalEmbedding(random_state=0),
    "PAPER_PARAMS": SetOrdinalEmbedding(**PAPER_PARAMS, max_iter=50, random_state=0),
    "CentroidBaseline": CentroidBaseline(random_state=0),
}

# %%
# ``fit(sets, target)`` draws the triplets. Five nearest neighbours then read each
# document's category from its centroid. At this size many categories have too few
# documents to win that vote.
names, counts = np.unique(target, return_counts=True)
common = names[np.argsort(-counts, kind="stable")[:7]]
folds = KFold(5, shuffle=True, random_state=0)

fig, axes = plt.subplots(1, 3, figsize=(11, 4.4), layout="constrained")
fig.suptitle(f"{source} documents: recovery of the categories that the fit was told")
for (name, est), ax in zip(models.items(), axes, strict=True):
    points = est.fit_transform(sets, target)
    share = cross_val_score(KNeighborsClassifier(), points, target, cv=folds).mean()
    print(f"{name:18}{share:7.1%} recovered")
    ax.set_prop_cycle(color=plotting.PALETTE)
    for category, marker in zip(common, "os^vDPX", strict=False):
        ax.scatter(*points[target == category].T, s=10, marker=marker, label=category)
    ax.scatter(*points[~np.isin(target, common)].T, s=6, c="silver", label="others", zorder=0)
    ax.set(xticks=[], yticks=[], title=f"{name}: {share:.1%}")
    ax.set_aspect("equal", adjustable="datalim")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=8)
plt.show()
