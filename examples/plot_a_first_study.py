"""
Tutorial: from file to figure
=============================

Ten simulated participants each answered 40 questions such as "is risotto more like quiche or like
sorbet?". We read their answers, fit a model, measure its error, draw it, and place a dish that
nobody was asked about.

To follow along, :doc:`install </install>` the package with the extras ``io`` and ``plot``, and
save :download:`answers.csv </../examples/data/answers.csv>` and
:download:`dishes.csv </../examples/data/dishes.csv>` in a folder called ``data``.
"""

# %%
# Look at the files
# -----------------
# Each row of ``answers.csv`` is one :term:`question`: which of ``left`` and ``right`` is more
# like ``center``? Each dish is a :term:`set`, and ``dishes.csv`` lists its :term:`items <item>`.
from pathlib import Path

for name in ["data/answers.csv", "data/dishes.csv"]:
    print(*Path(name).read_text().splitlines()[:4], "", sep="\n")

# %%
# Read and check them
# -------------------
# These headings are recognised. For others, pass ``columns=``: see :doc:`/files`. If your
# questions are about single things, leave ``sets`` out.
from sklearn_setoe.io import read_comparisons, read_sets

dishes = read_sets("data/dishes.csv", item_sep=";")
data = read_comparisons("data/answers.csv", sets=dishes, participant="participant")
print(data.summary())

# %%
# Every item was compared, and the answers connect them all into one part. Some comparisons were
# answered both ways, which is normal: people disagree.
#
# Measure the error
# -----------------
# Fit on some participants and predict the others. Guessing would get half of the answers right.
from sklearn.model_selection import GroupKFold, cross_val_score

from sklearn_setoe import SetOrdinalEmbedding

est = SetOrdinalEmbedding(dim=2, random_state=0)
scores = cross_val_score(est, data, cv=GroupKFold(5), groups=data.metadata["participant"])
print(f"Answers of new participants predicted right: {scores.mean():.0%}")

# %%
# Fit and draw
# ------------
# The model has a vector for each ingredient, although only whole dishes were compared. Dots are
# ingredients and diamonds are dishes. Only distances mean anything, not the axes.
import matplotlib.pyplot as plt

from sklearn_setoe.plotting import EmbeddingDisplay

est.fit(data)
fig, ax = plt.subplots(figsize=(8, 6), layout="constrained")
EmbeddingDisplay.from_estimator(est, dishes, ax=ax)
plt.show()

# %%
# ``fig.savefig("map.png")`` writes the figure, and ``est.to_frame()`` gives the coordinates.
#
# Place a new dish
# ----------------
# Any set of known items has a place on the map.
distances = est.pairwise_distances([["apple", "sugar", "cream"]], dishes)[0]
print("Closest to apple, sugar and cream:", ", ".join(data.names[distances.argsort()[:3]]))

# %%
# Next steps
# ----------
# - :doc:`/answers` covers odd ones out, grids, rankings and ratings.
# - :doc:`/choosing` finds how many dimensions the answers support.
# - :doc:`/uncertainty` says how far to trust each position.
# - :doc:`/saving` keeps the model in a file.
