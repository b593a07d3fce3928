"""Finds an order to edit by rule, since a question before it can outweigh it in the model's eyes."""

from itertools import pairwise

from router_core.routing.clauses import Clause, Sentence, Word, own_words

_EDITS = {"tweak", "edit", "fix", "build", "create", "destroy"}  # word classes, which training/lexicon.txt fills
# Of those classes, but as likely to ask for an answer: "show me", "give the cause", "mention the line".
_ANSWERS = {"show", "display", "give", "use", "mention", "spell", "execute", "显示", "打开", "保留", "做"}
_INFLECTIONS = ("ed", "ing", "s")  # "fixed in 2.1" and "changes to it" order nothing
_NOTHING = {"no", "noth"}  # stems: "edit no files", "change nothing"
_POLITE = {"you", "please", "请", "帮我", "帮忙"}


def orders_an_edit(request: list[Sentence]) -> bool:
    return any(_edits(clause) for sentence in request for clause in _orders(sentence))


def _orders(sentence: Sentence) -> list[Clause]:
    """Of a question, only the likes of "can you fix it?" count: "how do I add and remove users?" orders nothing."""
    if not any(word.stem == "ASKS" for clause in sentence for word in clause):
        return sentence
    return [clause for clause in sentence if any(word.text.lower() in _POLITE for word in clause)]


def _edits(clause: Clause) -> bool:
    words = own_words(clause)
    if not words or any(word.stem in _NOTHING for word in words[1:2]):
        return False
    if words[0].text == "把":  # puts the object before the verb
        return any(map(_is_editing_verb, words))
    into_a_file = any(left.stem == "into" and "PATH" in right.classes for left, right in pairwise(words))
    return _is_editing_verb(words[0]) or ("locate" in words[0].classes and into_a_file)


def _is_editing_verb(word: Word) -> bool:
    verb = word.text.lower().partition(" ")[0]
    inflected = verb.endswith(_INFLECTIONS) and not verb.endswith(("ss", "eed"))
    return bool(_EDITS.intersection(word.classes)) and verb not in _ANSWERS and not inflected
