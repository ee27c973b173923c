"""
From a survey export to a map
=============================

People said which of two spiky shapes looks more like a third (the Salmon and NEXT
projects). We read the file as the survey tool wrote it, check it, fit it, and ask
whether the map holds for people whom the fit has not heard.
"""

# %%
import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, cross_val_score

from sklearn_setoe import SetOrdinalEmbedding
from sklearn_setoe.datasets import fetch_alien_eggs
from sklearn_setoe.io import read_comparisons
from sklearn_setoe.plotting import EmbeddingDisplay

try:
    source, export = "Alien eggs", fetch_alien_eggs().path
except OSError as error:
    print(f"The export could not be fetched ({error}). Using simulated answers instead.")
    rng, rows = np.random.default_rng(0), ["Participant.ID,Center,Left,Right,Answer"]
    for number in range(6000):
        shown = 6 * rng.choice(100, 3, replace=False) + 6
        felt = np.abs(np.log(shown[1:] / shown[0])) + rng.normal(scale=0.2, size=2)
        names = [f"i{shape:04}" for shape in (*shown, shown[1 + felt.argmin()])]
        rows.append(",".join([f"p{number // 100}", *names]))
    source, export = "Simulated answers", io.StringIO("\n".join(rows))

# %%
# Two lines take the file to a model.
data = read_comparisons(export, participant="Participant.ID")
est = SetOrdinalEmbedding(dim=2, random_state=0).fit(data)

# %%
# Check the study before believing the map.
print(data.summary())

# %%
# The file's other columns are metadata. Hold out whole participants:
people = data.metadata["participant"]
scores = cross_val_score(est, data, groups=people, cv=GroupKFold(5))
print(f"Answers of new participants predicted right: {scores.mean():.1%}")

# %%
# The number in a shape's name grows with its spikes. The fit never saw it as a number.
numbers = pd.Series({name: int(name[1:]) for name in est.items_}, name="number in the name")
fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
EmbeddingDisplay.from_estimator(est, ax=ax, item_colors=numbers, max_labels=12)
ax.set_title(f"{source}: {len(est.items_)} shapes")
plt.show()
