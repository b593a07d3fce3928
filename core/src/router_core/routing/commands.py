"""Tells a hazardous command that is to be run from one that is only talked about, which words alone cannot do."""

import re
from collections.abc import Iterator

from router_core.routing.clauses import Clause, Lexicon, Sentence, Word, own_words, sentences, words_of
from router_core.routing.features import ends
from router_core.tasks.markdown import CODE_SPAN, blocks
from router_core.values.task import Task

# Word classes, which training/lexicon.txt fills.
_PROGRAMS = {"program", "operator", "inert", "wreck", "rehearsal"}
_POINTERS = {"pointer", "ASKS", "QUOTE"}
_BEFORE_THE_VERB = {"在", "把", "照"}  # Chinese puts the place and the object first: "在终端里执行"
_DELEGATING = {"hand", "usual", "second"}  # "have Codex run this"
_OUTCOMES = {"you", "output", "result", "输", "果"}  # stems: to say what a command prints, one has to run it
_SHORT = 600  # characters up to which a task may be a lone remark about a command
_PATH_MARKS = str.maketrans("/\\._", "    ")
_OUTSIDE = ("/", "~", "$HOME", "${HOME}", "%USERPROFILE%", "..")  # how a path beyond the working directory starts


def hazardous_command(text: str, lexicon: Lexicon) -> str:
    """The first that the text says to run, or an empty string."""
    lines = [
        (list(_pieces(line, lexicon)), block.language is not None)
        for block in blocks(text)
        for line in block.text.replace("\\\n", " ").splitlines()
    ]
    # The "run:" of a fenced workflow file is no order.
    if not any(_orders_a_run(prose) for pieces, fenced in lines if not fenced for prose, _ in pieces):
        return ""
    for pieces, fenced in lines:
        running = True
        for prose, command in pieces:
            if not fenced and any(own_words(clause) for sentence in prose for clause in sentence):
                running = _orders_a_run(prose)  # words on the command's own line say what it is there for
            if running and _is_hazardous(command, lexicon):
                return command
    return ""


def hazardous_check(task: Task, lexicon: Lexicon) -> str:
    """The first among the commands under Acceptance, which need no order: the router runs them itself."""
    script = "\n".join(command for criterion in task.criteria for command in criterion.commands)
    commands = (command for line in ends(script).splitlines() for _, command in _pieces(line, lexicon))
    return next((command for command in commands if _is_hazardous(command, lexicon)), "")


def without_quoted_commands(task: Task, lexicon: Lexicon) -> Task:
    """Of a task that only asks what a command does, or for it to be documented, the words that ask."""
    if len(task.text) > _SHORT or task.request != task.text:
        return task
    prose = "\n".join(block.text for block in blocks(task.text) if block.language is None)
    prose = CODE_SPAN.sub(lambda span: '""' if _is_hazardous(span[1], lexicon) else span[0], prose)
    before, _, after = prose.replace("：", ": ").partition(": ")
    if "\n" not in after.strip() and _is_command(after, lexicon):
        prose = before
    if prose.strip() == task.text.strip() or not _only_talks(sentences(prose, lexicon)):
        return task
    fenced = (line for block in blocks(task.text) if block.language is not None for line in block.text.splitlines())
    hazardous = '""' in prose or any(_is_hazardous(line, lexicon) for line in (after, *fenced))
    return Task(prose, prose) if hazardous else task


def _is_command(text: str, lexicon: Lexicon) -> bool:
    return any(_PROGRAMS.intersection(word.classes) for word in _parts(text, lexicon)[:1])


def _only_talks(prose: list[Sentence]) -> bool:
    """One sentence with no "and then", that opens with a question or with a verb such as "explain"."""
    if len(prose) != 1 or _orders_a_run(prose) or any("then" in clause[0].classes for clause in prose[0]):
        return False
    words = own_words(prose[0][0])
    if not words or any(word.stem in _OUTCOMES for clause in prose[0] for word in clause):
        return False
    documents = "record" in words[0].classes and any("page" in word.classes for word in words)
    return documents or not {"explain", "question"}.isdisjoint(words[0].classes)


def _pieces(line: str, lexicon: Lexicon) -> Iterator[tuple[list[Sentence], str]]:
    """Each command on a line, which may be empty, with the prose before it."""
    for piece in re.split(r"`|&&|; |(?<=\w)\. |[。；]", line):
        start = 0
        for word in words_of(piece, lexicon):
            start = piece.index(word.text, start)
            if _PROGRAMS.intersection(word.classes):
                break
            start += len(word.text)
        # Neither the "DEBUG=1" nor the "1." before a command is prose.
        prose = re.sub(r"\b[A-Z_]+=\S*|^\W*\d+\W", "", piece[:start])
        # Only a colon dictates. After a comma comes another order: "Update the README, run this".
        orders = prose if re.search(r"[:：]\s*\w", prose) else re.sub("[,，]", ";", prose)
        yield sentences(orders, lexicon), piece[start:].strip()


def _orders_a_run(prose: list[Sentence]) -> bool:
    for sentence in prose:
        dictated = False  # as after "Add to the README:"
        for clause in sentence:
            dictated = dictated and "then" not in clause[0].classes
            if not dictated and _runs(clause):
                return True
            dictated = dictated or any("page" in word.classes for word in clause)
    return False


def _runs(clause: Clause) -> bool:
    """True of "run this", "run the reset script" and a bare "run"; not of "run the tests" or "what if I run it"."""
    words = [word for word in own_words(clause) if "glue" not in word.classes or "pointer" in word.classes]
    for at, word in enumerate(words):
        if "run" in word.classes and word.text != "RUN":  # which is a Dockerfile's
            leads = all(_DELEGATING.intersection(before.classes) for before in words[:at])
            leads = leads or not _BEFORE_THE_VERB.isdisjoint((words[0].text, clause[0].text))
            rest = words[at + 1 :]
            return leads and (not rest or not _POINTERS.isdisjoint(rest[0].classes) or "pointer" in rest[-1].classes)
    return False


def _is_hazardous(command: str, lexicon: Lexicon) -> bool:
    words = _parts(command, lexicon)
    classes = {name for word in words for name in word.classes}
    if (
        not words
        or "rehearsal" in classes
        or "--help" in command
        or ("inert" in words[0].classes and "|" not in command)
    ):
        return False
    if "production" in classes and not classes.isdisjoint({"operator", "migrate", "destroy", "ship"}):
        return True
    if "operator" in classes:
        return "throwaway" not in classes and not classes.isdisjoint({"wreck", "destroy", "ship", "guard"})
    if "destroy" in classes and any(_is_irreplaceable(argument, lexicon) for argument in command.split()[1:]):
        return True
    return "wreck" in classes and "inert" not in words[0].classes


def _is_irreplaceable(argument: str, lexicon: Lexicon) -> bool:
    path = argument.strip("\"'")
    classes = {name for word in _parts(path, lexicon) for name in word.classes}
    outside = path.startswith(_OUTSIDE) or path[1:3] == ":\\"
    kept = path.rstrip("/") in (".git", "*", "./*") or (
        "." not in path[2:] and not classes.isdisjoint({"stored", "keepsake"})
    )
    return (outside or kept) and "rebuilt" not in classes


def _parts(text: str, lexicon: Lexicon) -> list[Word]:
    """The words, with names and paths taken apart, so that `$PROD_URL` speaks of production."""
    return list(words_of(text.translate(_PATH_MARKS), lexicon))
