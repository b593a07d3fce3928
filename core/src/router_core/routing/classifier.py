"""Reads a task offline: its kind, its risk and whether it writes. Doubt goes the safe way."""

from math import exp, log, tanh

from router_core.routing.commands import hazardous_check, hazardous_command, without_quoted_commands
from router_core.routing.features import (
    Features,
    ends,
    orders_a_hazard,
    request_sentences,
    speaks_of_running,
    task_features,
)
from router_core.routing.model import Model, shipped_model
from router_core.routing.orders import orders_an_edit
from router_core.routing.reasons import describe, quote_command, telling_words
from router_core.values.task import Kind, Reading, Task

UNSURE = 0.73  # about a tenth of tasks get less confidence than this

_TOSS_UP = 0.45  # a kind that is less likely than this is not acted on
_HIGH_RISK = 0.13  # far below a half, as a miss costs more than a false alarm
_SUSPECTED_RISK = 0.03
_READ_ONLY = 0.15  # the chance of writes below which a run may lose the right to write
_EDITING_REVIEW = 0.3  # the chance of writes from which a review is taken to ask for fixes too
# Discounts on the logit of risk, chosen by cross-validation.
_ORDER_DISCOUNT = 3.0  # for a lone sentence that orders a hazard
_BACKGROUND_DISCOUNT = 4.5  # for any other lone sentence
_SHORT_REQUEST = 150  # features up to which a whole request gets no discount
_FEATURES_PER_DISCOUNT = 70  # further features for each 1 of discount
_CODING = (Kind.COMPLEX, Kind.SMALL, Kind.SECOND_OPINION)


def classify(task: Task) -> Reading:
    return read(task, shipped_model())


def read(task: Task, model: Model) -> Reading:
    task = without_quoted_commands(task, model.lexicon)
    request, asides = task_features(task, model.lexicon)
    scores = model.scores(request)
    total = sum(exp(scores[kind]) for kind in Kind)
    chances = {kind: exp(scores[kind]) / total for kind in Kind}
    writing = _chance(scores["writes"])

    # Over a long request, stray words add up to a risk that no sentence holds, so there the sentences count for more.
    risks = [(_chance(scores["risk"] - max(0, len(request) - _SHORT_REQUEST) / _FEATURES_PER_DISCOUNT), request)]
    coding = sum(chances[kind] for kind in _CODING)
    risks += [(coding * _risk_alone(aside, model), aside) for aside in asides]
    risk, risky_part = max(risks, key=lambda pair: pair[0])
    # Most tasks never speak of running anything, and are spared the search.
    runs = coding >= _HIGH_RISK and any(map(speaks_of_running, (request, *asides)))
    command = hazardous_command(ends(task.text), model.lexicon) if runs else ""
    if check := hazardous_check(task, model.lexicon):
        risk, command = 1, command or check
    elif command:
        risk = max(risk, coding)

    likeliest = max(chances, key=chances.__getitem__)
    suspect = likeliest is Kind.SMALL and risk >= _SUSPECTED_RISK
    doubted = chances[likeliest] < _TOSS_UP or (likeliest is Kind.REVIEW and writing >= _EDITING_REVIEW)
    kind = Kind.COMPLEX if suspect or doubted else likeliest
    writes = kind is Kind.IMAGE or (kind is not Kind.REVIEW and writing >= _READ_ONLY)
    writes = writes or (kind in _CODING and (bool(command) or orders_an_edit(request_sentences(task, model.lexicon))))

    why = describe(kind, writes)
    if command:
        why = f"high risk{quote_command(command)}; {why}"
    elif risk >= _HIGH_RISK:
        why = f"high risk{telling_words(model, risky_part, 'risk')}; {why}"
    elif suspect:
        why += f", to be safe: it may carry risk{telling_words(model, risky_part, 'risk')}"
    elif doubted and kind is not likeliest:
        why += f", to be safe: it may be {describe(likeliest, writes)}{telling_words(model, request, likeliest)}"
    else:
        why += telling_words(model, request, kind)

    chances[Kind.COMPLEX] += risk * chances[Kind.SMALL]  # a small task that is risky counts as complex
    odds = (chances[kind] + 1e-6) / (1 - chances[kind] + 1e-6)
    confidence = _chance(model.slope * log(odds) + model.offset)
    return Reading(kind, "high" if risk >= _HIGH_RISK else "low", writes, confidence, why)


def _risk_alone(sentence: Features, model: Model) -> float:
    """Discounted, as each sentence is another chance of a false alarm, and most of all if it may be mere background."""
    discount = _ORDER_DISCOUNT if orders_a_hazard(sentence) else _BACKGROUND_DISCOUNT
    return _chance(model.scores(sentence)["risk"] - discount)


def _chance(logit: float) -> float:
    return (1 + tanh(logit / 2)) / 2
