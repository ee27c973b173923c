"""
A whole study: faces
====================

Which of two faces looks more like a third? From the file of T. Rogers's tripletTools (39 people,
36 faces of the Chicago Face Database) to the figures and tests of a paper, and the next survey.
"""

# %%
import pandas as pd

from sklearn_setoe import SetOrdinalEmbedding, active, datasets, inspection, io, metrics, plotting
from sklearn_setoe.uncertainty import compare_groups, item_covariances, score_interval

path, columns = datasets.fetch_faces().path, ["Center", "Left", "Right", "Answer"]
data = io.read_comparisons(path, columns=columns, participant="worker_id")
is_test = data.metadata["sampleSet"] == "test"
train, test = data[~is_test], data[is_test]

# %%
# Each person weighs the axes in their own way. Does that predict new answers better?
pooled = SetOrdinalEmbedding(dim=8, random_state=0).fit(train)
est = SetOrdinalEmbedding(dim=8, individual=True, random_state=0).fit(train)
for name, model in [("Pooled", pooled), ("Individual", est)]:
    low, high = score_interval(model, test)
    print(f"{name}: accuracy {model.score(test):.3f}, 95% interval {low:.3f} to {high:.3f}")
report = inspection.participant_report(est, train)
print(report.sort_values("group_agreement").head().round(2).to_string())

# %%
# What does the map hold? A name such as CFD-BF-002-004-HO codes race, gender and expression.
codes = pd.Series(pooled.items_, index=pooled.items_).str.split("-")
mood = codes.str[4].map({"HO": "happy", "A": "angry", "F": "fearful"})
table = pd.get_dummies(mood).assign(female=codes.str[1].str[1] == "F")
table = table.assign(Black=codes.str[1].str[0] == "B").astype(float)
similarity = metrics.rsa(pooled, table, random_state=0)
print(f"RSA with these attributes: {similarity.statistic:.2f}, p = {similarity.pvalue:.3f}")
regions = item_covariances(pooled, train, random_state=0)
display = plotting.EmbeddingDisplay.from_estimator(
    pooled, item_covariances=regions, item_colors=mood, max_labels=0
)
display = plotting.attribute_arrows(display, inspection.attribute_directions(pooled, table))
figure = plotting.top_items(inspection.readable_axes(pooled, 6), n_columns=3)

# %%
# Do people who answer fast see another map than slow ones? Then plan a second round.
times = pd.Series(train.metadata["rt"]).groupby(train.metadata["participant"]).transform("median")
is_slow = times > times.median()
result = compare_groups(pooled, train, is_slow, n_resamples=99, random_state=0, verbose=False)
print(f"p = {result.pvalue:.2f}; faces that moved: {result.moved}")
print(active.plan_survey(train, 10, 100, estimator=pooled, random_state=0).head().to_string())
