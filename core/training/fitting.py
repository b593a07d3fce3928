"""Fits the weights, and packs them as router_core.routing.model reads them."""

import numpy as np
from rows import Row
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from router_core.routing.features import task_features
from router_core.routing.model import FORMAT, HEADER, key
from router_core.values.task import Kind


def fit(rows: list[Row], lexicon: dict[str, str], calibration: tuple[float, float] = (1, 0)) -> bytes:
    requests, harmless = [], []
    for row in rows:
        request, asides = task_features(row.task, lexicon)
        requests.append(request)
        harmless += [] if row.high_risk else asides
    vectorizer = CountVectorizer(analyzer=lambda features: list(map(key, features)), min_df=2, binary=True)
    everything = normalize(vectorizer.fit_transform(requests + harmless))
    matrix = everything[: len(rows)]
    heads = [
        _regress(matrix, [list(Kind).index(row.kind) for row in rows]),
        _regress(everything, [row.high_risk for row in rows] + [False] * len(harmless)),
        _regress(matrix, [row.writes for row in rows]),
    ]
    weights = np.vstack([head.coef_ for head in heads]).T
    biases = np.concatenate([head.intercept_ for head in heads])
    return _pack(vectorizer.get_feature_names_out(), weights, biases, lexicon, calibration)


def _regress(matrix, labels):
    return LogisticRegression(C=20, max_iter=200).fit(matrix, labels)


def _pack(keys, weights, biases, lexicon, calibration) -> bytes:
    scales = np.abs(weights).max(axis=0) / 127
    return b"".join(
        [
            HEADER.pack(FORMAT, len(keys), *calibration, *scales, *biases),
            keys.astype("<u4").tobytes(),
            np.rint(weights / scales).astype("i1").tobytes(),
            "\n".join(f"{phrase}\n{classes}" for phrase, classes in lexicon.items()).encode(),
        ]
    )
