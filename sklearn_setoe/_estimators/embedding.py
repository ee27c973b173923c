"""The public estimators: their parameters and what those mean."""

from __future__ import annotations

from typing import Any

from .base import BaseSetEmbedding

#: The recipe of Diallo and Fürnkranz (2021), as ``SetOrdinalEmbedding(**PAPER_PARAMS)``.
#: They state no value of ``C`` and no number of epochs, and ``dim`` is yours to pass.
PAPER_PARAMS: dict[str, Any] = {
    "encoder": "mlp",
    "hidden_size": 64,
    "variance": "network",
    "pooling": "mean",
    "loss": "hinge",
    "margin": 1.0,
    "alpha": 0.0,
    "solver": "adam",
    "learning_rate": 1e-3,
    "batch_size": 512,
}


class SetOrdinalEmbedding(BaseSetEmbedding):
    """Learn a vector for each item from comparisons between sets of items.

    A set is a diagonal Gaussian: ``mu`` pools its members' vectors, and ``sigma``
    is their standard deviation times ``spread_weight``. The 2-Wasserstein distance
    ``D`` between two sets is the Euclidean distance between their ``[mu, sigma]``
    (Diallo and Fürnkranz, Entropy 23(8), 964, 2021). Over the answers "I is more
    like J than like K", the fit minimises::

        sum(loss) + alpha * (1 + spread_weight**2) * ||embedding_||**2

    With a learned variance, whose parameters are ``theta``, the penalty is instead
    ``alpha * (||embedding_||**2 + ||theta||**2)``. Read more in :doc:`/model`, and in
    :doc:`/features` for how item features and learned weights change the penalty.

    Parameters
    ----------
    dim : int, default=2
        Dimensions of an item vector, at most 1024.
    C : float or None, default=None
        Upper bound on each variance, after ``spread_weight``. It is not an inverse
        penalty: for that, see ``alpha``.
    loss : {"logistic", "hinge", "student"}, default="logistic"
        ``softplus(margin + D_IJ - D_IK)``; the paper's
        ``max(0, margin + D_IJ**2 - D_IK**2)``; or that of t-STE, whose heavy tail
        forgives gross mistakes.
    margin : "auto" or float, default="auto"
        "auto" is 1 for the hinge and otherwise 0, which keeps the loss a
        likelihood.
    lapse : "auto" or float, default="auto"
        The share of answers that may be guesses or slips. It bounds the loss of an
        answer, so that a careless one cannot pull its items far. "auto" is 0.15 for the
        logistic loss and otherwise 0. The hinge takes none.
    alpha : "auto" or float, default="auto"
        L2 penalty on the item vectors, and on the parameters of a learned variance.
        "auto" chooses it on held-out questions.
    variance : {"empirical", "network", "item"}, default="empirical"
        Where ``sigma`` comes from: the members' standard deviation; a network of
        ``mu``; or a learned ``sigma`` for each item, pooled like the vectors.
    spread_weight : "auto" or float, default="auto"
        Factor on the empirical ``sigma``.
        "auto" learns it; 0 compares centroids alone. In
        ``fit(sets, y)``, "auto" is 0 unless the spread halves the held-out loss.
    pooling : {"auto", "mean", "sum", "min", "max"}, default="auto"
        How members' vectors give ``mu``. "auto" takes the mean, unless the sum is
        clearly better on held-out questions.
    learn_weights : bool, default=False
        Whether to learn how much each item counts in the mean or sum of its sets.
    individual : bool, default=False
        Whether to fit axis weights and a guess rate for each ``metadata["participant"]``, as far
        as held-out answers support them. See :doc:`/participants`.
    encoder : {"auto", "table", "linear", "mlp"}, default="auto"
        "table" is a free vector for each item, and ignores ``item_features``. "linear" and
        "mlp" predict it from those, and answers can move it from there. "auto" is "linear"
        if there are features. Without them, "mlp" is the paper's two-layer perceptron on a
        fixed N(0, I) input of size 64 for each item.
    hidden_size : int, default=64
        Hidden units of ``encoder="mlp"`` and ``variance="network"``, at most 8192.
    solver : {"lbfgs", "adam", "sgd"}, default="lbfgs"
        Full-batch L-BFGS, or mini-batches with Adam's or plain gradient steps.
    learning_rate : "auto" or float, default="auto"
        Step size of a mini-batch solver. "auto" is 0.05 for an item's own
        parameters and 0.003 for shared ones.
    batch_size : int, default=512
        Answers in a mini-batch.
    target_type : {"auto", "multiclass", "continuous"}, default="auto"
        Whether ``fit(sets, y)`` draws triplets from classes or from
        ``|y_I - y_J|``. "auto" reads strings and whole numbers as classes, unless
        the numbers are mostly distinct.
    output : {"centroid", "gaussian"}, default="centroid"
        Whether :meth:`transform` gives ``mu``, or ``[mu, sigma]``, whose Euclidean
        distances are the model's.
    device : str or torch.device, default="auto"
        Where to fit. "auto" is CUDA when there is one. The fitted model is NumPy
        and predicts on the CPU.
    max_iter : int, default=1000
        Most iterations of any one run of the solver; for mini-batches, epochs. It
        caps the final run, and also the short runs that start the fit and try
        settings, so a low value can change what "auto" chooses.
    tol : float, default=1e-4
        The final run stops when ``f[k - 5] - f[k] <= 5 * tol * f[k]`` for the
        objective ``f``. Mini-batches compare its best values, ten epochs apart.
        Large studies look back two iterations, and count ``f[k]`` as at least 10 for each
        number of ``embedding_``. A fit to classes takes ``50 * tol`` instead.
        A larger value stops further from the minimum, in the short runs too.
    init : array-like of shape (n_items, dim) or DataFrame, default=None
        Item vectors to start from, at any scale: rows in the order of ``items_``, or a frame
        that is indexed by item and may lack some. By default the fit finds its own start.
    n_init : int, default=1
        Number of starts. The one with the lowest objective is kept.
    n_jobs : int or None, default=None
        Processes for the starts after the first. A large fit already uses all of
        Torch's threads.
    warm_start : bool, default=False
        Go on from the last fit, given all answers so far. Items are matched by name and
        new ones appended. See :doc:`/warm_start`.
    random_state : int, RandomState or None, default=None
        Seed of the start, of mini-batches, and of triplets drawn from targets.
    verbose : int, default=0
        1 shows a progress bar with the stage and the loss. 2 also prints each trial of
        the search.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_items, dim)
        The item vectors. An item with no answers and no features has zeros.
    items_ : ndarray of shape (n_items,)
        The item of each row: names in natural order, or ``0 .. n_items - 1``.
    item_weights_ : ndarray of shape (n_items,)
        The weight of each item, around 1. Defined only with ``learn_weights``.
    participants_ : ndarray of shape (n_participants,)
        Their names, in natural order. Like the next two, defined only with ``individual``.
    participant_weights_ : ndarray of shape (n_participants, dim)
        Each person's map is ``embedding_`` times their row, which has a mean square of 1.
    participant_lapse_ : ndarray of shape (n_participants,)
        The share of each person's answers that are guesses, from 0 to 1.
    alpha_ : float
        The penalty used.
    spread_weight_ : float
        The factor used. "auto" gives 0 if no set in training had two members,
        and 1 for a learned variance.
    pooling_ : str
        The pooling used.
    has_network_ : bool
        Whether held-out answers asked for a network on top of the pooled sets.
    n_iter_ : int
        Iterations of the final run.
    loss_curve_ : list of float
        The objective after each of them.
    n_features_in_ : int
        Columns of ``X``. Defined only if it was a plain 2-D array.
    feature_names_in_ : ndarray of str
        Their names. Defined only if ``X`` was such a data frame.

    See Also
    --------
    SetOrdinalEmbeddingCV : Chooses ``dim`` and other parameters.
    CentroidBaseline : The same model without ``sigma``.
    Comparisons : Sets and answers in one object, for splitters and searches.

    Examples
    --------
    >>> from sklearn_setoe import SetOrdinalEmbedding
    >>> sets = [["egg", "rice"], ["pea", "rice"], ["cocoa", "sugar"], ["jam", "sugar"]]
    >>> triplets = [[0, 1, 2], [1, 0, 3], [2, 3, 0], [3, 2, 1]]
    >>> est = SetOrdinalEmbedding(random_state=0).fit(sets, triplets)
    >>> est.items_.tolist()
    ['cocoa', 'egg', 'jam', 'pea', 'rice', 'sugar']
    >>> est.predict_triplets([["egg", "pea"], ["rice"], ["sugar"]], [[0, 1, 2]])
    array([1])
    """

    def __init__(
        self,
        dim: int = 2,
        *,
        C: float | None = None,
        loss: str = "logistic",
        margin: float | str = "auto",
        lapse: float | str = "auto",
        alpha: float | str = "auto",
        variance: str = "empirical",
        spread_weight: float | str = "auto",
        pooling: str = "auto",
        learn_weights: bool = False,
        individual: bool = False,
        encoder: str = "auto",
        hidden_size: int = 64,
        solver: str = "lbfgs",
        learning_rate: float | str = "auto",
        batch_size: int = 512,
        target_type: str = "auto",
        output: str = "centroid",
        device: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        init: Any = None,
        n_init: int = 1,
        n_jobs: int | None = None,
        warm_start: bool = False,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.dim = dim
        self.C = C
        self.loss = loss
        self.margin = margin
        self.lapse = lapse
        self.alpha = alpha
        self.variance = variance
        self.spread_weight = spread_weight
        self.pooling = pooling
        self.learn_weights = learn_weights
        self.individual = individual
        self.encoder = encoder
        self.hidden_size = hidden_size
        self.solver = solver
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.target_type = target_type
        self.output = output
        self.device = device
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.n_init = n_init
        self.n_jobs = n_jobs
        self.warm_start = warm_start
        self.random_state = random_state
        self.verbose = verbose


class CentroidBaseline(BaseSetEmbedding):
    """Learn a vector for each item, comparing sets by their centroids alone.

    This is :class:`SetOrdinalEmbedding` without ``sigma``: the baseline of Diallo
    and Fürnkranz (2021). Two sets with one centroid are the same to it, however
    far their members are spread.

    Parameters
    ----------
    dim, loss, margin, lapse, alpha, target_type, device, max_iter, tol
        As in :class:`SetOrdinalEmbedding`.
    pooling : {"mean", "sum", "min", "max", "auto"}, default="mean"
        How members' vectors give the set's vector.
    learn_weights, individual, encoder, hidden_size, solver, learning_rate, batch_size
        As in :class:`SetOrdinalEmbedding`.
    init, n_init, n_jobs, warm_start, random_state, verbose
        As in :class:`SetOrdinalEmbedding`.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_items, dim)
        The item vectors. The other attributes are also those of
        :class:`SetOrdinalEmbedding`, except for ``spread_weight_``.

    Examples
    --------
    >>> from sklearn_setoe import CentroidBaseline
    >>> sets = [[0, 1], [1, 2], [3, 4], [4, 5]]
    >>> triplets = [[0, 1, 2], [1, 0, 3], [2, 3, 0], [3, 2, 1]]
    >>> CentroidBaseline(random_state=0).fit_transform(sets, triplets).shape
    (4, 2)
    """

    def __init__(
        self,
        dim: int = 2,
        *,
        loss: str = "logistic",
        margin: float | str = "auto",
        lapse: float | str = "auto",
        alpha: float | str = "auto",
        pooling: str = "mean",
        learn_weights: bool = False,
        individual: bool = False,
        encoder: str = "auto",
        hidden_size: int = 64,
        solver: str = "lbfgs",
        learning_rate: float | str = "auto",
        batch_size: int = 512,
        target_type: str = "auto",
        device: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        init: Any = None,
        n_init: int = 1,
        n_jobs: int | None = None,
        warm_start: bool = False,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.dim = dim
        self.loss = loss
        self.margin = margin
        self.lapse = lapse
        self.alpha = alpha
        self.pooling = pooling
        self.learn_weights = learn_weights
        self.individual = individual
        self.encoder = encoder
        self.hidden_size = hidden_size
        self.solver = solver
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.target_type = target_type
        self.device = device
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.n_init = n_init
        self.n_jobs = n_jobs
        self.warm_start = warm_start
        self.random_state = random_state
        self.verbose = verbose
