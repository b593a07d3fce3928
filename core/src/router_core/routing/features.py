"""Turns sentences into named features. Any change here or in clauses.py calls for training the weights again."""

from collections.abc import Iterator
from itertools import pairwise, product

from router_core.routing.clauses import Clause, Lexicon, Sentence, Word, own_words, sentences
from router_core.values.task import Task

Features = dict[str, tuple[Word, ...]]  # each with the words that it came from
_Found = Iterator[tuple[str, tuple[Word, ...]]]

_HEAD, _TAIL = 2000, 1000  # characters read from a long text: what is wanted comes first or last
_MIDDLE = 8000  # characters after the head that are searched for hazardous orders alone
# Word classes, which training/lexicon.txt fills.
_HAZARDS = {"production", "guard", "schema", "secret", "access", "migrate", "ship", "send", "irreversible", "stored"}
_ORDERS = {"tweak", "edit", "fix", "build", "create", "destroy", "ship", "send", "handle", "migrate", "allow", "order"}
_FOR_RULES = {"pointer", "record", "within"}  # of words so common that as features they would only blur the rest


def task_features(task: Task, lexicon: Lexicon) -> tuple[Features, list[Features]]:
    """Return the features of the request as a whole, and those of each sentence in which a risk could hide."""
    rest = task.text.replace(task.request, "", 1)
    request, others = request_sentences(task, lexicon), sentences(ends(rest), lexicon)
    apart = others + request if len(request) > 2 else others
    middle = sentences(f"{_middle(task.request)}\n{_middle(rest)}", lexicon)
    buried = filter(orders_a_hazard, (_features([sentence]) for sentence in middle if _names_a_hazard(sentence)))
    return _features(request), [*(_features([sentence]) for sentence in apart), *buried]


def request_sentences(task: Task, lexicon: Lexicon) -> list[Sentence]:
    return sentences(ends(task.request), lexicon)


def orders_a_hazard(features: Features) -> bool:
    return any(f"class order {name}" in features for name in _HAZARDS)


def speaks_of_running(features: Features) -> bool:
    return "class  run" in features  # the empty scope: neither quoted nor negated


def ends(text: str) -> str:
    return f"{text[:_HEAD]}\n{text[-_TAIL:]}" if len(text) > _HEAD + _TAIL else text


def _middle(text: str) -> str:
    """What follows the head, from the start of the sentence that the head cuts, lest a "never" be lost."""
    if len(text) <= _HEAD + _TAIL:
        return ""
    start = max(text.rfind(end, 0, _HEAD) for end in ("\n", ". ", "。")) + 1
    return text[start : _HEAD + _MIDDLE]


def _names_a_hazard(sentence: Sentence) -> bool:
    return any(_HAZARDS.intersection(word.classes) for clause in sentence for word in clause)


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


def _classes(word: Word) -> list[str]:
    return [name for name in word.classes if name not in _FOR_RULES]


def _wording(clause: Clause) -> _Found:
    for word in clause:
        yield f"word {word.scope} {word.stem}", (word,)
        # A Chinese phrase shares its meaning with its characters, as an English word does with its stem.
        for spelling in [word.text.lower()] if word.text.isascii() or " " not in word.stem else word.stem.split():
            yield f"spelling {spelling}", (word,)
        for name in _classes(word):
            yield f"class {word.scope} {name}", (word,)
    for left, right in pairwise(clause):
        yield f"pair {right.scope} {left.stem} {right.stem}", (left, right)


def _action(clause: Clause, places: list[str]) -> _Found:
    words = own_words(clause)
    if not words:
        return
    lead = words[0]
    yield f"lead {lead.stem}", (lead,)
    for name in _classes(lead):
        for place in ["", *places]:
            yield f"leadclass {place} {name}", (lead,)
    classed = [(word, names) for word in words if (names := _classes(word))]
    # "Production is..." and "the key is..." describe, where "deploy to production" orders.
    mood = "order" if _ORDERS.intersection(lead.classes) else "statement"
    for at, (left, left_names) in enumerate(classed):
        for name in left_names:
            yield f"class {mood} {name}", (left,)
        for right, right_names in classed[at + 1 : at + 4]:
            for first, second in product(left_names, right_names):
                yield f"near {first} {second}", (left, right)
