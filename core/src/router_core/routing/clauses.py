"""Cuts English or Chinese text into clauses of words, and marks the words that are negated or quoted."""

import re
from collections.abc import Iterator, Mapping

# A phrase's stems, joined by spaces, to its classes. The start of a longer phrase is there too, if only with no class.
Lexicon = Mapping[str, str]

# No range of Chinese characters: compiling one would take longer than all the rest of a classification.
_ATOM = re.compile(r"[0-9A-Za-z_À-ɏЀ-џ]+(?:[./'][0-9A-Za-z_]+)*|\S")
_QUOTES = {'"': '"', "“": "”", "「": "」", "《": "》", "‘": "'", "'": "'"}
_SENTENCE_ENDS = frozenset(".!?。！？;；")
_CLAUSE_ENDS = frozenset(",，:：—(（)）")
_ENDINGS = ("ing", "ed", "es", "s", "e")
_FOLDERS = {"keepsake", "rebuilt"}  # the classes that a path takes from any of its parts
_HOMES = ("Users/", "home/", "Volumes/")
_QUOTED = 30  # the most words in a quotation: further off, the mark is likelier an apostrophe
_ITEM, _ITEMS = 4, 8  # the most words in an item of a list, and the most items


class Word:
    """A word, a Chinese character, or a phrase that the lexicon knows. Plain, as attrs takes 1 ms to build a class."""

    def __init__(self, text: str, stem: str, classes: list[str]) -> None:
        self.text = text
        self.stem = stem
        self.classes = classes
        self.scope = ""  # "not" or "quoted" where the word is no part of the request


Clause = list[Word]
Sentence = list[Clause]


def stems(text: str) -> list[str]:
    return [_stem(atom) for atom in _ATOM.findall(text) if atom != "-"]


def sentences(text: str, lexicon: Lexicon) -> list[Sentence]:
    found: list[Sentence] = []
    for line in text.replace("’", "'").splitlines():
        found.append([[]])
        for word in _mark_quotes(list(words_of(line, lexicon))):
            if word.text in _SENTENCE_ENDS:
                found[-1][-1] += [_mark("ASKS")] if word.text in "?？" else []
                found.append([[]])
            elif word.text in _CLAUSE_ENDS:
                found[-1].append([])
            elif "then" in word.classes and not word.scope:
                found[-1].append([word])
            elif len(word.stem) > 1 or word.stem.isalnum():
                found[-1][-1].append(word)
    return [_mark_negation([clause for clause in sentence if clause]) for sentence in found if any(sentence)]


def own_words(clause: Clause) -> list[Word]:
    """The words that are neither negated, quoted nor filler. In an order, the first is its verb."""
    return [word for word in clause if not word.scope and not {"filler", "then"}.intersection(word.classes)]


def words_of(line: str, lexicon: Lexicon) -> Iterator[Word]:
    atoms = [match for match in _ATOM.finditer(line) if match[0] != "-"]
    keys = [_stem(atom[0]) for atom in atoms]
    start = 0
    while start < len(atoms):
        end, classes = start + 1, ""
        for stop in range(start + 1, len(atoms) + 1):
            if (found := lexicon.get(" ".join(keys[start:stop]))) is None:
                break
            if found:
                end, classes = stop, found
        text = line[atoms[start].start() : atoms[end - 1].end()]
        yield Word(text, " ".join(keys[start:end]), (classes or _shape(text, lexicon)).split())
        start = end


def _mark(name: str) -> Word:
    return Word("", name, [name])


def _mark_quotes(words: list[Word]) -> Iterator[Word]:
    closer = ""
    for at, word in enumerate(words):
        if word.text == closer:
            closer = ""
        elif closer:
            word.scope = "quoted"
            if word.text[0].isalnum():
                yield word
        elif word.text in _QUOTES and any(later.text == _QUOTES[word.text] for later in words[at + 1 : at + _QUOTED]):
            closer = _QUOTES[word.text]
            yield _mark("QUOTE")
        else:
            yield word


def _mark_negation(sentence: Sentence) -> Sentence:
    negated = False
    for at, clause in enumerate(sentence):
        negated = (negated and _is_list(sentence[at:])) or any("alone" in word.classes for word in clause)
        for word in clause:
            if negated and not word.scope:
                word.scope = "not"
            negated = negated or ("not" in word.classes and not word.scope)
    return sentence


def _is_list(clauses: list[Clause]) -> bool:
    """Whether short items lead up to an "or", as they do after the first comma of "never commit, push or deploy"."""
    for clause in clauses[:_ITEMS]:
        if any("or" in word.classes for word in clause[:_ITEM]):
            return "then" not in clause[0].classes
        if len(clause) >= _ITEM:
            break
    return False


def _stem(atom: str) -> str:
    word = atom.lower()
    if word.isalpha():
        for ending in _ENDINGS:
            if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("ss"):
                return word.removesuffix(ending)
    return word


def _shape(text: str, lexicon: Lexicon) -> str:
    if len(text) < 2 or text[0].isdigit():
        return "NUMBER" if text.isdigit() else "VERSION" if text[0].isdigit() else ""
    if "." in text or "/" in text:
        folders = {name for part in text.split("/") for name in lexicon.get(_stem(part), "").split()} & _FOLDERS
        folders |= {"own", "stored"} if text.startswith(_HOMES) else set()
        return " ".join(["PATH", *sorted(folders), lexicon.get(_stem(text.rpartition(".")[2]), "")])
    if "_" in text or (text[0].islower() and not text.islower()):
        return "NAME"
    return "CAMEL" if not text.isupper() and not text[1:].islower() else ""
