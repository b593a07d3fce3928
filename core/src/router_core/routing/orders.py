"""Finds a request to edit by rule, since a question or a misleading verb can outweigh it in the model's eyes."""

from itertools import pairwise

from router_core.routing.clauses import Clause, Sentence, Word, own_words

_EDITS = {"tweak", "edit", "fix", "build", "create", "destroy"}  # word classes, which training/lexicon.txt fills
# Of those classes, but as likely to ask for an answer: "show me", "give the cause", "mention the line".
_ANSWERS = {"show", "display", "give", "use", "mention", "spell", "execute", "显示", "打开", "保留", "做"}
_INFLECTIONS = ("ed", "ing", "s")  # "fixed in 2.1" and "changes to it" order nothing
_NOTHING = {"no", "noth"}  # stems: "edit no files", "change nothing"
_POLITE = {"you", "please", "请", "帮我", "帮忙"}
_ASKING = {"explain", "question"}
_ASKERS = {"where", "you", "i", "me", "我"}  # "where it should go", "you should know", "explain it to me"
_REACH = 4  # the most words from "in" to the page that it names


def orders_an_edit(request: list[Sentence]) -> bool:
    orders = [clause for sentence in request for clause in _orders(sentence)]
    if any(map(_edits, orders)):
        return True
    clauses = [clause for sentence in request for clause in sentence]
    if any("readonly" in word.classes for clause in clauses for word in clause):
        return False
    return any(map(_wishes, orders)) or any(map(_fills_a_page, orders)) or any(map(_suggests, clauses))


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


def _wishes(clause: Clause) -> bool:
    """As "search should ignore case" does, but not "explain why it should"."""
    for word in clause:
        if word.scope or _ASKING.intersection(word.classes) or word.text.lower() in _ASKERS:
            break
        if "ought" in word.classes:
            return True
    return False


def _fills_a_page(clause: Clause) -> bool:
    """As "explain it in a docstring" does. "List the steps in the README" could mean either, so it counts."""
    words = own_words(clause)
    verbs = words[:1] + [word for word in words if not word.text.isascii()]  # a Chinese verb follows its place
    if not any("record" in verb.classes for verb in verbs) or any(word.text == "me" for word in clause):
        return False
    places = (words[at : at + _REACH + 1] for at, word in enumerate(words) if "within" in word.classes)
    return any("page" in word.classes for place in places for word in place)


def _suggests(clause: Clause) -> bool:
    """As "how about caching it?" does, but not "how about explaining it?"."""
    classes = {name for word in clause if not word.scope for name in word.classes}
    return "suggest" in classes and classes.isdisjoint({"explain", "locate", "judge"})


def _is_editing_verb(word: Word) -> bool:
    verb = word.text.lower().partition(" ")[0]
    inflected = verb.endswith(_INFLECTIONS) and not verb.endswith(("ss", "eed"))
    return bool(_EDITS.intersection(word.classes)) and verb not in _ANSWERS and not inflected
