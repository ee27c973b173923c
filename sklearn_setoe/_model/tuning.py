"""The constants that steer a fit, each with its reason."""

# Holding out ----------------------------------------------------------------------------------
HELD_OUT_SHARE = 0.1
# A tenth of a small study says too little. It holds out a fifth, and up to five fifths in turn,
# until this many answers are held out.
SMALL_STUDY_SHARE, ENOUGH_HELD_OUT = 0.2, 1500
MOST_HELD_OUT = 30_000  # more would not change a choice

# Starts ---------------------------------------------------------------------------------------
START_SCALE = 0.3  # the length of a random item vector, in logits: all answers are still open
# The search starts at a middling penalty, because at a strong one all items collapse to a point.
START_ALPHA = 0.1
START_ALPHA_WITH_SPREAD = 0.03  # at more, a small study loses its spread for good
# Items can pass each other in extra dimensions, which the start then projects away.
EXTRA_DIMS, START_ITER = 2, 20
# Past this spread weight, the usual start often ends in a poor minimum, and a wider one is tried.
LARGE_SPREAD, WIDE_EXTRA_DIMS, WIDE_ITER = 1.1, 6, 40
# Under a penalty that is k times weaker, exact answers spread the items by about k to this power.
GROWTH_EXPONENT = 0.2
NEGLIGIBLE_SPREAD = 1e-3  # a learned weight below this is dropped, and its cost with it

# The search -----------------------------------------------------------------------------------
TRIAL_ITER, TRIAL_TOL = 40, 1e-4  # enough to rank two settings, far from enough to converge
# Factors on the start's alpha. Too strong a penalty costs quickly, and too weak a one slowly.
STRONGER_ALPHAS = (3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
WEAKER_ALPHAS = (1e-1, 1e-2, 1e-3, 1e-4)
# Sets in training hardly care about near ties, but new sets do better with a stronger penalty and
# with the mean. The others must lower the held-out loss by these shares.
WEAKER_ALPHA_MARGIN, SUM_MARGIN = 0.002, 0.05
# A fit to targets hands its centroids to the next step of a pipeline. A spread that wins narrowly
# takes with it what they would have said.
SPREAD_MARGIN_WITH_TARGETS = 0.5

# Parts ----------------------------------------------------------------------------------------
# The share of an item's position that its features explain: at first, and then more or less.
START_TRUST, MORE_TRUST, LESS_TRUST = 0.5, (0.9, 0.99), (0.1, 0.01)
# A hidden layer's weights have no unit, so their penalty borrows this share of the vectors' own.
HIDDEN_PENALTY = 0.03
# Item weights start nearly fixed. Free from the first step, they take the spread's place.
WEIGHT_PENALTY, LOOSER_WEIGHTS, LOOSER_WEIGHTS_MARGIN = 100.0, (1e-1, 1e-2, 1e-3), 0.05
FREE_WEIGHTS, FREE_WEIGHTS_MARGIN = 0.01, 0.2  # a second start, at this share of that penalty

# Solvers --------------------------------------------------------------------------------------
CURVATURE = 0.03  # what one answer typically adds along one coordinate of a set
# Steps of a mini-batch solver. A row of a table moves one item, and a shared weight moves all.
ITEM_LEARNING_RATE, SHARED_LEARNING_RATE = 0.05, 0.003

# Warm starts ----------------------------------------------------------------------------------
LEAST_WARM_SPREAD = 0.01  # 0 is a stationary point, from which new answers could not lift it
# alpha is lowered while the tightness exceeds that of the last search, or this least value, by
# more than this factor, and at most this many times.
LEAST_TIGHTNESS, EXCESS_TIGHTNESS, MOST_RELAXATIONS = 0.35, 1.5, 4
