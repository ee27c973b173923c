"""The constants that steer a fit, each with its reason."""

# Holding out ----------------------------------------------------------------------------------
HELD_OUT_SHARE = 0.1
# A tenth of a small study says too little. It holds out a fifth, and up to five fifths in turn,
# until this many answers are held out.
SMALL_STUDY_SHARE, ENOUGH_HELD_OUT = 0.2, 1500
# Targets are held out by set. Folds are added until they hold this many answers together.
ANSWERS_IN_FOLDS_OF_SETS = 25_000
MOST_HELD_OUT = 30_000  # more would not change a choice

# Starts ---------------------------------------------------------------------------------------
START_SCALE = 0.3  # the length of a random item vector, in logits: all answers are still open
# The search starts at a middling penalty, because at a strong one all items collapse to a point.
# This is for single items. The means of large sets, and near neighbours, differ less than items
# do, and their penalty is weaker by that ratio of variances.
START_ALPHA = 0.1
# A design is local if the second eigenvalue of its graph exceeds that of a random graph by this.
# A few answers about each set, and a few steps of a random walk, show it.
LOCAL_EXCESS, ANSWERS_TO_TEST_DESIGN, WALK_STEPS = 0.1, 6, 10
ANSWERS_FOR_GRAPH_START = 50  # for each set; more add nothing to the graph's shape
# The length of a pair that was always called closer. One that never was is longer by 1.
SHORTEST_PAIR = 0.3
N_PIVOTS = 30  # sets from which paths are measured: enough to see the map from all sides
# From this spread weight, an item can be stuck on the wrong side of an axis. It then has an excess
# of wrong answers, of this many standard errors, and this many answers for each item show it.
SPREAD_THAT_TRAPS, STUCK_ITEM_SIGMAS, ANSWERS_TO_FIND_STUCK_ITEMS = 0.5, 3.0, 10
GIVEN_START_ALPHA = 0.3  # a start that has its shape needs less penalty, and may bend under more
UNROLLING_ALPHA = 0.1  # a further factor in extra dimensions, where the penalty curls the map up
GIVEN_START_SCALES = (1.0, 4.0, 16.0, 64.0)  # of the distances in a given start, in logits
LEAST_ESCAPE_GAIN = 0.05  # the share of the objective for which a way out is tried once more
MOST_SUSPECTS = 8  # at a time. If moving them pays, the next are looked for.
# A suspect is tried at this many places, on this many answers. Its errors must fall by this share.
PLACES_ON_AN_AXIS, ANSWERS_TO_PLACE_AN_ITEM, LEAST_GAIN_OF_A_MOVE = 16, 600, 0.2
LOSS_TO_PLACE_BY_SPREAD = 0.2  # noisier answers say nothing about items that no mean places
# Nearly exact studies of these sizes get a short run without lapses. In smaller ones the best of
# several folds does as much, and in larger ones a few lost answers move nothing.
ANSWERS_TO_PULL_BACK = 2000, 100_000
# Items can pass each other in extra dimensions, which the start then projects away.
EXTRA_DIMS, START_ITER = 2, 20
# A large study of single items starts at its spectral map, after this many rounds, and with this
# radius in logits.
SPECTRAL_ROUNDS, SPECTRAL_RADIUS = 2, 5.0
# A start is often tangled past this spread weight, with sets of this many members, or if its
# objective rose by this share in the projection. A wider one is then tried too.
LARGE_SPREAD, LARGE_SET, LOST_IN_PROJECTION = 1.05, 20, 0.1
WIDE_EXTRA_DIMS, WIDE_LEARN_ITER = 6, 40
# Under a penalty that is k times weaker, exact answers spread the items by about k to this power.
GROWTH_EXPONENT = 0.2
NEGLIGIBLE_SPREAD = 1e-3  # a learned weight below this is dropped, and its cost with it

# The search -----------------------------------------------------------------------------------
TRIAL_ITER, TRIAL_TOL = 40, 1e-4  # enough to rank two settings, far from enough to converge
# If the last run is to stop earlier than a trial, so do trials, up to this.
LOOSEST_TRIAL_TOL = 5e-3
# Factors on the start's alpha. Too strong a penalty costs quickly, and too weak a one slowly.
STRONGER_ALPHAS: tuple[float, ...] = (3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
# Held-out answers score the map's shape at any scale. alpha stops rising before the mean gap falls
# below this many logits, where the map is about to shrink to a point.
LEAST_MEAN_GAP = 0.3
WEAKER_ALPHAS = (1e-1, 1e-2, 1e-3, 1e-4)
# Sets in training hardly care about near ties, but new sets do better with a stronger penalty and
# with the mean. The others must lower the held-out loss by these shares.
WEAKER_ALPHA_MARGIN, SUM_MARGIN = 0.002, 0.05
# The sum gets a start of its own if this many iterations bring it within this factor of the mean.
PROBE_ITER, SUM_GIVEN_UP = 10, 1.15
# A fit to targets hands its centroids to the next step of a pipeline. A spread that wins narrowly
# takes with it what they would have said. For classes without features, so does a sum.
MARGIN_WITH_TARGETS = 0.5
# Classes without features start at this share of the usual penalty. Small changes in the held-out
# loss of classes say nothing about the next step, so another penalty must win by this share.
CLASSES_ALPHA, CLASSES_ALPHA_MARGIN = 0.05, 0.07
CLASSES_STRONGER_ALPHAS = tuple(4.0**k for k in range(1, 8))
CLASSES_TRIAL_ITER = 10  # enough to show so large a gain

# At a tightness of 1, the penalty is the prior from which the items seem drawn (empirical Bayes).
# Above it, a stronger one is not tried. Below it, a large study of noisy answers is settled.
TIGHT, LOSS_OF_NOISY_ANSWERS = 1.5, 0.1
# Below the first temperature, a map is less sure than held-out answers allow, and weaker penalties
# go first. Above the second it is far too sure, and stronger ones go on even if they gain nothing.
MODEST_TEMPERATURE, OVERFIT_TEMPERATURE = 0.8, 3.0
# After a step down that gains less than this share, the next would gain nothing.
LAST_GAIN, LAST_GAIN_IF_SETTLED = 0.01, 0.15
CENTROIDS_SUFFICE = 0.2  # below this held-out loss, a fit to targets does not try the spread

# Large studies --------------------------------------------------------------------------------
LARGE_STUDY = 120_000  # answers and members, from which passes over them are all that a fit costs
# They start on a sample with, for each of n items, these factors on log(n) and on dim.
SAMPLE_TO_UNTANGLE, SAMPLE_PER_DIM = 3.0, 2.0
HIGH_DIM = 20  # from here a sample overfits, and a spectral start on all answers is quicker
SEARCH_BUDGET = 1.3  # the sample also chooses the penalties if it has this times n * dim * log(n)
LOSS_NEAR_CHANCE = 0.5  # and if its held-out loss is below this
# Their objective falls smoothly, so progress shows in fewer iterations, and trials stop earlier.
LARGE_STUDY_WINDOW, LARGE_STUDY_TOL = 2, 1e-3
# Noise alone moves the objective by a half for each coordinate, so gains of a thousandth for each
# change no prediction. In their last run, tol is a share of at least this much for each.
LOSS_OF_A_COORDINATE = 10.0

# Parts ----------------------------------------------------------------------------------------
# The share of an item's position that its features explain: at first, and then more or less.
START_TRUST, MORE_TRUST, LESS_TRUST = 0.5, (0.9, 0.99), (0.1, 0.01)
# A hidden layer's weights have no unit, so their penalty borrows this share of the vectors' own.
HIDDEN_PENALTY = 0.03
# Item weights start nearly fixed. Free from the first step, they take the spread's place.
WEIGHT_PENALTY, LOOSER_WEIGHTS, LOOSER_WEIGHTS_MARGIN = 100.0, (1e-1, 1e-2, 1e-3), 0.05
FREE_WEIGHTS, FREE_WEIGHTS_MARGIN = 0.01, 0.2  # a second start, at this share of that penalty

# The residual network has thousands of weights. It is tried only with this many sets in all, and
# for each item, and must lower the held-out loss by this share.
NETWORK_LEAST_SETS, NETWORK_SETS_PER_ITEM, NETWORK_MARGIN = 20_000, 100, 0.03
NETWORK_HIDDEN_SIZE, NETWORK_PENALTY, NETWORK_CURVATURE = 64, 10.0, 0.01
# A set meets all other classes' prototypes. Past this many classes, it meets this many drawn ones.
MANY_CLASSES, DRAWN_CLASSES = 100, 30
# Classes that are apart go on drifting apart, which changes no prediction. This multiplies tol.
CLASSES_TOL_FACTOR = 50

# Participants ---------------------------------------------------------------------------------
# The first penalty on axis weights lets them stray from 1 by about 0.2. These are factors on it.
AXIS_PENALTY, WEAKER_AXIS_PENALTIES, STRONGER_AXIS_PENALTIES = 10.0, (0.5, 0.2, 0.05), (3.0, 10.0)
NO_AXIS_WEIGHTS = 1e7  # a penalty that keeps them at 1
AXIS_WEIGHTS_ERRORS = 2.5  # standard errors by which weights must lower the held-out loss
# The map has to turn, which is slow. This is the length of a trial, and a factor on tol.
AXIS_TRIAL_ITER, AXIS_TOL_FACTOR = 60, 0.1
# Axes that only some people use look like noise to the group's search. This multiplies its alpha.
ALPHA_WITH_AXIS_WEIGHTS = 0.4
# A large study chooses the penalty on some of its people: at least this many, with this many
# answers in all, and for each coordinate of the map.
PEOPLE_TO_CHOOSE_WEIGHTS, ANSWERS_TO_CHOOSE_WEIGHTS, ANSWERS_FOR_A_COORDINATE = 200, 150_000, 15
AXIS_CURVATURE, TURN_CURVATURE = 0.3, 0.04  # like CURVATURE, times dim
MOST_TRAINING_LAPSE = 0.7  # one who seems to guess may only weigh the axes differently
ANSWERS_IN_A_RATING = 1.5  # independent answers that it is worth, in judging its rater

# New sets -------------------------------------------------------------------------------------
# With fewer answers for each set, held-out questions are about new sets anyway. With more sets for
# each item, a new set is placed as well as a known one.
ANSWERS_OF_A_KNOWN_SET, SETS_THAT_FIX_AN_ITEM = 1, 4
# The sets are cut into this many parts, of which up to five are held out in turn, until this many
# sets are. Larger parts would leave a poorer model than the real one.
NEW_SET_PARTS, ENOUGH_NEW_SETS = 8, 30
NEW_SET_ANSWERS, NEW_SET_ANSWERS_EACH = 8000, 30  # in all folds, and at least for each set

# Solvers --------------------------------------------------------------------------------------
CURVATURE = 0.03  # what one answer typically adds along one coordinate of a set
ZOOM_CURVATURE = 0.02  # the same along the logarithm of the map's scale
# Steps of a mini-batch solver. A row of a table moves one item, and a shared weight moves all.
ITEM_LEARNING_RATE, SHARED_LEARNING_RATE = 0.05, 0.003

# Warm starts ----------------------------------------------------------------------------------
# The search and the calibration are repeated once the answers have grown by this factor.
GROWTH_TO_SEARCH_AGAIN = 2.0
# A new map replaces the old one if its objective is lower by this share, which an unfinished run
# may leave, and by this log likelihood. With noisy answers, a wrong map is worse by a small share.
NEW_MAP_MARGIN, NEW_MAP_EVIDENCE = 0.001, 3.0
# Of this many remembered questions, this share must be passed again.
REMEMBERED_QUESTIONS, LEAST_SHARE_AGAIN = 64, 0.6
LEAST_WARM_SPREAD = 0.01  # 0 is a stationary point, from which new answers could not lift it
# alpha is lowered while the tightness exceeds that of the last search, or this least value, by
# more than this factor, and at most this many times.
LEAST_TIGHTNESS, EXCESS_TIGHTNESS, MOST_RELAXATIONS = 0.35, 1.5, 4

# Sets without answers -------------------------------------------------------------------------
# A member of a set of n has a weight of sqrt(n) in all its pairs together, up to this. One huge
# set then cannot drown the others.
MOST_WEIGHT_OF_A_MEMBER = 16.0
# Counts of pairs are divided by each item's total to this power. This many mean totals are added
# first, or a few rare items that only meet each other would take up whole axes.
DEGREE_POWER, DEGREE_SMOOTHING = 0.6, 2.0
SUBSPACE_ITER, SPARE_VECTORS = 6, 10  # more of either changes no later prediction
SETS_OF_A_SURE_ITEM = 10.0  # an item in this many sets goes half the way to their mean direction
SHARPENING = 0.5  # a vector is multiplied by this power of its length, so telling items count more
# 0 leaves the axes' variances, which suits distances. 1 makes them equal, which suits a classifier
# of many classes.
WHITENING = 0.4
SET_LENGTH = 4.5  # suits the default penalty of scikit-learn's linear models
