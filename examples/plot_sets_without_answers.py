"""
Learn from sets with no answers
===============================

A collection has 5,000 simulated recipes, and few of them have a known cuisine.
:class:`~sklearn_setoe.CooccurrenceEmbedding` learns from all of them which ingredients go
together, so that a classifier needs fewer labels. :doc:`/cooccurrence` has figures on real data.
"""

# %%
# Each of five cuisines has 200 ingredients of its own. A recipe draws eight ingredients, each
# with even odds from its own cuisine or from any.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_setoe import CooccurrenceEmbedding, SetOrdinalEmbedding

rng = np.random.default_rng(0)
y = np.arange(5000) % 5
origins = np.where(rng.random((5000, 8)) < 0.5, y[:, None], rng.integers(5, size=(5000, 8)))
recipes = [[f"{'ABCDE'[origin]}{rng.integers(200)}" for origin in row] for row in origins]

co = CooccurrenceEmbedding(dim=8, random_state=0).fit(recipes)

# %%
# Train on the first few labels, and test on the last 2,000 recipes.
sizes = [10, 30, 100, 300, 1000]
vectors, tfidf = co.transform(recipes), TfidfVectorizer(analyzer=list).fit_transform(recipes)
fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for name, X, model in [
    ("CooccurrenceEmbedding", vectors, LogisticRegression()),
    ("TF-IDF", tfidf, LinearSVC(random_state=0)),
]:
    scores = [model.fit(X[:n], y[:n]).score(X[3000:], y[3000:]) for n in sizes]
    right.semilogx(sizes, scores, marker="o", label=name)
right.set(xlabel="labelled recipes", ylabel="held-out accuracy")
right.legend()

for cuisine, items in co.to_frame().groupby(lambda name: name[0]):
    left.scatter(items["dim_0"], items["dim_1"], s=8, label=cuisine)
left.set(title="Ingredients, placed with no label", xlabel="dim_0", ylabel="dim_1")
left.legend(title="cuisine")

# %%
# As ``item_features``, the vectors go into any other fit, whether to labels or to answers. They
# also place the ingredients that no labelled recipe holds.
pipe = make_pipeline(SetOrdinalEmbedding(dim=4, random_state=0), LogisticRegression())
pipe.fit(recipes[:100], y[:100], setordinalembedding__item_features=co.to_frame())
print(f"Held-out accuracy with 100 labels: {pipe.score(recipes[3000:], y[3000:]):.2f}")
plt.show()
