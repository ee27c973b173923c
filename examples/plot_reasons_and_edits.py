"""
Why two dishes differ, and what to change
=========================================

People compared the taste of dishes (Wilber, Kwak and Belongie, HCOMP 2014). The model says
which ingredients set two dishes apart, and which single change brings one closest to the other.
See :doc:`/edits`.
"""

# %%
import matplotlib.pyplot as plt

from sklearn_setoe import SetOrdinalEmbedding
from sklearn_setoe.datasets import fetch_food100, make_set_triplets
from sklearn_setoe.inspection import explain_distance, nearest_sets, suggest_edits

try:
    data = fetch_food100()
except OSError as error:
    print(f"Food-100 could not be fetched ({error}). Using simulated answers instead.")
    data = make_set_triplets(60, 90, 20_000, set_size=(3, 9), noise=0.1, random_state=0)
answers = data.comparisons
est = SetOrdinalEmbedding(dim=8, random_state=0).fit(answers)

# %%
# Take one dish, and as the target a dish at a middling distance from it.
source = data.sets[3]
neighbours = nearest_sets(est, source, data.sets, n=90, comparisons=answers)
target = data.sets[neighbours["set"][45]]
print(neighbours.head(), f"Source: {source}", f"Target: {target}", sep="\n")

# %%
# Given the answers, each edit has an uncertainty and is ranked with it.
reasons = explain_distance(est, source, target).head(10)
edits = suggest_edits(est, source, target, comparisons=answers)

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
side = {"a": "source", "b": "target", "both": "both"}
left.barh([f"{r.item} ({side[r.set]})" for r in reasons.itertuples()], reasons["share"])
left.set(title="Why they differ", xlabel="share of the distance")
wording = {"add": "add {0.add}", "remove": "remove {0.remove}", "swap": "{0.remove} → {0.add}"}
labels = [wording[row.edit].format(row) for row in edits.itertuples()]
right.errorbar(edits["gain"], labels, xerr=2 * edits["gain_std"], fmt="o")
right.axvline(0, color="0.6")
right.set(title="What to change", xlabel="fall in distance ± 2 standard deviations")
left.invert_yaxis()
right.invert_yaxis()
plt.show()
