"""
Section 4.2: digits from their sums
===================================

Figure 3 and Table 2 of Diallo and Fürnkranz (2021), with 600 items in 1,000 sets.
Each item is a hidden digit, and sets are compared by their sums. Can a classifier
read the digits from the embedding? :doc:`/paper` has the figures at full size.
"""

# %%
import warnings

import matplotlib.pyplot as plt
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from sklearn_setoe import PAPER_PARAMS, CentroidBaseline, SetOrdinalEmbedding
from sklearn_setoe.datasets import make_digit_sums

warnings.simplefilter("ignore", ConvergenceWarning)  # the paper's recipe is cut short
models = {
    "Defaults": SetOrdinalEmbedding(random_state=0),
    "PAPER_PARAMS": SetOrdinalEmbedding(**PAPER_PARAMS, max_iter=40, random_state=0),
    "CentroidBaseline": CentroidBaseline(random_state=0),
}
studies = {k: make_digit_sums(600, 1000, max_size=k, random_state=0) for k in (10, 25, 50)}

# %%
fig, axes = plt.subplots(3, 3, figsize=(9, 7.5), layout="constrained")
print("Digits recovered by five nearest neighbours (guessing: 10%)")
print(f"{'Sets of up to':18}" + "".join(f"{k:8}" for k in studies))
for (name, est), row in zip(models.items(), axes, strict=True):
    row[0].set_ylabel(name)
    line = f"{name:18}"
    for (k, data), ax in zip(studies.items(), row, strict=True):
        vectors = est.fit(data.comparisons).embedding_
        line += f"{cross_val_score(KNeighborsClassifier(), vectors, data.digits).mean():8.1%}"
        dots = ax.scatter(*vectors.T, c=data.digits, s=6, cmap="viridis", vmin=-0.5, vmax=9.5)
        ax.set(xticks=[], yticks=[], title=f"up to {k}, pooled by the {est.pooling_}")
        ax.set_aspect("equal", adjustable="datalim")
    print(line)
fig.colorbar(dots, ax=axes, ticks=range(10), label="digit", shrink=0.6)
plt.show()

# %%
# A sum grows with the size of its set and a mean does not, so among sets of many sizes
# only sum pooling can put the digits on a line. The defaults find that on held-out
# answers.
