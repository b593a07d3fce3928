"""Cuts English or Chinese text into clauses of words, and marks the words that are negated, quoted or pasted."""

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
    return list(_sentences(text, lexicon))


def _sentences(text: str, lexicon: Lexicon) -> Iterator[Sentence]:
    for line in text.replace("’", "'").splitlines():
        sentence: Sentence = [[]]
        closer = scope = ""
        words = list(_words(line, lexicon))
        for at, word in enumerate(words):
            if word.text == closer:
                closer = ""
            elif closer:
                word.scope = "quoted"
                sentence[-1].append(word)
            elif word.text in _QUOTES:
                if any(later.text == _QUOTES[word.text] for later in words[at + 1 : at + 30]):
                    closer = _QUOTES[word.text]
                    sentence[-1].append(Word("", "QUOTE", ["QUOTE"]))
            elif word.text in _SENTENCE_ENDS:
                if word.text in "?？":
                    sentence[-1].append(Word("", "ASKS", ["ASKS"]))
                if any(sentence):
                    yield [clause for clause in sentence if clause]
                sentence, scope = [[]], ""
            elif word.text in _CLAUSE_ENDS:
                sentence.append([])
                scope = ""
            elif word.text[0].isalnum() or len(word.text) > 1:
                if "then" in word.classes:
                    sentence.append([])
                    scope = ""
                word.scope = scope
                sentence[-1].append(word)
                if "not" in word.classes:
                    scope = "not"
        if any(sentence):
            yield [clause for clause in sentence if clause]


def _words(line: str, lexicon: Lexicon) -> Iterator[Word]:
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
        yield Word(text, " ".join(keys[start:end]), (classes or _shape(text)).split())
        start = end


def _stem(atom: str) -> str:
    word = atom.lower()
    if word.isalpha():
        for ending in _ENDINGS:
            if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("ss"):
                return word.removesuffix(ending)
    return word


def _shape(text: str) -> str:
    if len(text) < 2 or text[0].isdigit():
        return "NUMBER" if text.isdigit() else "VERSION" if text[0].isdigit() else ""
    if "." in text or "/" in text:
        return "PATH"
    if "_" in text or (text[0].islower() and not text.islower()):
        return "NAME"
    return "CAMEL" if not text.isupper() and not text[1:].islower() else ""
