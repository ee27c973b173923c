"""
Section 4.3: poker
==================

Figure 4 and Table 3 of Diallo and Fürnkranz (2021). Two players hold ``p`` cards
each beside ``c`` community cards, and the winner's cards count as closer to the
board. :doc:`/paper` has the figures at full size.
"""

# %%
import warnings
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sklearn_setoe import PAPER_PARAMS, CentroidBaseline, SetOrdinalEmbedding
from sklearn_setoe.datasets import chen_score, make_poker
from sklearn_setoe.metrics import triplet_budget

warnings.simplefilter("ignore", ConvergenceWarning)  # the paper's recipe is cut short
models = {
    "Defaults": SetOrdinalEmbedding(random_state=0),
    "PAPER_PARAMS": SetOrdinalEmbedding(**PAPER_PARAMS, max_iter=150, random_state=0),
    "CentroidBaseline": CentroidBaseline(random_state=0),
}
games = [(2, 5), (5, 2), (1, 4)]
pairs = np.array(list(combinations(range(52), 2)))


def experiment(n_deals):
    """Print the table and draw the cards, each as its rank."""
    fig, axes = plt.subplots(3, 3, figsize=(9, 8), layout="constrained")
    fig.suptitle(f"{n_deals:,} deals")
    print("Error on fresh deals (and correlation of distance with Chen's score)")
    print(f"{'(p, c)':18}" + "".join(f"{game!s:>16}" for game in games))
    for (name, est), row in zip(models.items(), axes, strict=True):
        row[0].set_ylabel(name)
        line = f"{name:18}"
        for (p, c), ax in zip(games, row, strict=True):
            train, fresh = (
                make_poker(n, n_player_cards=p, n_community_cards=c, random_state=seed)
                for seed, n in enumerate([n_deals, 5000])
            )
            cards = est.fit(train.comparisons).embedding_
            apart = np.linalg.norm(cards[pairs[:, 0]] - cards[pairs[:, 1]], axis=1)
            r = np.corrcoef(apart, chen_score(pairs))[0, 1]
            line += f"{est.triplet_error(fresh.comparisons):.3f} ({r:+.2f})".rjust(16)

            ax.scatter(*cards.T, s=90, c=train.ranks, cmap="viridis", alpha=0.45, linewidths=0)
            for point, card in zip(cards, train.names, strict=True):
                ax.text(*point, card[0], ha="center", va="center", fontsize=7)
            ax.set(xticks=[], yticks=[], title=f"p = {p}, c = {c}")
            ax.set_aspect("equal", adjustable="datalim")
        print(line)
    plt.show()


# %%
# The paper's budget, ``2 * 52 * 2 * ln(52)`` deals:
experiment(triplet_budget(52, dim=2, p=2))

# %%
# With more deals the ranks separate. Strong starting cards lie close together, so
# the correlation of their distance with Chen's score is negative.
experiment(5000)
