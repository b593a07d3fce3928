"""Reads a task offline: its kind, its risk and whether it writes. Doubt goes the safe way."""

from math import exp, log, tanh

from router_core.routing.features import task_features
from router_core.routing.model import Model, shipped_model
from router_core.routing.reasons import describe, telling_words
from router_core.values.task import Kind, Reading, Task

UNSURE = 0.7  # about a tenth of tasks get less confidence than this

_TOSS_UP = 0.45  # a kind that is less likely than this is not acted on
_HIGH_RISK = 0.3
_SUSPECTED_RISK = 0.12
_READ_ONLY = 0.15  # the chance of writes below which a run may lose the right to write
_OUT_OF_CONTEXT = 2.0  # taken off the logit of a sentence read alone, as each one is another chance of a false alarm


def classify(task: Task) -> Reading:
    return read(task, shipped_model())


def read(task: Task, model: Model) -> Reading:
    request, asides = task_features(task, model.lexicon)
    scores = model.scores(request)
    total = sum(exp(scores[kind]) for kind in Kind)
    chances = {kind: exp(scores[kind]) / total for kind in Kind}
    writing = _chance(scores["writes"])

    acts = 1 - chances[Kind.REVIEW] - chances[Kind.RESEARCH] - chances[Kind.IMAGE] - chances[Kind.DECISION]
    risks = [(_chance(scores["risk"]), request)]
    risks += [(acts * _chance(model.scores(aside)["risk"] - _OUT_OF_CONTEXT), aside) for aside in asides]
    risk, risky_part = max(risks, key=lambda pair: pair[0])
    high = risk >= _HIGH_RISK

    if risk >= _SUSPECTED_RISK:
        chances[Kind.COMPLEX] += chances.pop(Kind.SMALL)
    likeliest = max(chances, key=chances.__getitem__)
    doubted = chances[likeliest] < _TOSS_UP or (likeliest is Kind.REVIEW and writing > 0.5)
    kind = Kind.COMPLEX if doubted else likeliest
    writes = kind is Kind.IMAGE or (kind is not Kind.REVIEW and writing >= _READ_ONLY)

    why = describe(kind, writes)
    if high:
        why = f"high risk{telling_words(model, risky_part, 'risk')}; {why}"
    elif kind is not likeliest:
        why += f", to be safe: it may be {describe(likeliest, writes)}{telling_words(model, request, likeliest)}"
    elif kind is Kind.COMPLEX and scores[Kind.SMALL] > scores[kind]:
        why += f", to be safe: it may carry risk{telling_words(model, risky_part, 'risk')}"
    else:
        why += telling_words(model, request, kind)
    odds = (chances[kind] + 1e-6) / (1 - chances[kind] + 1e-6)
    return Reading(kind, "high" if high else "low", writes, _chance(model.slope * log(odds) + model.offset), why)


def _chance(logit: float) -> float:
    return (1 + tanh(logit / 2)) / 2
