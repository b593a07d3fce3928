"""Says in a short phrase how a task was read, and which of its words told."""

from collections import defaultdict

from router_core.routing.clauses import Word
from router_core.routing.features import Features
from router_core.routing.model import Model
from router_core.values.task import Kind

_READINGS = {
    Kind.DECISION: "a decision, or too vague to start",
    Kind.COMPLEX: "complex work",
    Kind.SMALL: "a small edit",
    Kind.REVIEW: "a review",
    Kind.IMAGE: "an image",
    Kind.RESEARCH: "a look-up outside the repository",
    Kind.SECOND_OPINION: "work for another coder",
}
_MUTE = {"glue", "filler", "then", "or", "NUMBER"}
_LONGEST = 30  # characters of a quoted word


def describe(kind: Kind, writes: bool) -> str:
    return "a simple search" if kind is Kind.SMALL and not writes else _READINGS[kind]


def telling_words(model: Model, features: Features, output: str) -> str:
    """The two words that added most to an output, as ` ("this", "that")`, or nothing if none did."""
    shares: dict[Word, float] = defaultdict(float)
    for name, share in model.shares(features, output).items():
        for word in features[name]:
            shares[word] += share / len(features[name])
    # Of words that told about equally, one that the lexicon knows says more to a person.
    ranked = sorted(shares, key=lambda word: -shares[word] * (2 if word.classes and len(word.text) > 1 else 1))
    texts = [" ".join(word.text.split())[:_LONGEST] for word in ranked if shares[word] > 0 and _speaks(word)]
    quoted = ", ".join(f'"{text}"' for text in list(dict.fromkeys(texts))[:2])
    return f" ({quoted})" if quoted else ""


def quote_command(command: str) -> str:
    start = "".join(filter(str.isprintable, " ".join(command.split())))[:_LONGEST]
    return f' ("{start.rstrip()}")'


def _speaks(word: Word) -> bool:
    return not word.scope and len(word.text) > (0 if word.classes else 1) and _MUTE.isdisjoint(word.classes)
