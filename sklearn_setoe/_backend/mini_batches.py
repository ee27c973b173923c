"""Mini-batches, made on the device from some thousands of answers at a time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np
import torch
from torch import Tensor

from .._data.arrays import Array, slices
from .answer_loss import AnswerLoss
from .blocks import PairList
from .layout import answer_columns
from .objective import Batch
from .runtime import to_tensor
from .scans import counts_by_set
from .sparse import distinct
from .study import Study

_ANSWERS_SENT_AT_ONCE = 2**18


def epoch(
    study: Study, whole: Batch, where: Array | None, size: int, rng: np.random.Generator
) -> Iterator[Batch]:
    """Yield the answers that ``where`` marks, in a random order. ``whole`` has all the sets."""
    device, n_sets, largest = study.device, len(study.totals), study.largest_weight
    order = rng.permutation(len(study.answers) if where is None else np.flatnonzero(where))
    mentions = whole.pooling.sum_by_item(to_tensor(study.times_asked[:, None], np.float32, device))
    all_items = torch.arange(len(mentions), dtype=torch.int32, device=device)

    def batch_of(columns: Tensor, weights: Tensor | None) -> Batch | None:
        asked, places = distinct(columns.flatten(), n_sets)
        rows = places.view_as(columns).int()
        pooling, items, features = whole.pooling, all_items, whole.features
        if len(asked) < n_sets:
            pooling, items = pooling.take(asked)
            features = features and features.take(items)
        if len(items) == 0:
            return None

        @cache
        def item_share() -> Tensor:
            times = counts_by_set(rows, weights, len(asked), largest).float()
            return pooling.sum_by_item(times[:, None]) / mentions[items]

        return Batch(
            pooling,
            AnswerLoss([PairList.for_one_pass(rows, weights, len(asked))], largest),
            features,
            item_share,
            rows.shape[1] / len(order),
            rows.shape[1] * study.mean_weight,
            items,
            None if whole.has_features is None else whole.has_features[items],
        )

    for run in slices(len(order), size * max(1, _ANSWERS_SENT_AT_ONCE // size)):
        columns, weights = answer_columns(study.answers.take(order[run]), device, None, study.place)
        for span in slices(columns.shape[1], size):
            if batch := batch_of(columns[:, span], None if weights is None else weights[span]):
                yield batch
