"""Turns sentences into named features. Any change here or in clauses.py calls for training the weights again."""

from collections.abc import Iterator
from itertools import pairwise

from router_core.routing.clauses import Clause, Lexicon, Sentence, Word, sentences
from router_core.values.task import Task

Features = dict[str, tuple[Word, ...]]  # each with the words that it came from
_Found = Iterator[tuple[str, tuple[Word, ...]]]

_HEAD, _TAIL = 2000, 1000  # characters read from a long text: what is wanted comes first or last
# Word classes, which training/lexicon.txt fills.
_HAZARDS = {"production", "guard", "schema", "secret", "access", "migrate", "ship", "send", "irreversible", "stored"}
_ORDERS = {"tweak", "edit", "fix", "build", "create", "destroy", "ship", "send", "handle", "migrate", "allow", "order"}


def task_features(task: Task, lexicon: Lexicon) -> tuple[Features, list[Features]]:
    """Return the features of the request as a whole, and those of each sentence in which a risk could hide."""
    request = sentences(_ends(task.request), lexicon)
    others = sentences(_ends(task.text.replace(task.request, "", 1)), lexicon)
    apart = others + request if len(request) > 2 else others
    return _features(request), [_features([sentence]) for sentence in apart]


def orders_a_hazard(features: Features) -> bool:
    return any(f"class order {name}" in features for name in _HAZARDS)


def _ends(text: str) -> str:
    return f"{text[:_HEAD]}\n{text[-_TAIL:]}" if len(text) > _HEAD + _TAIL else text


def _features(parts: list[Sentence]) -> Features:
    found: Features = {}
    for number, sentence in enumerate(parts):
        places = ["first"] * (number == 0) + ["last"] * (number == len(parts) - 1)
        for clause in sentence:
            found.update(_wording(clause))
            found.update(_action(clause, places))
    words = [word for sentence in parts for clause in sentence for word in clause]
    for opening in (words[:1], words[:2]):
        found[f"opening {' '.join(word.stem for word in opening)}"] = tuple(opening)
    found[f"size {(len(words) ** 2).bit_length()}"] = ()
    return found


def _wording(clause: Clause) -> _Found:
    for word in clause:
        yield f"word {word.scope} {word.stem}", (word,)
        # A Chinese phrase shares its meaning with its characters, as an English word does with its stem.
        for spelling in [word.text.lower()] if word.text.isascii() or " " not in word.stem else word.stem.split():
            yield f"spelling {spelling}", (word,)
        for name in word.classes:
            yield f"class {word.scope} {name}", (word,)
    for left, right in pairwise(clause):
        yield f"pair {right.scope} {left.stem} {right.stem}", (left, right)


def _action(clause: Clause, places: list[str]) -> _Found:
    words = [word for word in clause if not word.scope and not {"filler", "then"}.intersection(word.classes)]
    if not words:
        return
    lead = words[0]
    yield f"lead {lead.stem}", (lead,)
    for name in lead.classes:
        for place in ["", *places]:
            yield f"leadclass {place} {name}", (lead,)
    classed = [word for word in words if word.classes]
    # "Production is..." and "the key is..." describe, where "deploy to production" orders.
    mood = "order" if _ORDERS.intersection(lead.classes) else "statement"
    for at, left in enumerate(classed):
        for name in left.classes:
            yield f"class {mood} {name}", (left,)
        for right in classed[at + 1 : at + 4]:
            for first in left.classes:
                for second in right.classes:
                    yield f"near {first} {second}", (left, right)
